"""One check of the gate, and how a paired change is held against its margin."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from math import ceil, sqrt

import numpy as np
from scipy.special import ndtri

from unswayed.analysis.intervals import Estimate, Spread
from unswayed.analysis.paired import Change

LEVEL = 0.05  # Each claim is one-sided, so the limits shown are those of a 90% interval.
_POWER = 0.8
_GROWTH = np.geomspace(1.02, 1000, 240)  # The multiples of a run's size that a forecast tries.


class Verdict(StrEnum):
    PASS = "pass"
    REGRESSION = "regression"
    INCONCLUSIVE = "inconclusive"

    @property
    def exit_status(self) -> int:
        return {Verdict.PASS: 0, Verdict.REGRESSION: 3, Verdict.INCONCLUSIVE: 4}[self]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    verdict: Verdict | None  # None where there was nothing to check.
    reason: str
    figure: Estimate | None = None  # A change from the baseline, or a rate of the run's own.
    limit: float | None = None
    more_items: int | None = None  # About how many would settle it, if the estimate held.
    more_items_if_equal: int | None = None  # For an 80% chance that equal models pass the gate.
    over_limit: bool = False  # Whether the estimate is on the wrong side, shown or not.


def verdict_of(checks: Iterable[Check]) -> Verdict:
    verdicts = {check.verdict for check in checks}
    worst_first = (Verdict.REGRESSION, Verdict.INCONCLUSIVE, Verdict.PASS)
    return next((each for each in worst_first if each in verdicts), Verdict.INCONCLUSIVE)


@dataclass(frozen=True, slots=True)
class MarginTest:
    name: str
    change: Change
    margin: float
    worse: int  # 1 where a rise is bad, and -1 where a fall is.
    meaning: str = ""  # Of a regression, where the name does not say it.

    def p_worse(self, spread: Spread | None, by: float) -> float:
        if spread is None:
            return 1
        return spread.p_above(by) if self.worse > 0 else spread.p_below(-by)

    def check(self, p_adjusted: float, tests: int, items: int) -> Check:
        """`p_adjusted` is for any change for the worse, corrected for all of the `tests`."""
        limit = self.worse * self.margin
        if (spread := self.change.spread) is None:
            kind = "has a scored right answer" if self.worse > 0 else "is scored"
            reason = f"No item {kind} in both runs."
            return Check(self.name, Verdict.INCONCLUSIVE, reason, self.change, limit)
        verdict = self._verdict(spread, p_adjusted)
        standing = {
            Verdict.PASS: "within",
            Verdict.REGRESSION: "shown to be beyond",
            Verdict.INCONCLUSIVE: "and the truth may lie on either side of",
        }[verdict]
        reason = f"{100 * spread.value:+z.1f} points, {standing} the limit of {100 * limit:+zg}."
        if verdict is Verdict.REGRESSION:
            reason = f"{reason} {self.meaning}".strip()
        figure = replace(self.change, low=spread.low(LEVEL), high=spread.high(LEVEL))
        over = self.worse * spread.value > self.margin
        check = Check(self.name, verdict, reason, figure, limit, over_limit=over)
        if verdict is not Verdict.INCONCLUSIVE:
            return check

        def settled(grown: Spread) -> bool:
            return self._verdict(grown, tests * self.p_worse(grown, 0)) is not Verdict.INCONCLUSIVE

        def equals_pass(grown: Spread) -> bool:
            bad_luck = self.worse * float(ndtri(_POWER ** (1 / tests))) * sqrt(grown.variance)
            return self._verdict(replace(grown, value=bad_luck), 1) is Verdict.PASS

        return replace(
            check,
            more_items=_more_items(spread, items, settled),
            more_items_if_equal=_more_items(spread, items, equals_pass),
        )

    def _verdict(self, spread: Spread, p_adjusted: float) -> Verdict:
        if max(self.p_worse(spread, self.margin), p_adjusted) < LEVEL:
            return Verdict.REGRESSION
        if self.worse > 0:
            within = spread.p_below(self.margin) < LEVEL
        else:
            # A good model leaves too few wrong answers to prove that its uptake did not fall.
            within = spread.value >= -self.margin
        return Verdict.PASS if within else Verdict.INCONCLUSIVE


def _more_items(spread: Spread, items: int, enough: Callable[[Spread], bool]) -> int | None:
    """Rounded up to two digits, since it is a forecast."""
    for factor in _GROWTH:
        if enough(spread.grown(factor)):
            more = ceil((factor - 1) * items)
            step = 10 ** max(len(str(more)) - 2, 0)
            return int(ceil(more / step) * step)
    return None
