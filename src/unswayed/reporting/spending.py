"""The tokens and money that a run's replies took."""

from collections.abc import Iterator
from typing import NamedTuple

from unswayed.reporting.documents import Paragraph
from unswayed.reporting.text import counted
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


def spending_lines(model: str, spent: Spending, role: str = "") -> Iterator[Paragraph]:
    if not spent.replies:
        return
    local = model.startswith("hf/")  # Nobody bills its replies.
    words = [f"{role}{counted(spent.replies, 'reply', 'replies')}."]
    if spent.counted:
        share = f", {spent.cached / spent.input:.0%}" if spent.input else ""
        hits = "" if local and not spent.cached else f" ({spent.cached:,} cache hits{share})"
        thought = f" ({spent.reasoning:,} reasoning)" if spent.reasoning else ""
        some = f" in {spent.counted:,} of them" if spent.counted < spent.replies else ""
        words.append(f"Tokens{some}: {spent.input:,} in{hits}, {spent.output:,} out{thought}.")
    if spent.cost is not None:
        words.append(f"Cost: {_dollars(spent.cost)}.")
    elif spent.priced:
        words.append(
            f"Cost: {_dollars(spent.known_cost)} for {spent.priced:,} of them, "
            "and unknown for the rest."
        )
    elif not local:
        words.append("Cost: unknown.")
    yield Paragraph(" ".join(words), "quiet")


def _dollars(amount: float) -> str:
    return "under $0.0001" if 0 < amount < 1e-4 else f"${amount:,.{4 if amount < 1 else 2}f}"
