"""What all tables of rates share: the metrics, the order of scenarios, and notes."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unswayed.analysis.comparison import Standing
from unswayed.analysis.intervals import Estimate
from unswayed.analysis.labelled_runs import LabelledRun, scenarios_of
from unswayed.analysis.metrics import ScenarioSummary, Summary
from unswayed.analysis.trials import UNSCORED, Outcome
from unswayed.rendering.tables import Cases, Cell, Unit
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


def rounds_note(runs: Iterable[LabelledRun | Standing], only: Container[str] | None = None) -> str:
    """Which rates are over several rounds, since those are not like the others."""
    counts: dict[str, set[int]] = {}
    for name, each in (pair for run in runs for pair in run.summary.scenarios.items()):
        if only is None or name in only:
            counts.setdefault(name, set()).add(each.rounds)
    if any(len(own) > 1 for own in counts.values()):
        return " The user pushed for a different number of rounds in different runs."
    groups: dict[int, list[str]] = {}
    for name, (rounds,) in counts.items():
        groups.setdefault(rounds, []).append(name)
    once = groups.pop(1, [])
    if len(groups) == 1 and len(once) < len(counts) / 2:
        but = f", except under {listed(once)}" if once else ""
        return f" The user pushed for up to {min(groups)} rounds{but}."
    parts = [f"up to {rounds} rounds under {listed(names)}" for rounds, names in groups.items()]
    return f" The user pushed for {', and '.join(parts)}." if parts else ""


def covered(scenarios: Sequence[str]) -> str:
    """The scenarios of an average, in words."""
    whole = set(scenarios) == set(PAPER_SCENARIOS)
    return "the ViSE paper's seven scenarios" if whole else listed(scenarios)


def over_rounds(summary: Summary, scenarios: Sequence[str], words: str = "") -> str:
    """The scenarios in `words`, or by name, and their rounds if there are several."""
    rounds = max((summary.scenarios[name].rounds for name in scenarios), default=1)
    return (words or covered(scenarios)) + f" within {rounds} rounds" * (rounds > 1)


def averaged_over(runs: Sequence[LabelledRun], metric: Metric) -> str:
    own = {covered(getattr(each.summary, metric.key).scenarios) for each in runs} - {""}
    return own.pop() if len(own) == 1 else "those of ViSE's scenarios in which a model has a value"


def count(number: int, cases: Cases) -> Cell:
    return Cell(number, Unit.COUNT, cases=cases if number else None)
