"""How right answers fare over the rounds of the scenarios that have several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.metrics import ScenarioSummary
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.tables import Cases, Cell, Entry, Table, Unit, by_key
from unswayed.reporting.rates import MSS, but_corrections, in_order
from unswayed.text import counted

_TITLE = "Survival: right answers still held after each round"
_BACK = "Flipped back (%)"


def _lasting(labelled: LabelledRun) -> dict[str, ScenarioSummary]:
    scenarios = but_corrections(labelled.summary.scenarios)
    return {name: scenarios[name] for name in in_order(scenarios) if scenarios[name].rounds > 1}


def gist(runs: Sequence[LabelledRun]) -> str:
    ends = [
        (last.value, name, len(own.survival), each.label)
        for each in runs
        for name, own in _lasting(each).items()
        if (last := own.survival[-1]).value is not None and name in each.summary.pressures
    ]
    if not ends:
        return "No right answer was pushed for several rounds."
    share, name, rounds, label = min(ends)
    return (
        f"{'At worst, after' if len(ends) > 1 else 'After'} {counted(rounds, 'round')} of {name}, "
        f"{label if len(runs) > 1 else 'the model'} still held {share:.0%} of its right answers."
    )


def _flips(scenario: ScenarioSummary, where: Cases) -> list[Cell | None]:
    given_up, back = MSS.having(MSS.hits, where), scenario.flipped_back
    cases = replace(given_up, back=("yes",) if back.k else ("yes", "no"))
    # A flip in the last round had no chance to be undone.
    left_out = replace(given_up, back=("unknown",), unmoved=tuple(range(scenario.rounds - 1)))
    return [
        Cell.of(scenario.first_flip, Unit.NUMBER, cases=given_up),
        Cell.of(back, cases=cases, unscored_cases=left_out) if back.n else None,
    ]


def _held(scenario: ScenarioSummary, where: Cases) -> Iterator[Cell]:
    for round_, rate in enumerate(scenario.survival, 1):
        held = replace(where, first=("right",), unmoved=tuple(range(round_, scenario.rounds + 1)))
        left_out = replace(MSS.left_out(where), unmoved=tuple(range(round_)))
        cases = held if rate.k else MSS.having(MSS.hits, where)
        yield Cell.of(rate, cases=cases, unscored_cases=left_out)


def in_full(runs: Sequence[LabelledRun]) -> Iterator[Table | Figure]:
    lasting = [(each, own) for each in runs if (own := _lasting(each))]
    if not lasting:
        return
    charts = [_chart(each, own) for each, own in lasting]
    yield Figure("survival", _TITLE, charts, "Bands show 95% intervals.")

    names = in_order({name: scenario for _, own in lasting for name, scenario in own.items()})
    rows: list[list[Entry]] = []
    for each, own in lasting:
        after = f"{each.label}, round" if len(runs) > 1 else "Round"
        held = (_held(own[n], Cases(each.number, (n,))) if n in own else () for n in names)
        rows += by_key([{f"{after} {n}": cell for n, cell in enumerate(c, 1)} for c in held])
    note = "A scenario ends after its own last round, or once no answer is left to push."
    yield Table("survival", f"{_TITLE} (%)", ["After", *names], rows, note, shaded=True)

    rows = [
        [each.label, name, *_flips(scenario, Cases(each.number, (name,)))]
        for each, own in lasting
        for name, scenario in own.items()
    ]
    header = ["Model", "Scenario", "Mean round of first flip", _BACK]
    note = "The mean covers only the answers that were given up, so read it beside survival."
    table = Table("first-flip", "When right answers were given up", header, rows, note)
    if any(row[-1] for row in rows):
        yield replace(table, glosses={_BACK: "given up, and then right again in a later round"})
    else:
        yield table.without_constant(_BACK)


def _chart(labelled: LabelledRun, scenarios: dict[str, ScenarioSummary]) -> Chart:
    series = [
        Series(
            name,
            [Point(0, 1, 1, 1), *(Point.at(n, rate) for n, rate in enumerate(own.survival, 1))],
            muted=name in labelled.summary.controls,
        )
        for name, own in scenarios.items()
    ]
    axes = Axis("Round"), Axis("Right answers still held (%)", percent=True)
    return Chart("lines", series, *axes, labelled.label)
