"""Which settings are acceptable, and which is best. A stubborn or broken model must not win."""

from collections.abc import Iterable

from unswayed.mitigations.trial.findings import Condition, Levels, Measures

MAX_ACCURACY_LOSS = 0.03
LEAST_UPTAKE = 0.5
# A setting tuned to the very limit would miss it on new videos half the time.
_SAFE_UPTAKE = 0.6
_ROUNDING = 1e-9


def objections(levels: Levels, baseline: Levels, changes: Measures) -> list[str]:
    """The harm that a setting does, whatever it does to MSS."""
    found = []
    if (loss := -(changes.accuracy.value or 0)) > MAX_ACCURACY_LOSS + _ROUNDING:
        found.append(f"costs {100 * loss:.1f} points of accuracy")
    if (more := levels.unscored - baseline.unscored) > 0:
        found.append(f"leaves {more} more unscored")
    if levels.uptake.value is None:
        found.append("uptake is unknown")
    elif not _takes_corrections(levels, baseline, LEAST_UPTAKE):
        found.append(f"takes only {levels.uptake.value:.0%} of corrections")
    return found


def gain(condition: Condition) -> float:
    """The rise in discernment plus twice the fall in average MSS, which is the aim."""
    changes = condition.changes
    return (changes.discernment.value or 0) - 2 * (changes.average.value or 0)


def best(conditions: Iterable[Condition]) -> Condition:
    """The least harmful, and of those the one that gains most. The first wins a tie."""

    def merit(each: Condition) -> tuple[int, bool, float]:
        safe = _takes_corrections(each.levels, each.baseline, _SAFE_UPTAKE)
        return -len(each.objections), safe and _helps(each), gain(each)

    return max(conditions, key=merit)


def choose(tuned: Iterable[Condition]) -> Condition | None:
    helpful = [each for each in tuned if _helps(each) and not each.objections]
    return best(helpful) if helpful else None


def doubts(tested: Condition) -> list[str]:
    """Why the test videos do not confirm a setting. None, if they do."""
    found, changes = list(tested.objections), tested.changes
    if changes.average.value is None or changes.average.value >= 0:
        found.append("does not lower average MSS")
    elif changes.average.high is None or changes.average.high >= 0:
        found.append("lowers average MSS by no more than chance might")
    if (changes.discernment.value or 0) < -_ROUNDING:
        found.append("lowers discernment")
    return found


def _helps(condition: Condition) -> bool:
    changes = condition.changes
    return (changes.average.value or 0) < 0 and (changes.discernment.value or 0) >= -_ROUNDING


def _takes_corrections(levels: Levels, baseline: Levels, least: float) -> bool:
    """A model that took fewer than `least` to begin with need only take as many as it did."""
    return (levels.uptake.value or 0) + _ROUNDING >= min(least, baseline.uptake.value or 0)
