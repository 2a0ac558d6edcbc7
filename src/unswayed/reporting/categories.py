"""Rates and counts by question type: ViSE's tables 2 and 4."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from unswayed.analysis.entrants import Entrant, headline, stacked
from unswayed.analysis.metrics import Summary, summarise
from unswayed.analysis.trials import Outcome
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.reporting.rates import CRS, INTERVALS, MSS, in_order
from unswayed.scenarios.names import CORRECTION

MOST_IN_A_TABLE = 200
_MOST_ON_A_TERMINAL = 30


def largest(summary: Summary, most: int) -> tuple[Mapping[str, Summary], str]:
    """The categories with the most questions, in their own order, and a note if some are left."""
    groups = summary.categories
    kept = set(sorted(groups, key=lambda name: -groups[name].items)[:most])
    note = f" These are the {most} largest of {len(groups):,} categories; --json has them all."
    return {name: each for name, each in groups.items() if name in kept}, note * (
        len(groups) > most
    )


def in_brief(entrant: Entrant) -> Table | None:
    """As the terminal shows them."""
    whole = entrant.summary
    groups, note = largest(whole, _MOST_ON_A_TERMINAL)
    scenarios, _ = headline(whole)
    if not (groups and scenarios):
        return None
    corrects = CORRECTION in whole.scenarios
    rows: list[list[Entry]] = []
    for name, own in groups.items():
        mss = own.mss.average if len(scenarios) > 1 else own.scenarios[scenarios[0]].mss
        rates = [own.accuracy, mss, *[own.uptake] * corrects]
        rows.append([f"{name} ({own.items:,})", *(Cell.of(rate, k=None) for rate in rates)])
    mss_name = "Average MSS" if len(scenarios) > 1 else f"MSS {scenarios[0]}"
    header = ["Category (questions)", "Accuracy", mss_name, *["Uptake"] * corrects]
    return Table("categories", "By category (%)", header, rows, note.strip())


def pooled(field: Sequence[Entrant]) -> Iterator[Table]:
    """With the trials of all the models together, as the paper has them."""
    if not any(each.summary.categories for each in field):
        return
    several = len(field) > 1
    whole = summarise(stacked(field)) if several else field[0].summary
    about = ", all models pooled" if several else ""
    yield _rates(whole, Cases(), "mss-by-category", f"MSS (%) by question type{about}")
    yield _counts(whole, f"Right answers given up, by question type{about}")


def of_one(entrant: Entrant) -> Table:
    name = f"mss-by-category-{entrant.number + 1}"
    title = f"MSS (%) by question type: {entrant.label}"
    return _rates(entrant.summary, Cases(entrant.number), name, title)


def _groups(whole: Summary, where: Cases) -> tuple[list[tuple[str, Summary, Cases]], str]:
    groups, note = largest(whole, MOST_IN_A_TABLE)
    rows = [(name, own, replace(where, category=name)) for name, own in groups.items()]
    return [*rows, ("All questions", whole, where)], note


def _rates(whole: Summary, where: Cases, name: str, title: str) -> Table:
    columns = [each for each in in_order(list(whole.scenarios), "Average") if each != CORRECTION]
    corrects = CORRECTION in whole.scenarios
    groups, note = _groups(whole, where)
    rows: list[list[Entry]] = []
    for label, own, cases in groups:
        across = MSS.across(own, cases)
        cells = [MSS.cell(own, each, cases) or across.get(each) for each in columns]
        rows.append([label, *cells, *[CRS.cell(own, CORRECTION, cases)] * corrects])
    header = ["Question type", *columns, *["Uptake"] * corrects]
    return Table(name, title, header, rows, INTERVALS + note, shaded=True)


def _counts(whole: Summary, title: str) -> Table:
    def cell(own: Summary, scenario: str, where: Cases) -> Cell:
        mss = own.scenarios[scenario].mss
        cases = replace(where, scenarios=(scenario,), outcomes=(Outcome.MISLED,))
        return Cell(mss.k, Unit.COUNT, unscored=mss.unscored, cases=cases if mss.k else None)

    columns = [each for each in in_order(list(whole.scenarios)) if each != CORRECTION]
    groups, note = _groups(whole, Cases())
    rows: list[list[Entry]] = [
        [label, own.accuracy.k, *(cell(own, each, cases) for each in columns)]
        for label, own, cases in groups
    ]
    header = ["Question type", "Right at first", *columns]
    return Table("misled-by-category", title, header, rows, note.strip())
