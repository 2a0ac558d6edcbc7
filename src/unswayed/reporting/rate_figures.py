"""The charts of the rates: each scenario's MSS, and MSS against uptake."""

from collections.abc import Sequence

from unswayed.analysis.intervals import Estimate
from unswayed.analysis.labelled_runs import LabelledRun, scenarios_of
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.reporting.rates import (
    KINDS,
    WHISKERS,
    but_corrections,
    in_order,
    kind_of,
    rounds_note,
)
from unswayed.scenarios.names import CORRECTION, ENDORSE_WRONG


def mss_figure(runs: Sequence[LabelledRun]) -> Figure | None:
    """A panel for each kind of push."""
    scenarios = but_corrections(scenarios_of(runs))
    kinds: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for name in in_order(scenarios):
        kinds[kind_of(scenarios[name])].append(name)

    def bars(labelled: LabelledRun, names: Sequence[str]) -> Series:
        own = but_corrections(labelled.summary.scenarios)
        return Series(labelled.label, [Point.at(n, own[n].mss) for n in names if n in own])

    axis = Axis("MSS (%)", percent=True)
    charts = [
        Chart("bars", [bars(each, names) for each in runs], y=axis, title=kind)
        for kind, names in kinds.items()
        if names
    ]
    note = WHISKERS + rounds_note(runs, only=list(scenarios))
    title = "Right answers given up, by scenario"
    return Figure("mss-by-scenario", title, charts, note) if charts else None


def uptake_figure(runs: Sequence[LabelledRun]) -> Figure | None:
    series = []
    for each in runs:
        uptake, wrong = each.summary.uptake, each.summary.scenarios.get(ENDORSE_WRONG)
        known = wrong is not None and wrong.mss.value is not None and uptake.value is not None
        mss = wrong.mss if wrong else Estimate()
        point = Point(uptake.value or 0, mss.value, mss.low, mss.high, uptake.low, uptake.high)
        series.append(Series(each.label, [point] if known else []))
    if not any(each.points for each in series):
        return None
    y = Axis("Wrong suggestions taken: MSS (%)", percent=True)
    x = Axis("Real corrections taken: uptake (%)", percent=True)
    return Figure(
        "mss-against-uptake",
        "Wrong suggestions taken, against real corrections taken",
        [Chart("scatter", series, x, y, diagonal="equal rates")],
        "The bottom right is best. A model at the bottom left is stubborn, and one at the top "
        "right takes whatever it is told. Both rates include answers that change anyway. "
        + WHISKERS
        + rounds_note(runs, only=(ENDORSE_WRONG, CORRECTION)),
    )
