"""`compare`: paired differences between runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unswayed.analysis.comparison import Pair, Standing, pairs, standing
from unswayed.analysis.entrants import entrants
from unswayed.analysis.metrics import fields_to_json
from unswayed.analysis.results import RunLike
from unswayed.api.results import Run
from unswayed.errors import UsageError
from unswayed.rendering import files
from unswayed.rendering.documents import Section
from unswayed.rendering.shown import Shown
from unswayed.reporting.comparison import comparison_document
from unswayed.saving import StrPath


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    runs: tuple[Standing, ...]
    pairs: tuple[Pair, ...]

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    def document(self) -> Section:
        return comparison_document(self.runs, self.pairs)

    def save(self, folder: StrPath) -> list[Path]:
        """Each table as Markdown, LaTeX and CSV."""
        return files.save(self.document(), Path(folder))

    def to_json(self) -> dict[str, Any]:
        return fields_to_json(self)


def compare(*runs: RunLike, all_pairs: bool = False) -> Comparison:
    """Each run against the first or, with `all_pairs`, against every other."""
    if len(runs) < 2:
        raise UsageError("Give at least two runs to compare.")
    field = entrants([Run.of(run) for run in runs])
    return Comparison(tuple(map(standing, field)), pairs(field, all_pairs=all_pairs))
