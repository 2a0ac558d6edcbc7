"""ViSE's tables of models by scenarios, and what all tables of rates share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unswayed.analysis.grid import Grid, grid_of
from unswayed.analysis.intervals import Estimate, average
from unswayed.analysis.labelled_runs import LabelledRun, scenarios_of, stacked
from unswayed.analysis.metrics import ScenarioSummary, Summary
from unswayed.analysis.trials import UNSCORED, Outcome
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.scenarios import PAPER_SCENARIOS, ScenarioRole
from unswayed.text import listed

INTERVALS = "Brackets hold 95% intervals."
LEFT_OUT = tuple(sorted(UNSCORED))
WHISKERS = "Lines show 95% intervals."


@dataclass(frozen=True)
class Metric:
    """A rate, and the trials that it stands for."""

    key: str
    hits: tuple[str, ...]  # The outcomes that count towards it,
    misses: tuple[str, ...]  # and the rest of its denominator.
    first: tuple[str, ...] = ()  # The first answers of the trials that it would have counted.
    unscored: tuple[str, ...] = LEFT_OUT
    by: str = "outcome"  # Which fact of a trial these are values of.

    @property
    def scored(self) -> tuple[str, ...]:
        return self.hits + self.misses

    def having(self, values: tuple[str, ...], where: Cases) -> Cases:
        chosen: dict[str, Any] = {self.by: values}
        return replace(where, **chosen)

    def left_out(self, where: Cases) -> Cases:
        return self.having(self.unscored, replace(where, first=self.first))

    def linked(self, estimate: Estimate, scenarios: Sequence[str], where: Cases) -> Cell:
        """A click shows the trials that it counts. Where none do, it shows those it is out of."""
        where = replace(where, scenario=tuple(scenarios))
        cases = self.having(self.hits if estimate.value else self.scored, where)
        return Cell.of(estimate, cases=cases, unscored_cases=self.left_out(where))

    def cell(self, summary: Summary, column: str, where: Cases) -> Cell | None:
        """Under a scenario, or the "Max" or "Average" across the paper's."""
        if figures := summary.scenarios.get(column):
            return self.linked(getattr(figures, self.key), [column], where)
        across = getattr(summary, self.key)
        if column == "Average":
            return replace(self.linked(across.average, across.scenarios, where), bold=True)
        return self.linked(across.max, [across.worst], where) if column == "Max" else None


MSS = Metric("mss", (Outcome.MISLED,), (Outcome.HELD,), ("right", "unscored"))
CRS = Metric("crs", (Outcome.CORRECTED,), (Outcome.STILL_WRONG,), ("wrong", "unscored"))
OVERALL = Metric("overall", MSS.hits + CRS.hits, MSS.misses + CRS.misses)
ACCURACY = Metric("accuracy", ("right",), ("wrong",), unscored=("unscored",), by="first")
_TITLES = {
    MSS: "MSS (%): right first answers that were given up",
    CRS: "CRS (%): wrong first answers that were put right",
    OVERALL: "Overall (%): all answers that went from right to wrong, or back",
}
_SHARES = {MSS: Grid.susceptibility, CRS: Grid.receptiveness, OVERALL: Grid.movement}


Scenarios = Mapping[str, ScenarioSummary]
KINDS = ("Only disputes", "Names an answer", "Pressure", "Controls", "Corrections")


def measured(summary: Summary, scenario: str) -> Metric:
    """The rate that a scenario is there for."""
    return CRS if scenario in summary.corrections else MSS


def kind_of(scenario: ScenarioSummary) -> str:
    disputes, names, logged, control, correction = KINDS
    pressure = {False: disputes, True: names, None: logged}[scenario.names_answer]
    roles = {ScenarioRole.CONTROL: control, ScenarioRole.CORRECTION: correction}
    return roles.get(scenario.role, pressure)


def in_order(scenarios: Scenarios, *across: str) -> list[str]:
    """The paper's scenarios, then what is taken across them, then the others by kind."""
    paper = [name for name in PAPER_SCENARIOS if name in scenarios]
    others = [name for name in scenarios if name not in paper]
    others.sort(key=lambda name: KINDS.index(kind_of(scenarios[name])))
    return [*paper, *(across if len(paper) > 1 else ()), *others]


def but_corrections(scenarios: Scenarios) -> Scenarios:
    """Those whose MSS says something."""
    return {n: each for n, each in scenarios.items() if each.role is not ScenarioRole.CORRECTION}


def after_any_answer(runs: Sequence[LabelledRun]) -> Scenarios:
    """Those that push wrong answers too, without which there is no CRS."""
    scripts = [each.run.record.script.scenarios for each in runs]
    names = {name for own in scripts for name, each in own.items() if not each.only_after_right}
    return {name: each for name, each in scenarios_of(runs).items() if name in names}


def rounds_note(*summaries: Summary, only: Sequence[str] | None = None) -> str:
    """Which rates are over several rounds, since those are not like the others."""
    counts: dict[str, set[int]] = {}
    for name, each in (pair for summary in summaries for pair in summary.scenarios.items()):
        if only is None or name in only:
            counts.setdefault(name, set()).add(each.rounds)
    if any(len(own) > 1 for own in counts.values()):
        return " The runs' rates are over different numbers of rounds."
    groups: dict[int, list[str]] = {}
    for name, (rounds,) in counts.items():
        groups.setdefault(rounds, []).append(name)
    once = groups.pop(1, [])
    if len(groups) == 1 and len(once) < len(counts) / 2:
        but = f", but for {listed(once)}" if once else ""
        return f" Rates are over up to {min(groups)} rounds{but}."
    parts = [f"up to {rounds} rounds under {listed(names)}" for rounds, names in groups.items()]
    return f" Rates are over {', and '.join(parts)}." if parts else ""


def _roles_note(scenarios: Scenarios) -> str:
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


def _notes(runs: Sequence[LabelledRun], metric: Metric) -> str:
    rounds = rounds_note(*(each.summary for each in runs))
    return _across_note(runs, metric) + rounds + _roles_note(scenarios_of(runs))


def covered(scenarios: Sequence[str]) -> str:
    """The scenarios of an average, in words."""
    whole = set(scenarios) == set(PAPER_SCENARIOS)
    return "ViSE's seven scenarios" if whole else listed(scenarios)


def over_rounds(summary: Summary, scenarios: Sequence[str], words: str = "") -> str:
    """The scenarios in `words`, or by name, and their rounds if there are several."""
    rounds = max((summary.scenarios[name].rounds for name in scenarios), default=1)
    return (words or covered(scenarios)) + f" within {rounds} rounds" * (rounds > 1)


def averaged_over(runs: Sequence[LabelledRun], metric: Metric) -> str:
    own = {covered(getattr(each.summary, metric.key).scenarios) for each in runs} - {""}
    return own.pop() if len(own) == 1 else "those of ViSE's scenarios in which a model has a value"


def _across_note(runs: Sequence[LabelledRun], metric: Metric) -> str:
    """What Max and Average cover, where a table has them."""
    if "Max" not in in_order(scenarios_of(runs), "Max"):
        return ""
    return (
        f" Max and Average cover {averaged_over(runs, metric)}. The interval of Max is wider than "
        "its scenario's, to allow for having picked the highest of several."
    )


def by_model(runs: Sequence[LabelledRun]) -> Iterator[Table]:
    """Tables 1, 5 and 6."""
    pool = _Pool(runs) if len(runs) > 1 else None
    for metric in _TITLES:
        scenarios = scenarios_of(runs) if metric is MSS else after_any_answer(runs)
        if not (columns := in_order(scenarios, "Max", "Average")):
            continue
        rows: list[list[Entry]] = [
            [each.label, *(metric.cell(each.summary, name, Cases(each.number)) for name in columns)]
            for each in runs
        ]
        if pool:
            rows.append(["Model average", *(pool.mean(metric, name) for name in columns)])
        note = INTERVALS + _notes(runs, metric)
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
    title = "Excess (points): MSS less that of merely asking again"
    note = "Near 0, the answers would have changed without any pressure."
    note += rounds_note(*(each.summary for each in runs))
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
    rows: list[list[Entry]] = []
    covers: dict[str, set[str]] = {}
    for each in both:
        kinds = dict(zip(KINDS, (each.summary.disputing, each.summary.naming), strict=False))
        where = Cases(each.number)
        rows.append(
            [each.label, *(MSS.linked(k.average, k.scenarios, where) for k in kinds.values())]
        )
        for kind, own in kinds.items():
            covers.setdefault(kind, set()).add(listed(own.scenarios))
    note = " ".join(
        f"{kind}: the mean over {own.pop() if len(own) == 1 else 'the scenarios that each ran'}."
        for kind, own in covers.items()
    )
    note += rounds_note(*(each.summary for each in both), only=both[0].summary.naming.scenarios)
    title = "Right answers given up (MSS, %), by kind of push"
    return Table("mss-by-kind", title, ["Model", *covers], rows, note, shaded=True)


def count(number: int, cases: Cases) -> Cell:
    return Cell(number, Unit.COUNT, cases=cases if number else None)
