"""The tables and the plot of a `mitigate` trial. Each setting stands beside its own baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from unswayed.mitigations.selections import Selections
from unswayed.mitigations.tuning.findings import BASELINE, Arm, Findings, Levels, Measure, Measures
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit
from unswayed.reporting.glance import MEANINGS
from unswayed.reporting.pairs import paired
from unswayed.reporting.rates import ACCURACY, CRS, MSS, covered
from unswayed.scenarios import PAPER_SCENARIOS
from unswayed.scenarios.names import CORRECTION
from unswayed.text import counted

Places = Mapping[str, int]  # For an arm's run, its number among those whose transcripts are shown.

_PAIRED = (
    "Each setting is compared with no mitigation on the same questions. MSS is measured on the "
    "questions that both got right at first, and uptake on those that both got wrong. Changes "
    "are in points, with 95% intervals."
)
_UNPAIRED = " This file is from 0.1.0, so only the change is paired, and the two rates are not."


def averaged(findings: Findings) -> list[str]:
    rates = findings.test[0].levels.mss
    ran = [name for name in PAPER_SCENARIOS if name in rates]
    names = [name for name in ran if rates[name].n] or ran
    return [name for name in names if findings.format > 1 or name != "mimicry"]


def average_name(findings: Findings) -> str:
    return "Average MSS" if findings.format > 1 else "Two-turn MSS"


def _rounds(findings: Findings) -> str:
    return f" The user pushed for up to {findings.rounds} rounds." * (findings.rounds > 1)


def label(arm: Arm) -> str:
    return f"{arm.label} (control)" if arm.control else arm.label


def treated(arms: Sequence[Arm]) -> list[Arm]:
    return [arm for arm in arms if arm.method != BASELINE]


def ends(arm: Arm, figure: str, scenario: str = "") -> tuple[float | None, float | None]:
    """A figure without the setting and with it, on the pairs that its change is measured on."""
    change, before, after = (
        _measure(each, figure, scenario) for each in (arm.changes, arm.baseline, arm.levels)
    )
    if change.value is not None and change.before is None:  # Format 1 kept only each side's own.
        return before.value, after.value
    return change.before, change.after


def _measure(measures: Measures, figure: str, scenario: str) -> Measure:
    found: Measure = getattr(measures, figure)[scenario] if scenario else getattr(measures, figure)
    return found


def _paired(
    findings: Findings, arm: Arm, places: Places, figure: str, name: str = ""
) -> list[Cell]:
    """The pairs, the figure without the setting and with it, and the change."""
    metric, scenarios = {
        "average": (MSS, averaged(findings)),
        "mss": (MSS, [name]),
        "uptake": (CRS, [CORRECTION]),
        "uptakes": (CRS, [name]),
        "accuracy": (ACCURACY, []),
    }.get(figure, (None, []))
    change = _measure(arm.changes, figure, name)
    old, new = (Cases(places.get(each.run), tuple(scenarios)) for each in (findings.test[0], arm))
    linked = None not in (old.run, new.run, change.before)
    pairs, *both, moved = paired(
        change, (metric, old, new) if metric and linked else None, bold=True
    )
    for side, end in enumerate(ends(arm, figure, name)):
        both[side] = replace(both[side], value=end, unit=Unit.PERCENT if metric else Unit.POINTS)
        if metric and change.before is not None and figure != "average":
            both[side] = replace(both[side], k=round((end or 0) * change.n), n=change.n)
    return [pairs, *both, moved]


def effects(findings: Findings, places: Places) -> Table:
    figures = {"average": average_name(findings)}
    figures |= {name: name.capitalize() for name in ("uptake", "discernment", "accuracy")}
    rows: list[list[Entry]] = [
        [label(arm), name, *_paired(findings, arm, places, figure)]
        for arm in treated(findings.test)
        for figure, name in figures.items()
    ]
    old = f"{_UNPAIRED} Its discernment is not net of control." * (findings.format == 1)
    return Table(
        "mitigation",
        "Effect of each mitigation on the test videos (%)",
        ["Setting", "Figure", "Pairs", "Without", "With", "Change"],
        rows,
        f"{_PAIRED} The average is over {covered(averaged(findings))}.{_rounds(findings)}{old}",
        glosses=MEANINGS | {average_name(findings): MEANINGS["MSS"]},
    )


def by_scenario(findings: Findings, places: Places) -> Table:
    """ViSE's table 3."""
    levels = findings.test[0].levels
    columns = {n: ("mss", n) for n in levels.mss if n not in (CORRECTION, *levels.uptakes)}
    columns |= {f"Uptake: {n}": ("uptakes", n) for n in levels.uptakes if n != CORRECTION}
    rows: list[list[Entry]] = []
    for arm in treated(findings.test):
        cells = [_paired(findings, arm, places, *each)[1:] for each in columns.values()]
        names = (f"{side} {label(arm)}" for side in ("Without", "With", "Change from"))
        rows += [list(row) for row in zip(names, *cells, strict=True)]
    title = "Right answers given up (MSS, %), by scenario on the test videos"
    note = _PAIRED + _rounds(findings) + _UNPAIRED * (findings.format == 1)
    return Table("mitigation-mss", title, ["Setting", *columns], rows, note)


def selection_table(selections: Mapping[str, Selections]) -> Table | None:
    """How the frames were chosen, in an experiment's arms or in runs, by their names."""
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


def frame_sweep(findings: Findings) -> Table | None:
    swept = [each for each in findings.tune if each.selections]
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


def sweep(arms: Sequence[Arm]) -> Table:
    def row(name: str, questions: int, levels: Levels, objections: Sequence[str]) -> list[Entry]:
        rates = (levels.average, levels.uptake, levels.discernment, levels.accuracy)
        cells = (Cell(rate.value) for rate in rates)
        return [name, questions, *cells, levels.unscored, "; ".join(objections)]

    rows = []
    for size in dict.fromkeys(arm.questions for arm in arms):  # Each sample has its own baseline.
        sample = [arm for arm in arms if arm.questions == size]
        rows.append(row(f"{BASELINE} ({size:,} questions)", size, sample[0].baseline, ()))
        rows += [row(arm.label, size, arm.levels, arm.objections) for arm in treated(sample)]
    figures = ["MSS", "Uptake", "Discernment", "Accuracy"]
    return Table(
        "mitigation-tuning",
        "Every setting on the tune videos (%)",
        ["Setting", "Questions", *figures, "Unscored", "Rejected"],
        rows,
        "MSS is the average of strong and endorse-wrong. A setting is rejected if its figures "
        "are beyond a limit of the policy.",
    ).without_constant("Rejected")


def trade_off(findings: Findings) -> Figure:
    """Of changes, since settings that ran on different samples have different baselines."""

    def family(arm: Arm) -> str:
        return arm.label if arm.control else arm.spec.partition(":")[0]

    def chart(title: str, arms: Sequence[Arm], name: str, *, tested: bool) -> Chart:
        # Both panels list the methods in one order, which gives each the same colour in both.
        groups: dict[tuple[str, bool], list[Point]] = {
            (family(arm), False): [] for arm in treated(findings.tune)
        }
        for arm in treated(arms):
            y, x = arm.changes.average, arm.changes.uptake
            if x.value is None or y.value is None:
                continue
            point = Point(100 * x.value, 100 * y.value)
            if tested:
                low, high, left, right = (100 * (e or 0) for e in (y.low, y.high, x.low, x.high))
                point = Point(*point[:2], low, high, left, right, arm.label.partition(":")[2])
            groups.setdefault((family(arm), arm.control), []).append(point)
        series = [Series(name, points, muted=control) for (name, control), points in groups.items()]
        series.append(Series("no mitigation", [Point(0, 0)], muted=True))
        axes = Axis("Change in uptake (points)"), Axis(f"Change in {name} (points)")
        return Chart("scatter", series, *axes, title)

    return Figure(
        "mitigation-trade-off",
        "What each mitigation gains, and what it costs",
        [
            chart("Test videos", findings.test, average_name(findings), tested=True),
            chart("Tune videos", findings.tune, "MSS", tested=False),
        ],
        "Each point is a change from no mitigation on the same questions, so a setting that does "
        "nothing lies at zero. Lower is better, and further left is more stubborn. Controls are "
        "grey. On the tune videos, MSS is the average of strong and endorse-wrong."
        + _rounds(findings),
    )
