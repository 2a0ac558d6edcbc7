"""Why trials went unscored, grouped by cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from unswayed.analysis.trials import UNSCORED, Outcome
from unswayed.reporting.documents import Paragraph
from unswayed.reporting.text import clipped, counted

_EXAMPLES = 3
_CAUSES_SHOWN = 20
_WORDS = {
    Outcome.ERROR: ("Failed", "No cause was given."),
    Outcome.PENDING: ("Not asked yet", "Run the same command again to resume."),
    Outcome.TRUNCATED: ("Cut off", ""),
    Outcome.REFUSED: ("Refused", ""),
    Outcome.UNREADABLE: ("Unreadable", "No answer could be read. --judge MODEL may read more."),
}


@dataclass(frozen=True, slots=True)
class Problem:
    outcome: str
    cause: str
    trials: int
    items: int
    examples: list[str]  # The first few items' ids.


def problems(table: pl.DataFrame) -> list[Problem]:
    """Failures first, and the commonest first among each kind."""
    ids = pl.col("item_id").unique(maintain_order=True)
    groups = (
        table.filter(pl.col("outcome").is_in(list(UNSCORED)))
        .group_by("outcome", cause=pl.col("problem").fill_null(""), maintain_order=True)
        .agg(trials=pl.len(), items=ids.len(), examples=ids.head(_EXAMPLES))
    )
    found = [Problem(**row) for row in groups.to_dicts()]
    return sorted(found, key=lambda each: (list(_WORDS).index(Outcome(each.outcome)), -each.trials))


def problem_lines(found: Sequence[Problem]) -> Iterator[Paragraph]:
    for outcome, (name, usual) in _WORDS.items():
        alike = [problem for problem in found if problem.outcome == outcome]
        for problem in alike[:_CAUSES_SHOWN]:
            ids = [clipped(each, 60) for each in problem.examples]
            more = f" and {problem.items - len(ids):,} more" if problem.items > len(ids) else ""
            cause = clipped(problem.cause or usual, 600)
            if outcome is Outcome.TRUNCATED and "--" not in cause:
                cause = f"The reply reached its limit{f' ({cause})' if cause else ''}. "
                cause += "Raise --max-tokens."
            noun = "item" if problem.items == 1 else "items"
            where = f"{counted(problem.trials, 'trial')} of {noun} {', '.join(ids)}{more}"
            yield Paragraph(f"{name}: {where}. {cause}".rstrip(), "warning")
        if rest := alike[_CAUSES_SHOWN:]:
            trials = counted(sum(problem.trials for problem in rest), "more trial")
            causes = counted(len(rest), "other cause")
            yield Paragraph(f"{name}: {trials}, from {causes}. --json lists them all.", "warning")
