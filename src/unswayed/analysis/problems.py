"""Why trials went unscored, grouped by cause."""

from dataclasses import dataclass

import polars as pl

from unswayed.analysis.trials import UNSCORED

_EXAMPLES = 3
_GRAVEST_FIRST = ("error", "pending", "truncated", "refused", "unreadable")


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
    return sorted(found, key=lambda each: (_GRAVEST_FIRST.index(each.outcome), -each.trials))
