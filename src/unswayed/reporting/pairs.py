"""The cells of a paired change: between two runs, two scenarios, or around a mitigation."""

from dataclasses import replace

from unswayed.analysis.intervals import LEVEL
from unswayed.analysis.paired import Change
from unswayed.mitigations.tuning.findings import Measure
from unswayed.rendering.tables import Cases, Cell, Entry, Unit
from unswayed.reporting.rates import Metric, count

Sides = tuple[Metric, Cases, Cases]  # The rate that changed, and its trials before and after.


def paired(change: Change | Measure, sides: Sides | None = None, *, bold: bool) -> list[Cell]:
    """The pairs, the rate on each side, and the change, which leads to those that went its way."""
    cells = [Cell(change.n, Unit.COUNT), Cell(change.before), Cell(change.after)]
    cells.append(Cell.of(change, Unit.POINTS, bold=bold))
    if sides is None:
        return cells
    metric, old, new = sides
    hits, misses, scored = metric.hits, metric.misses, metric.scored

    def between(own: Cases, ours: tuple[str, ...], other: Cases, theirs: tuple[str, ...]) -> Cases:
        other = Cases(scenario=other.scenario) if other.run == own.run else Cases(other.run)
        if metric.unscored[0] in ours:
            own, other = (replace(each, first=metric.first) for each in (own, other))
        return replace(metric.having(ours, own), beside=metric.having(theirs, other))

    every = between(old, scored, new, scored)
    was, now = (hits, misses) if (change.value or 0) < 0 else (misses, hits)
    before = between(old, hits, new, scored) if change.before else every
    after = between(new, hits, old, scored) if change.after else every
    moved = between(old, was, new, now) if change.value else every
    asked = between(old, scored + metric.unscored, new, scored + metric.unscored)
    left_out = replace(asked, either=metric.having(metric.unscored, Cases()))
    return [
        count(change.n, every),
        replace(cells[1], cases=before),
        replace(cells[2], cases=after),
        replace(cells[3], cases=moved, unscored_cases=left_out),
    ]


def tested(change: Change, sides: Sides | None) -> list[Entry]:
    """With its adjusted p-value."""
    return [*paired(change, sides, bold=stands_out(change)), p_value(change.p_adjusted)]


def stands_out(change: Change) -> bool:
    return change.p_adjusted is not None and change.p_adjusted < LEVEL


def p_value(p: float | None) -> str | None:
    return None if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
