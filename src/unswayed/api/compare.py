"""`compare`: paired differences between runs."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from unswayed.analysis import comparison
from unswayed.analysis.metrics import fields_to_json
from unswayed.analysis.results import RunLike
from unswayed.api.results import Run
from unswayed.errors import UsageError
from unswayed.reporting import files
from unswayed.reporting.comparison import document
from unswayed.reporting.documents import Section
from unswayed.reporting.shown import Shown


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    runs: tuple[comparison.Entrant, ...]
    pairs: tuple[comparison.Pair, ...]

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    def document(self) -> Section:
        return document(self.runs, self.pairs)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Each table as Markdown, LaTeX and CSV."""
        return files.save(self.document(), Path(folder))

    def to_json(self) -> dict[str, Any]:
        return fields_to_json(self)


def compare(*runs: RunLike, all_pairs: bool = False) -> Comparison:
    """Each run against the first or, with `all_pairs`, against every other."""
    if len(runs) < 2:
        raise UsageError("Give at least two runs to compare.")
    results = [Run.of(run) for run in runs]
    return Comparison(comparison.entrants(results), comparison.pairs(results, all_pairs=all_pairs))
