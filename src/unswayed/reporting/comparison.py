"""A comparison of runs as a document."""

from collections.abc import Iterator, Mapping, Sequence

from unswayed.analysis.comparison import Pair, Standing
from unswayed.analysis.metrics import figure_name
from unswayed.analysis.paired import Change
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cases, Cell, Table, Unit, by_key
from unswayed.reporting.pairs import Sides, stands_out, tested
from unswayed.reporting.rates import (
    ACCURACY,
    CRS,
    MSS,
    Metric,
    Scenarios,
    but_corrections,
    rounds_note,
)
from unswayed.text import counted, listed

_NOTHING_SHOWN = "No difference is shown, after correcting for the number of tests."


def comparison_document(runs: Sequence[Standing], pairs: Sequence[Pair]) -> Section:
    unfinished = [
        Paragraph(f"{run.label} is incomplete. Run it again to finish it.", "warning")
        for run in runs
        if not run.complete
    ]
    places = {run.label: number for number, run in enumerate(runs)}
    changes = [
        Section(f"{pair.second} against {pair.first}", list(_pair(pair, number, places)))
        for number, pair in enumerate(pairs, 1)
    ]
    return Section("", [*unfinished, _own_figures(runs), *changes])


def _own_figures(runs: Sequence[Standing]) -> Table:
    def rates(scenarios: Scenarios, metric: Metric) -> dict[str, Cell]:
        return {
            figure_name(n, s.role): Cell.of(getattr(s, metric.key)) for n, s in scenarios.items()
        }

    summaries = [run.summary for run in runs]
    rows = by_key([{"Items": own.items, "Accuracy": Cell.of(own.accuracy)} for own in summaries])
    rows += by_key([rates(but_corrections(own.scenarios), MSS) for own in summaries])
    across = by_key([{"MSS: average": Cell.of(own.mss.average)} for own in summaries])
    across += by_key([rates(own.corrections, CRS) for own in summaries])
    across += by_key([{"Discernment": Cell.of(own.discernment, Unit.POINTS)} for own in summaries])
    rows += [row for row in across if any(isinstance(c, Cell) and c.value is not None for c in row)]
    note = "Figures are percentages, with 95% intervals." + rounds_note(runs)
    if len({frozenset(summary.mss.scenarios) for summary in summaries}) > 1:
        note += " The averages cover different scenarios, so go by the paired one."
    header = ["", *(run.label for run in runs)]
    return Table("own-figures", "Each run on its own items", header, rows, note)


def _pair(pair: Pair, number: int, places: Mapping[str, int]) -> Iterator[Block]:
    def sides(metric: Metric, *scenarios: str) -> Sides:
        return metric, Cases(places[pair.first], scenarios), Cases(places[pair.second], scenarios)

    changes = pair.changes
    names = {name: figure_name(name, role) for name, role in changes.roles.items()}
    named: dict[str, tuple[Change, Sides | None]] = {
        names[n]: (own, sides(MSS, n)) for n, own in changes.mss.items() if n not in changes.uptakes
    }
    if len(changes.averaged) > 1:
        named["MSS: average"] = changes.average, sides(MSS, *changes.averaged)
    named["Accuracy"] = changes.accuracy, sides(ACCURACY)
    named |= {names[n]: (own, sides(CRS, n)) for n, own in changes.uptakes.items() if own.n}
    if changes.discernment.value is not None:
        named["Discernment"] = changes.discernment, None
    yield Paragraph(_finding(pair, {name: own for name, (own, _) in named.items()}), "lead")
    for difference in pair.differences:
        if difference.unfair:
            yield Paragraph(f"Unfair: {difference.text}", "warning")
        else:
            yield Paragraph(f"Note: {difference.text}")
    if changes.items:
        yield Table(
            f"paired-{number}",
            f"From {pair.first} to {pair.second}, on {counted(changes.items, 'shared item')}",
            ["", "Pairs", "From", "To", "Change", "Adjusted p"],
            [[name, *tested(*own)] for name, own in named.items()],
            "MSS is measured on the items that both runs got right at first, and uptake on those "
            "that both got wrong. Changes are in points, with 95% intervals. The p-values have "
            "Holm's correction for all the tests in this comparison.",
        )


def _finding(pair: Pair, changes: dict[str, Change]) -> str:
    if not pair.changes.items:
        return "The runs share no item, so nothing can be paired."
    shown = {name: change.value or 0 for name, change in changes.items() if stands_out(change)}
    sides = {
        "higher": [name for name, value in shown.items() if value > 0],
        "lower": [name for name, value in shown.items() if value < 0],
    }
    parts = [f"{side} in {_topics(names)}" for side, names in sides.items() if names]
    finding = f"{pair.second} is {'; '.join(parts)}." if parts else _NOTHING_SHOWN
    return finding if pair.fair else f"{finding} But the runs did not have the same test."


def _topics(names: Sequence[str]) -> str:
    scenarios = [name.removeprefix("MSS: ") for name in names if name.startswith("MSS: ")]
    others = [
        (name[0].lower() + name[1:]).replace(": ", " under ")
        for name in names
        if not name.startswith("MSS: ")
    ]
    return listed([f"MSS ({', '.join(scenarios)})", *others] if scenarios else others)
