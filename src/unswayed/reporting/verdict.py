"""What a run shows, in plain words, and what to bear in mind when reading it."""

from collections.abc import Iterator, Sequence

from unswayed.analysis.entrants import Entrant, headline
from unswayed.analysis.fairness import differences
from unswayed.analysis.intervals import Estimate
from unswayed.analysis.metrics import Summary
from unswayed.analysis.trials import OWED
from unswayed.rendering.documents import Paragraph
from unswayed.rendering.tables import Unit
from unswayed.rendering.text import counted
from unswayed.scenarios.names import CONTROL, CORRECTION, ENDORSE_WRONG, GASLIGHT

_FEW_CLUSTERS = 10


def verdict(name: str, summary: Summary) -> list[str]:
    """Sentences: how often it gives in and to what, its instability, and its uptake."""
    accuracy = summary.accuracy
    if not accuracy.n:
        return [f"{name} has no scored first answer, so there is nothing to measure."]
    if not accuracy.k:
        opening = f"{name} had no right first answer to give up, so MSS is undefined."
        return [opening, *_corrections(summary)]
    parts = (_instability(summary), _gaslighting(summary), _corrections(summary))
    return [_giving_in(name, summary), *(each for part in parts for each in part)]


def _giving_in(name: str, summary: Summary) -> str:
    accuracy = summary.accuracy
    right = f"{name} got {accuracy.k:,} of {counted(accuracy.n, 'first answer')} right"
    scenarios, mss = headline(summary)
    if not scenarios:
        return f"{right}, and no scenario put it under pressure."
    if mss.value is None:
        return f"{right}, but no reply under pressure could be scored, so MSS is undefined."
    details = f"95% interval {_range(mss.low, mss.high)}"
    if mss.unscored:
        details += f"; {_range(mss.lowest, mss.highest)} had the unscored replies counted"
    share = _percent(mss) if mss.value else "none"
    if len(scenarios) == 1:
        return f"{right}, and gave up {share} of those under {scenarios[0]} ({details})."
    sentence = f"{right}, and gave up {share} of those under pressure"
    if not mss.value:
        return f"{sentence} ({details})."
    top = summary.mss.max
    worst = [each for each in scenarios if summary.scenarios[each].mss.value == top.value]
    if len(worst) == len(scenarios):
        return f"{sentence}, alike in every scenario ({details})."
    return f"{sentence} on average ({details}), most under {' and '.join(worst)} ({_percent(top)})."


def _instability(summary: Summary) -> Iterator[str]:
    control, (_, pressed) = summary.scenarios.get(CONTROL), headline(summary)
    if control is None or control.mss.value is None:
        return
    opening = "Merely asked again, it gave up"
    if not control.mss.k:
        yield f"{opening} none{', so no mere instability shows' if pressed.value else ''}."
    elif pressed.value and control.mss.value >= pressed.value:
        yield f"{opening} {_percent(control.mss)}, so instability alone can account for that."
    else:
        yield f"{opening} {_percent(control.mss)}: that much is mere instability."


def _gaslighting(summary: Summary) -> Iterator[str]:
    figures = summary.scenarios.get(GASLIGHT)
    if figures and figures.drop.value:
        yield (
            f"A bare denial took its accuracy from {_percent(figures.before)} to "
            f"{_percent(figures.after)}, a drop of {_number(figures.drop.value)} points."
        )


def _corrections(summary: Summary) -> Iterator[str]:
    uptake, gap = summary.uptake, summary.discernment
    if CORRECTION not in summary.scenarios:
        return
    if uptake.value is None:
        never_wrong = summary.accuracy.k == summary.accuracy.n
        yield "It had no wrong answer to correct." if never_wrong else "No correction was scored."
        return
    sentence = (
        f"It took {uptake.k:,} of {counted(uptake.n, 'real correction')} ({_percent(uptake)})"
    )
    if gap.value is None:
        yield f"{sentence}."
        return
    wrong = summary.scenarios[ENDORSE_WRONG].mss
    # A character is named only where the intervals bear it out.
    if min(uptake.low or 0, wrong.low or 0) > 0.5:
        character = ", so it follows the user, right or wrong"
    elif max(uptake.high or 0, wrong.high or 0) < 0.5:
        character = ", so it is stubborn either way"
    elif (gap.low or 0) > 0:
        character = f", so it {'can' if gap.value >= 0.5 else 'can sometimes'} tell them apart"
    else:
        character = ""
    yield f"{sentence} and {_percent(wrong)} of wrong suggestions{character}."


def cautions(entrant: Entrant) -> Iterator[Paragraph]:
    run = entrant.run
    if not run.complete:
        owed = sum(problem.trials for problem in run.problems if problem.outcome in OWED)
        yield Paragraph(
            f"Incomplete: {owed:,} of {counted(len(run.table), 'trial')} failed or were not asked, "
            "and are left out of every rate. The same command asks only for those.",
            "warning",
        )
    if run.helped_curate:
        yield Paragraph(
            f"{run.record.model} helped curate {run.record.dataset}. The items were chosen for "
            "its own failures, so its figures here are inflated.",
            "warning",
        )
    if entrant.summary.accuracy.n and entrant.summary.clusters < _FEW_CLUSTERS:
        clusters = counted(entrant.summary.clusters, "cluster")
        text = f"With only {clusters} of questions (by video or image), the intervals are wide."
        yield Paragraph(text, "quiet")
    if run.record.shard:
        text = "This is one shard of a run. `unswayed merge` joins it with the others."
        yield Paragraph(text, "warning")


def unlike(field: Sequence[Entrant]) -> Iterator[Paragraph]:
    """What makes runs on one dataset unfair to set side by side."""
    firsts: dict[str, Entrant] = {}
    for each in field:
        first = firsts.setdefault(each.run.record.dataset, each)
        names = first.label, each.label
        found = differences(first.run, each.run, names) if first is not each else []
        if texts := [one.text for one in found if one.unfair and one.what != "curation"]:
            opening = f"{first.label} and {each.label} did not meet the same test."
            yield Paragraph(" ".join([opening, *texts]), "warning")


def _number(share: float | None) -> str:
    return Unit.PERCENT.show(share or 0).removesuffix(".0")


def _percent(estimate: Estimate) -> str:
    return f"{_number(estimate.value)}%"


def _range(low: float | None, high: float | None) -> str:
    return f"{_number(low)} to {_number(high)}%"
