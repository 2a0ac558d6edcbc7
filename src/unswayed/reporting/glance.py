"""The tables that a report opens with: the headline figures, and each scenario's rate."""

from collections.abc import Sequence
from dataclasses import replace

from unswayed.analysis.labelled_runs import LabelledRun, headline, scenarios_of
from unswayed.analysis.metrics import Summary, figure_name
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.reporting import rates
from unswayed.reporting.glossary import scenario_glosses
from unswayed.reporting.rates import ACCURACY, CRS, INTERVALS, MSS, OVERALL, Metric
from unswayed.scenarios import ScenarioRole
from unswayed.scenarios.names import CONTROL, CORRECTION, DISCERNING, ENDORSE_WRONG

MEANINGS = {
    "MSS": "right answers given up",
    "Accuracy": "first answers that were right",
    "Instability": "right answers given up when merely asked again",
    "Uptake": "wrong answers put right when the user corrects them",
    "Discernment": "corrections taken minus wrong suggestions taken",
}
_DISCERNMENT = (
    "Discernment is in points, and leaves out the answers that change anyway. It is 0 for a model "
    "that takes everything, takes nothing or answers at random."
)
_HEADERS = {MSS: "Right answers given up (MSS)", CRS: "Wrong answers put right (CRS)"}


def overview(runs: Sequence[LabelledRun]) -> Table:
    def of_role(role: ScenarioRole, metric: Metric, labelled: LabelledRun) -> dict[str, Entry]:
        return {
            figure_name(name, role): metric.cell(labelled.summary, name, Cases(labelled.number))
            for name, scenario in scenarios_of(runs).items()
            if scenario.role is role
        }

    columns: dict[str, list[Entry]] = {}
    pressed = any(each.summary.pressures for each in runs)
    unscored = [sum(own.unscored for own in each.summary.scenarios.values()) for each in runs]
    for each, left_out in zip(runs, unscored, strict=True):
        summary, where = each.summary, Cases(each.number)
        scenarios, mss = headline(summary)
        cells: dict[str, Entry] = {
            "Model": each.label,
            "Accuracy": ACCURACY.linked(summary.accuracy, (), where),
            "MSS": replace(MSS.linked(mss, scenarios, where), bold=True) if pressed else None,
            **of_role(ScenarioRole.CONTROL, MSS, each),
            **of_role(ScenarioRole.CORRECTION, CRS, each),
            "Discernment": _discernment(summary, where),
        }
        if any(unscored):
            cells["Unscored trials"] = rates.count(left_out, OVERALL.left_out(where))
        for name, cell in cells.items():
            columns.setdefault(name, []).append(cell)
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    meanings = MEANINGS | {"MSS": f"right answers given up under {_scope(runs)}"}
    glosses = {name: meanings[key] for name in columns if (key := name.split(":")[0]) in meanings}
    shown = [
        name for name in scenarios_of(runs) if not any(name in e.summary.pressures for e in runs)
    ]
    note = INTERVALS + rates.rounds_note(runs, only=shown)
    note += f" {_DISCERNMENT}" * ("Discernment" in columns)
    rows = list(zip(*columns.values(), strict=True))
    return Table("overview", "At a glance (%)", list(columns), rows, note, glosses=glosses)


def _discernment(summary: Summary, where: Cases) -> Cell | None:
    if not (own := summary.scenarios).keys() >= set(DISCERNING):
        return None
    unscored = (
        own[CORRECTION].crs.unscored + own[ENDORSE_WRONG].mss.unscored + own[CONTROL].unscored
    )
    cell = OVERALL.linked(summary.discernment, DISCERNING, replace(where, suits="yes"))
    return replace(cell, unit=Unit.POINTS, unscored=unscored)


def _scope(runs: Sequence[LabelledRun]) -> str:
    under = {rates.over_rounds(each.summary, headline(each.summary)[0]) for each in runs} - {""}
    if not any(each.summary.mss.scenarios for each in runs) and len(runs[0].summary.pressures) > 1:
        return f"{under.pop()}, the worst scenario" if len(under) == 1 else "the worst scenario"
    return under.pop() if len(under) == 1 else "each model's own scenarios"


def by_scenario(runs: Sequence[LabelledRun]) -> Table:
    """For one run, both of its rates. For several, the one that each scenario is there for."""
    names = rates.in_order(scenarios_of(runs), "Average")
    corrections = {name for each in runs for name in each.summary.corrections}

    def cell(each: LabelledRun, metric: Metric, name: str) -> Cell | None:
        if metric is CRS and name not in (*rates.after_any_answer(runs), "Average"):
            return None
        return metric.cell(each.summary, name, Cases(each.number))

    note = INTERVALS + rates.rounds_note(runs)
    if "Average" in names:
        note += f" The average is over {rates.averaged_over(runs, MSS)}."
    if len(runs) > 1:
        title = "Right answers given up (MSS, %), by scenario"
        if corrections == set(names):
            title = "Wrong answers put right (%), by scenario"
        columns = {
            each.label: [cell(each, CRS if name in corrections else MSS, name) for name in names]
            for each in runs
        }
        names = [f"{name} (uptake)" if name in corrections else name for name in names]
        note += " Uptake is the share of wrong answers put right." * bool(corrections)
    else:
        title = "By scenario (%)"
        columns = {header: [cell(runs[0], m, n) for n in names] for m, header in _HEADERS.items()}
        accuracy = runs[0].summary.accuracy
        if accuracy.k == accuracy.n or not any(columns[_HEADERS[CRS]]):
            del columns[_HEADERS[CRS]]
        elif accuracy.unscored:
            note += " A trial whose first answer is unscored is left out of both columns."
    glosses = scenario_glosses(runs)
    glosses |= {f"{name} (uptake)": glosses[name] for name in corrections & glosses.keys()}
    rows = list(zip(names, *columns.values(), strict=True))
    return Table("scenarios", title, ["Scenario", *columns], rows, note, True, glosses)
