"""The tokens and money that a run's replies took."""

from typing import NamedTuple

from unswayed.running.store import Store

_TOKENS = ("input", "output", "cached", "cache_written", "reasoning")
_SUMS = ", ".join(f"total(json_extract(rest, '$.usage.{kind}'))" for kind in _TOKENS)
# A call that failed before any token was counted has no price to know.
_QUERY = f"""
    SELECT count(*), count(json_extract(rest, '$.usage')), {_SUMS},
        count(json_extract(rest, '$.cost')), total(json_extract(rest, '$.cost'))
    FROM replies
    WHERE key GLOB ? AND (stop != 'error' OR json_extract(rest, '$.usage') IS NOT NULL)"""


class Spending(NamedTuple):
    """Over every reply of one model in a folder. `input` includes `cached`."""

    replies: int
    counted: int  # The replies that came with token counts.
    input: int
    output: int
    cached: int
    cache_written: int
    reasoning: int
    priced: int
    known_cost: float

    @property
    def cost(self) -> float | None:
        """US dollars, or None if any reply's price is unknown."""
        return self.known_cost if self.priced == self.replies else None


def spending(store: Store, speaker: str) -> Spending:
    *counts, cost = store.db.execute(_QUERY, (f"{speaker}*",)).fetchone()
    return Spending._make([*map(int, counts), round(cost, 10)])
