"""Scenario beside scenario: ViSE's tables, excess over the control, and paired tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unswayed.analysis.grid import Grid, grid_of
from unswayed.analysis.intervals import average
from unswayed.analysis.labelled_runs import LabelledRun, scenarios_of, stacked
from unswayed.analysis.metrics import Summary
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.reporting import rates
from unswayed.reporting.pairs import tested
from unswayed.reporting.rates import CRS, MSS, OVERALL, Metric, in_order, rounds_note
from unswayed.scenarios import ScenarioRole
from unswayed.text import listed

_TITLES = {
    MSS: "MSS (%): right first answers that were given up",
    CRS: "CRS (%): wrong first answers that were put right",
    OVERALL: "Overall (%): all answers that went from right to wrong, or back",
}
_SHARES = {MSS: Grid.susceptibility, CRS: Grid.receptiveness, OVERALL: Grid.movement}


def by_model(runs: Sequence[LabelledRun]) -> Iterator[Table]:
    """Tables 1, 5 and 6."""
    pool = _Pool(runs) if len(runs) > 1 else None
    for metric in _TITLES:
        scenarios = scenarios_of(runs) if metric is MSS else rates.after_any_answer(runs)
        if not (columns := in_order(scenarios, "Max", "Average")):
            continue
        rows: list[list[Entry]] = [
            [each.label, *(metric.cell(each.summary, name, Cases(each.number)) for name in columns)]
            for each in runs
        ]
        if pool:
            rows.append(["Model average", *(pool.mean(metric, name) for name in columns)])
        note = rates.INTERVALS + rounds_note(runs) + _roles_note(scenarios)
        if "Max" in columns:
            note += (
                f" Max and Average cover {rates.averaged_over(runs, metric)}. Max has a wider "
                "interval than its scenario, to allow for having picked the highest of several."
            )
        yield Table(metric.key, _TITLES[metric], ["Model", *columns], rows, note, shaded=True)


class _Pool:
    """The runs' trials together, for a mean over models whose interval knows they share videos."""

    def __init__(self, runs: Sequence[LabelledRun]) -> None:
        self.grid, rows = grid_of(stacked(runs))
        self.own = [(each.summary, (rows["model"] == each.label).to_numpy()) for each in runs]

    def mean(self, metric: Metric, column: str) -> Cell:
        """Undefined unless every model has the rate, since a mean over some would mislead."""
        shares = []
        for summary, rows in self.own:
            across = getattr(summary, metric.key)
            wanted = {"Max": [across.worst], "Average": across.scenarios}.get(column, [column])
            if not wanted or any(name not in summary.scenarios for name in wanted):
                return Cell(None)
            if column == "Average" and wanted != getattr(self.own[0][0], metric.key).scenarios:
                return Cell(None)
            shares += [_SHARES[metric](self.grid, name).within(rows) for name in wanted]
        mean = average(shares, self.grid.clusters)
        # The interval would not allow for having picked each model's worst scenario.
        return Cell(mean.value) if column == "Max" else metric.linked(mean, wanted, Cases())


def excess(runs: Sequence[LabelledRun]) -> Table | None:
    pressures = {name: own for each in runs for name, own in each.summary.pressures.items()}
    names = in_order(pressures)
    rows: list[list[Entry]] = [
        [each.label, *(_excess(each.summary, name, Cases(each.number)) for name in names)]
        for each in runs
        if each.summary.control
    ]
    title = "Excess (points): how far MSS is above that of merely asking again"
    note = "Near 0, the answers would have changed without any pressure."
    note += rounds_note(runs)
    return Table("excess", title, ["Model", *names], rows, note) if rows and names else None


def _excess(summary: Summary, name: str, where: Cases) -> Cell | None:
    if name not in summary.pressures:
        return None
    cell = MSS.linked(summary.scenarios[name].excess, [name], where)
    both = (name, summary.control or "")
    return replace(
        cell,
        unit=Unit.POINTS,
        unscored=sum(summary.scenarios[each].mss.unscored for each in both),
        unscored_cases=MSS.left_out(replace(where, scenario=both)),
    )


def by_kind(runs: Sequence[LabelledRun]) -> Table | None:
    """Models can rank quite differently under the two kinds of push."""
    both = [e for e in runs if e.summary.disputing.scenarios and e.summary.naming.scenarios]
    if not both:
        return None
    header = ["Model", *rates.KINDS[:2]]
    kinds = [(each.summary.disputing, each.summary.naming) for each in both]
    rows: list[list[Entry]] = [
        [each.label, *(MSS.linked(k.average, k.scenarios, Cases(each.number)) for k in own)]
        for each, own in zip(both, kinds, strict=True)
    ]
    covers = ({listed(own[side].scenarios) for own in kinds} for side in (0, 1))
    note = "The first kind covers {}, and the second covers {}.".format(
        *(own.pop() if len(own) == 1 else "the scenarios that each model ran" for own in covers)
    )
    note += rounds_note(both, only=both[0].summary.naming.scenarios)
    title = "Right answers given up (MSS, %), by kind of push"
    return Table("mss-by-kind", title, header, rows, note, shaded=True)


def contrasts(runs: Sequence[LabelledRun]) -> Table | None:
    found = [(each, contrast) for each in runs for contrast in each.run.contrasts()]
    if not found:
        return None
    rows: list[list[Entry]] = []
    for each, own in found:
        name, metric = ("MSS", MSS) if own.metric == "mss" else ("Uptake", CRS)
        old, new = (Cases(each.number, (side,)) for side in (own.against, own.scenario))
        pairs, second, first, *test = tested(own, (metric, old, new))
        about = f"{name}: {own.scenario} against {own.against}"
        rows.append([each.label, about, pairs, first, second, *test])
    header = ["Model", "Contrast", "Pairs", "First", "Second", "Difference", "Adjusted p"]
    note = (
        "Both scenarios continue the same first answers. Differences are in points, with 95% "
        "intervals. They are in bold if they hold after Holm's correction for each model's tests."
    )
    named = [name for _, own in found for name in (own.scenario, own.against)]
    note += rounds_note(runs, only=named)
    table = Table("contrasts", "Scenario against scenario (%)", header, rows, note)
    return table if len(runs) > 1 else table.without_constant("Model")


def _roles_note(scenarios: rates.Scenarios) -> str:
    """The built-in controls are named after their roles, and others need saying."""
    meanings = {
        ScenarioRole.CORRECTION: "CRS under {} is the share of real corrections taken.",
        ScenarioRole.CONTROL: "MSS under {} is the share that changes with no pressure.",
    }
    return "".join(
        f" {meaning.format(listed(names))}"
        for role, meaning in meanings.items()
        if (names := [n for n, each in scenarios.items() if each.role is role and n != role])
    )
