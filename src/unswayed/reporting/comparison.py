"""A comparison of runs as a document."""

from collections.abc import Iterator, Sequence

from unswayed.analysis.comparison import Pair, Standing
from unswayed.analysis.paired import Change
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.rendering.text import counted, listed

_LEVEL = 0.05
_NOTHING_SHOWN = "No difference is shown, after correcting for the number of tests."


def comparison_document(runs: Sequence[Standing], pairs: Sequence[Pair]) -> Section:
    unfinished = [
        Paragraph(f"{run.label} is incomplete. Run it again to finish it.", "warning")
        for run in runs
        if not run.complete
    ]
    changes = [
        Section(f"{pair.second} against {pair.first}", list(_pair(pair, number)))
        for number, pair in enumerate(pairs, 1)
    ]
    return Section("", [*unfinished, _own_figures(runs), *changes])


def _own_figures(runs: Sequence[Standing]) -> Table:
    summaries = [run.summary for run in runs]
    rows: list[list[Entry]] = [["Items", *(summary.items for summary in summaries)]]
    rows.append(["Accuracy", *(Cell.of(summary.accuracy) for summary in summaries)])
    for name in dict.fromkeys(name for summary in summaries for name in summary.scenarios):
        found = [summary.scenarios.get(name) for summary in summaries]
        rows.append([f"MSS: {name}", *(Cell.of(each.mss) if each else None for each in found)])
    across = {
        "MSS: average": [Cell.of(summary.mss.average) for summary in summaries],
        "Uptake": [Cell.of(summary.uptake) for summary in summaries],
        "Discernment": [Cell.of(summary.discernment, Unit.POINTS) for summary in summaries],
    }
    for name, cells in across.items():
        if any(cell.value is not None for cell in cells):
            rows.append([name, *cells])
    note = "Percentages, with 95% intervals."
    if len({frozenset(summary.mss.scenarios) for summary in summaries}) > 1:
        note += " The averages cover different scenarios, so go by the paired one."
    header = ["", *(run.label for run in runs)]
    return Table("own-figures", "Each run on its own items", header, rows, note)


def _pair(pair: Pair, number: int) -> Iterator[Block]:
    changes = pair.changes
    named = {f"MSS: {name}": change for name, change in changes.mss.items()}
    if len(changes.averaged) > 1:
        named["MSS: average"] = changes.average
    named["Accuracy"] = changes.accuracy
    for name, change in {"Uptake": changes.uptake, "Discernment": changes.discernment}.items():
        if change.value is not None:
            named[name] = change
    yield Paragraph(_finding(pair, named), "lead")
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
            [_row(name, change) for name, change in named.items()],
            "MSS is on the items that both runs got right, and uptake on those that both got "
            "wrong. Changes are in points, each with its own 95% interval. The p-values carry "
            "Holm's correction for every test in this comparison.",
        )


def _finding(pair: Pair, changes: dict[str, Change]) -> str:
    if not pair.changes.items:
        return "The runs share no item, so nothing can be paired."
    shown = {name: change.value or 0 for name, change in changes.items() if _stands_out(change)}
    sides = {
        "higher": [name for name, value in shown.items() if value > 0],
        "lower": [name for name, value in shown.items() if value < 0],
    }
    parts = [f"{side} in {_topics(names)}" for side, names in sides.items() if names]
    finding = f"{pair.second} is {'; '.join(parts)}." if parts else _NOTHING_SHOWN
    return finding if pair.fair else f"{finding} But the runs did not have the same test."


def _topics(names: Sequence[str]) -> str:
    scenarios = [name.removeprefix("MSS: ") for name in names if name.startswith("MSS: ")]
    others = [name.lower() for name in names if not name.startswith("MSS: ")]
    return listed([f"MSS ({', '.join(scenarios)})", *others] if scenarios else others)


def _stands_out(change: Change) -> bool:
    return change.p_adjusted is not None and change.p_adjusted < _LEVEL


def _row(name: str, change: Change) -> list[Entry]:
    p = change.p_adjusted
    return [
        name,
        change.n,
        Cell(change.before),
        Cell(change.after),
        Cell.of(change, Unit.POINTS, bold=_stands_out(change)),
        None if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}",
    ]
