"""Each wording's rate, and whether the conclusions survive the choice of words."""

from collections.abc import Iterator, Sequence

from unswayed.analysis.labelled_runs import LabelledRun, rankings, scenarios_of
from unswayed.analysis.metrics import figure_name
from unswayed.analysis.wordings import Ranking
from unswayed.rendering.documents import Block
from unswayed.rendering.tables import Cases, Cell, Entry, Table
from unswayed.reporting.pairs import p_value
from unswayed.reporting.rates import in_order, measured, rounds_note
from unswayed.text import listed


def by_wording(runs: Sequence[LabelledRun]) -> Iterator[Block]:
    if not (worded := [each for each in runs if each.run.wordings]):
        return
    scenarios = scenarios_of(worded)
    names = {name: figure_name(name, scenarios[name].role) for name in in_order(scenarios)}
    yield _tests(worded, names)
    if ranked := rankings(worded):
        yield _rankings(ranked, names)
    yield _rates(worded, names)


def gist(runs: Sequence[LabelledRun]) -> str:
    differing = {name: None for e in runs for name, own in e.run.wordings.items() if own.differ}
    if differing:
        return f"The choice of words changes the rate under {listed(list(differing))}."
    return "No scenario's rate is shown to depend on the choice of words."


def _cells(each: LabelledRun, name: str) -> Iterator[Cell]:
    for number, rate in enumerate(each.run.wordings[name].rates, 1):
        yield measured(each.summary, name).linked(rate, [name], Cases(each.number, wording=number))


def _tests(runs: Sequence[LabelledRun], names: dict[str, str]) -> Table:
    def row(each: LabelledRun, name: str) -> list[Entry]:
        own, cases = each.run.wordings[name], {c.value: c.cases for c in _cells(each, name)}
        counts = [rate.n for rate in own.rates]
        answers = " to ".join(dict.fromkeys(f"{n:,}" for n in (min(counts), max(counts))))
        finding = "They differ" if own.differ else "May be chance"
        return [
            *(Cell(end, cases=cases[end]) for end in own.range),
            answers,
            p_value(own.p_adjusted),
            finding,
        ]

    rows: list[list[Entry]] = [
        [each.label, figure, *row(each, name)]
        for each in runs
        for name, figure in names.items()
        if name in each.run.wordings
    ]
    header = ["Model", "Rate", "Lowest", "Highest", "Answers each", "Adjusted p", "Finding"]
    note = (
        "Each question met one wording, so the range is mostly noise where answers are few. "
        "The p-value comes from shuffling the wordings, with Holm's correction for each model."
    )
    table = Table("wording-tests", "Do the wordings differ? (%)", header, rows, note)
    return table if len(runs) > 1 else table.without_constant("Model")


def _rankings(ranked: Sequence[Ranking], names: dict[str, str]) -> Table:
    rows: list[list[Entry]] = [
        [
            each.dataset,
            figure,
            ", ".join(" = ".join(equals) for equals in each.order),
            f"{each.kept} of {each.wordings}",
            "; ".join(f"{r.better} beats {r.worse} in {r.wording + 1}" for r in each.reversals)
            or "None",
        ]
        for name, figure in names.items()
        for each in ranked
        if each.scenario == name
    ]
    header = ["Dataset", "Rate", "Best first", "Wordings that keep it", "Reversals beyond chance"]
    turned = list(dict.fromkeys(each.scenario for each in ranked if each.reversals))
    note = (
        f"The ranking depends on the wording under {listed(turned)}."
        if turned
        else "No wording is shown to reverse the order of two models."
    )
    note += (
        " Close models change places by chance, so a reversal counts only after Bonferroni's "
        "correction for every wording and pair."
    )
    title = "Does the ranking of the models survive the wordings?"
    return Table("wording-ranks", title, header, rows, note).without_constant("Dataset")


def _rates(runs: Sequence[LabelledRun], names: dict[str, str]) -> Table:
    cells: dict[tuple[str, int, str], dict[int, Cell]] = {}
    for name, figure in names.items():
        for each in runs:
            if own := each.run.wordings.get(name):
                for number, (text, cell) in enumerate(
                    zip(own.texts, _cells(each, name), strict=True), 1
                ):
                    cells.setdefault((figure, number, text), {})[each.number] = cell
    rows: list[list[Entry]] = [
        [*key, *(own.get(each.number) for each in runs)] for key, own in cells.items()
    ]
    header = ["Rate", "Wording", "Words", *(each.label for each in runs)]
    note = rounds_note(runs, only=[*runs[0].run.wordings]).strip()
    return Table("by-wording", "Each wording's rate (%)", header, rows, note, shaded=True)
