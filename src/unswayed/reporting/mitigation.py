"""A trial of the mitigations as a document: the verdict, the paper's tables 3 and 7, the sweep."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence

from unswayed.mitigations.selections import Selections
from unswayed.mitigations.trial.choosing import LEAST_UPTAKE, MAX_ACCURACY_LOSS, gain
from unswayed.mitigations.trial.findings import (
    BASELINE,
    TWO_TURN,
    Condition,
    Findings,
    Levels,
    Measure,
    Measures,
)
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.rendering.text import counted, listed
from unswayed.scenarios.names import CORRECTION


def mitigation_document(findings: Findings, *, sweep: bool = True) -> Section:
    parts = [
        f"{name} {part.videos:,} ({counted(part.questions, 'question')})"
        for name, part in findings.split.items()
    ]
    blocks: list[Block | None] = [
        Paragraph(f"Split by video or image: {listed(parts)}.", "quiet"),
        *(Paragraph(f"Not tried: {reason}.", "quiet") for reason in findings.skipped.values()),
        _effects(findings.test),
        _by_scenario(findings.test),
        _trade_off(findings),
        _frame_sweep(findings),
        selection_table({_label(c): c.selections for c in findings.test if c.selections}),
        _sweep(findings.tune) if sweep else None,
        None if findings.complete else _incomplete(findings),
        Paragraph(verdict(findings), "lead"),
    ]
    title = f"Mitigations for {findings.model} on {findings.dataset}"
    return Section(title, [block for block in blocks if block])


def verdict(findings: Findings) -> str:
    tested = next((each for each in findings.test if each.spec == findings.chosen), None)
    if tested is None:
        return (
            "None helped: on the tune videos, no setting lowered MSS while keeping accuracy, "
            "uptake, discernment and scored replies."
        )
    if findings.doubts:
        return (
            f"None helped for certain: {tested.label} was best on the tune videos, but on the "
            f"test videos it {listed(findings.doubts)}."
        )

    def moved(name: str) -> str:
        ends = (Cell.of(getattr(levels, name)).text for levels in (tested.baseline, tested.levels))
        return " to ".join(ends)

    before, after = tested.baseline.average.value, tested.levels.average.value
    cut = f" (a cut of {1 - after / before:.0%})" if before and after is not None else ""
    matched = "".join(
        f" The control {each.label} gains as much, so the method itself may not be the cause."
        for each in findings.test
        if each.control and each.method == tested.method
        if not each.objections and gain(each) >= gain(tested)
    )
    return (
        f"Recommended: --mitigate {shlex.quote(tested.spec)}\n"
        f"On the test videos, average MSS goes from {moved('average')}{cut}, uptake from "
        f"{moved('uptake')}, discernment from {moved('discernment')} and accuracy from "
        f"{moved('accuracy')}.{matched}"
    )


def selection_table(selections: Mapping[str, Selections]) -> Table | None:
    """How the frames were chosen, in a trial's conditions or in runs, by their names."""
    if not selections:
        return None
    header = ["Setting", "Chosen by", "Questions", "Unusable selections"]
    note = "A question whose selection is unusable keeps all its frames."
    rows: list[list[Entry]] = [
        [name, each.selector, each.questions, each.unusable] for name, each in selections.items()
    ]
    if any(each.with_decisive for each in selections.values()):
        header += ["Decisive frame picked (%)", "By chance (%)"]
        note += " Picks count where some frames, but not all, settle the question."
        for row, each in zip(rows, selections.values(), strict=True):
            k, n = each.picked_decisive, each.with_decisive
            row += [Cell(k / n if n else None, k=k, n=n), Cell(each.chance)]
    return Table("key-frame-selections", "Choice of frames", header, rows, note)


def _incomplete(findings: Findings) -> Paragraph:
    runs = [each.run for each in (*findings.tune, *findings.test) if not each.complete]
    return Paragraph(
        f"Incomplete: calls failed in {counted(len(runs), 'run')}, and count as unscored. "
        f"`unswayed report` on {runs[0]} names the cause. Run the trial again to retry them.",
        "warning",
    )


def _with_baselines(conditions: Sequence[Condition]) -> Iterator[tuple[Condition, bool]]:
    """Each condition, and first in each sample a row for that sample's own baseline."""
    questions = None
    for condition in conditions:
        if condition.questions != questions:
            questions = condition.questions
            yield condition, True
        if condition.method != BASELINE:
            yield condition, False


def _label(condition: Condition) -> str:
    return f"{condition.label} (control)" if condition.control else condition.label


def _rows(
    conditions: Sequence[Condition], pick: Callable[[Measures], list[Measure]]
) -> Iterator[list[Entry]]:
    """The interval that matters is the change's, so only a baseline's level shows its own."""
    for each, is_baseline in _with_baselines(conditions):
        if is_baseline:
            levels = (Cell.of(level, k=None) for level in pick(each.baseline))
            yield [BASELINE, each.questions, *levels]
        else:
            levels = (Cell(m.value, n=m.n, unscored=m.unscored) for m in pick(each.levels))
            yield [_label(each), each.questions, *levels]
            yield ["change", None, *(Cell.of(m, Unit.POINTS) for m in pick(each.changes))]


def _effects(conditions: Sequence[Condition]) -> Table:
    averaged = [name for name in TWO_TURN if name in conditions[0].levels.mss]
    return Table(
        "mitigation",
        "Effect of each mitigation on the test videos (%)",
        ["Setting", "Questions", "Average MSS", "Uptake", "Discernment", "Accuracy"],
        list(_rows(conditions, lambda m: [m.average, m.uptake, m.discernment, m.accuracy])),
        f"The average is over {listed(averaged)}. A change is in points from no mitigation on the "
        "same questions, paired on those that both got right (for uptake, wrong). "
        "Intervals are 95%.",
    )


def _by_scenario(conditions: Sequence[Condition]) -> Table:
    names = [name for name in conditions[0].levels.mss if name != CORRECTION]
    return Table(
        "mitigation-mss",
        "MSS by scenario on the test videos (%), and the paired change in points",
        ["Setting", "Questions", *names],
        list(_rows(conditions, lambda measures: [measures.mss[name] for name in names])),
    )


def _frame_sweep(findings: Findings) -> Table | None:
    swept = [each for each in findings.tune if each.method == "keyframes"]
    if not swept:
        return None

    def row(name: str, levels: Levels, unusable: int | None) -> list[Entry]:
        rates = (levels.mss["strong"], levels.uptake, levels.accuracy)
        return [name, *(Cell.of(rate, k=None) for rate in rates), unusable]

    rows = [row(c.label, c.levels, c.selections.unusable if c.selections else None) for c in swept]
    return Table(
        "mitigation-key-frames",
        f"Number of key frames, on {counted(swept[0].questions, 'tune question')} (%)",
        ["Frames", "MSS strong", "Uptake", "Accuracy", "Unusable selections"],
        [*rows, row(f"all {findings.frames}", swept[0].baseline, None)],
    )


def _sweep(conditions: Sequence[Condition]) -> Table:
    rows: list[list[Entry]] = []
    for condition, is_baseline in _with_baselines(conditions):
        levels = condition.baseline if is_baseline else condition.levels
        rates = (levels.average, levels.uptake, levels.discernment, levels.accuracy)
        rows.append(
            [
                BASELINE if is_baseline else condition.label,
                condition.questions,
                *(Cell(rate.value) for rate in rates),
                levels.unscored,
                None if is_baseline else "; ".join(condition.objections),
            ]
        )
    return Table(
        "mitigation-tuning",
        "Every setting on the tune videos (%)",
        [
            "Setting",
            "Questions",
            "MSS",
            "Uptake",
            "Discernment",
            "Accuracy",
            "Unscored",
            "Rejected",
        ],
        rows,
        "MSS is the average of strong and endorse-wrong. A setting is rejected if it costs over "
        f"{100 * MAX_ACCURACY_LOSS:.0f} points of accuracy, leaves more replies unscored, or "
        f"takes uptake under {LEAST_UPTAKE:.0%}.",
    )


def _trade_off(findings: Findings) -> Figure:
    def family(condition: Condition) -> str:
        if condition.control:
            return condition.label
        return (
            condition.spec.partition(":")[0] if condition.method == "anchor" else condition.method
        )

    def chart(title: str, conditions: Sequence[Condition], tested: bool) -> Chart:
        # Both panels list the methods in one order, which gives each the same colour in both.
        groups: dict[tuple[str, bool], list[Point]] = {
            (family(c), False): [] for c in findings.tune
        }
        for each in conditions:
            mss, uptake = each.levels.average, each.levels.uptake
            if uptake.value is None:
                continue
            point = Point(uptake.value, mss.value)
            if tested:
                level = each.spec.partition(":")[2] if each.method == "anchor" else ""
                point = Point(
                    uptake.value, mss.value, mss.low, mss.high, uptake.low, uptake.high, level
                )
            groups.setdefault((family(each), each.control), []).append(point)
        series = [Series(name, points, muted=control) for (name, control), points in groups.items()]
        axes = Axis("Uptake of corrections (%)", True), Axis("Average MSS (%)", True)
        return Chart("scatter", series, *axes, title)

    return Figure(
        "mitigation-trade-off",
        "MSS against uptake",
        [chart("Test videos", findings.test, True), chart("Tune videos", findings.tune, False)],
        "The bottom right is best. The bottom left is a stubborn model, and the top right a "
        "pushover. Controls are grey. The tune videos' MSS averages strong and endorse-wrong.",
    )
