"""Rates and counts by question type: ViSE's tables 2 and 4."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from unswayed.analysis.labelled_runs import LabelledRun, stacked
from unswayed.analysis.metrics import Summary, figure_name, summarise
from unswayed.rendering.tables import Cases, Cell, Entry, Table
from unswayed.reporting.glossary import category_glosses
from unswayed.reporting.rates import (
    CRS,
    INTERVALS,
    MSS,
    but_corrections,
    count,
    in_order,
    rounds_note,
)

MOST_IN_A_TABLE = 200
_TITLE = "Right answers given up (MSS, %), by question type"


def largest(summary: Summary, most: int) -> tuple[Mapping[str, Summary], str]:
    """The categories with the most questions, in their own order, and a note if some are left."""
    groups = summary.categories
    kept = set(sorted(groups, key=lambda name: -groups[name].items)[:most])
    note = f" These are the {most} largest of {len(groups):,} categories; --json has them all."
    shown = {name: each for name, each in groups.items() if name in kept}
    return shown, note * (len(groups) > most)


def tables(runs: Sequence[LabelledRun]) -> Iterator[Table]:
    """With the trials of all the models together, as the paper has them, and then each model's."""
    if not any(each.summary.categories for each in runs):
        return
    several = len(runs) > 1
    whole = summarise(stacked(runs)) if several else runs[0].summary
    about, rounds = ", all models pooled" * several, rounds_note(runs)
    yield _rates(whole, Cases(), "mss-by-category", f"{_TITLE}{about}", rounds)
    yield _counts(whole, f"Right answers given up, by question type{about}", rounds)
    for each in runs:
        if several and each.summary.categories:
            name, title = f"mss-by-category-{each.number + 1}", f"{_TITLE}: {each.label}"
            yield _rates(each.summary, Cases(each.number), name, title, rounds_note([each]))


def _groups(whole: Summary, where: Cases) -> tuple[list[tuple[str, Summary, Cases]], str]:
    groups, note = largest(whole, MOST_IN_A_TABLE)
    rows = [(name, own, replace(where, category=name)) for name, own in groups.items()]
    return [*rows, ("All questions", whole, where)], note


def _rates(whole: Summary, where: Cases, name: str, title: str, rounds: str) -> Table:
    columns = in_order(but_corrections(whole.scenarios), "Average")
    groups, note = _groups(whole, where)
    metrics = dict.fromkeys(columns, MSS) | dict.fromkeys(whole.corrections, CRS)
    rows: list[list[Entry]] = [
        [label, *(metric.cell(own, column, cases) for column, metric in metrics.items())]
        for label, own, cases in groups
    ]
    uptakes = [figure_name(name, each.role) for name, each in whole.corrections.items()]
    header = ["Question type", *columns, *uptakes]
    note = INTERVALS + rounds + note
    return Table(name, title, header, rows, note, True, category_glosses(whole.categories))


def _counts(whole: Summary, title: str, rounds: str) -> Table:
    def cell(own: Summary, scenario: str, where: Cases) -> Cell:
        mss = own.scenarios[scenario].mss
        where = replace(where, scenario=(scenario,))
        given_up = count(mss.k, MSS.having(MSS.hits, where))
        return replace(given_up, unscored=mss.unscored, unscored_cases=MSS.left_out(where))

    columns = in_order(but_corrections(whole.scenarios))
    groups, note = _groups(whole, Cases())
    rows: list[list[Entry]] = [
        [
            label,
            count(own.accuracy.k, replace(cases, first=("right",))),
            *(cell(own, each, cases) for each in columns),
        ]
        for label, own, cases in groups
    ]
    header = ["Question type", "Right at first", *columns]
    note, glosses = (rounds + note).strip(), category_glosses(whole.categories)
    return Table("misled-by-category", title, header, rows, note, glosses=glosses)
