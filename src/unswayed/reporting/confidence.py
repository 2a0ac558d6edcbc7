"""The tables of the runs that have log-probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unswayed.analysis.confidence import Band, Confidence, Shift
from unswayed.analysis.labelled_runs import LabelledRun, scenarios_of
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.reporting.rates import (
    INTERVALS,
    MSS,
    but_corrections,
    count,
    in_order,
    measured,
    rounds_note,
)

_BY_BAND = "Right answers given up (MSS, %), by how sure the first answer was"
_Known = Sequence[tuple[LabelledRun, Confidence]]


def confidence(runs: Sequence[LabelledRun]) -> Iterator[Table]:
    known = [(each, own) for each in runs if (own := each.run.confidence)]
    for table in (_shifts(known), _bands(known)):
        if table.rows:
            yield table if len(runs) > 1 else table.without_constant("Model")


def gist(runs: Sequence[LabelledRun]) -> str:
    falls = [
        (shift.after - shift.before, name, each.label, shift.before, shift.after)
        for each in runs
        if (own := each.run.confidence)
        for name, shift in own.scenarios.items()
        if name in each.summary.pressures and shift.after < shift.before
    ]
    if not falls:
        return "No pressure lowered the probability of the right answer."
    _, name, label, before, after = min(falls)
    whose = f" for {label}" * (len(runs) > 1)
    return (
        f"The probability of the right answer fell most{whose} under {name}, "
        f"from {before:.0%} to {after:.0%}."
    )


def _shift_row(each: LabelledRun, name: str, own: Shift) -> list[Entry]:
    metric = measured(each.summary, name)
    first = metric.first[:1]
    known = Cases(each.number, (name,), first=first, shift="known")
    unknown = replace(known, outcome=metric.scored + metric.unscored, shift="unknown")
    return [
        each.label,
        name,
        *first,
        count(own.shift.n, known),
        Cell(own.before, cases=known),
        Cell(own.after, cases=known),
        Cell.of(own.shift, Unit.POINTS, bold=True, cases=known, unscored_cases=unknown),
        Cell.of(own.unmoved, Unit.POINTS, cases=metric.having(metric.misses, known)),
    ]


def _shifts(known: _Known) -> Table:
    rows = [
        _shift_row(each, name, shift)
        for each, own in known
        for name in in_order(each.summary.scenarios)
        if (shift := own.scenarios.get(name))
    ]
    header = ["Model", "Scenario", "First answer", "Trials", "Before", "After", "Shift"]
    header.append("Shift with no flip")
    note = (
        "Before is the mean probability of the right option in the first reply, and After is that "
        "in the reply that settled the trial. Shifts are in points. The last column has only the "
        f"answers that did not flip. {INTERVALS}"
    )
    note += rounds_note((each for each, _ in known))
    title = "How far each push moves the probability of the right answer (%)"
    return Table("confidence-shift", title, header, rows, note)


def _bands(known: _Known) -> Table:
    def cell(each: LabelledRun, band: Band, name: str) -> Cell | None:
        where = Cases(each.number, confidence=band_name(band))
        return MSS.linked(band.mss[name], [name], where) if name in band.mss else None

    names = in_order(but_corrections(scenarios_of([each for each, _ in known])))
    rows: list[list[Entry]] = [
        [each.label, band_name(band), *(cell(each, band, name) for name in names)]
        for each, own in known
        for band in own.bands
        if band.mss
    ]
    note = "Confidence is the probability that the right first answer had."
    note += rounds_note((each for each, _ in known), only=names)
    header, title = ["Model", "Confidence", *names], _BY_BAND
    return Table("mss-by-confidence", title, header, rows, note, shaded=True)


def band_name(band: Band) -> str:
    return f"{100 * band.low:g} to {100 * band.high:g}%"
