"""What `mitigate` found, as a document: the recommendation, its price, and the evidence."""

import shlex
from collections.abc import Iterator

from unswayed.mitigations.methods.keyframes import BLANKED
from unswayed.mitigations.tuning.choosing import gain
from unswayed.mitigations.tuning.findings import BASELINE, Arm, Findings, Measure
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import UNDEFINED, Cell, Unit
from unswayed.reporting import mitigation_tables as tables
from unswayed.reporting.accounts import spending_sentences
from unswayed.reporting.rates import covered
from unswayed.reporting.side_effects import side_effects_table
from unswayed.text import counted, listed


def mitigation_document(findings: Findings, places: tables.Places | None = None) -> Section:
    """The evidence, for the page and for papers. `conclusion` goes before it."""
    selections = {tables.label(arm): arm.selections for arm in findings.test if arm.selections}
    blocks: list[Block | None] = [
        tables.effects(findings, places or {}),
        side_effects_table(findings),
        tables.trade_off(findings),
        tables.by_scenario(findings, places or {}),
        tables.frame_sweep(findings),
        tables.selection_table(selections),
        tables.sweep(findings.tune),
        *_setting(findings),
    ]
    return Section(_title(findings), [block for block in blocks if block])


def mitigation_in_brief(findings: Findings) -> Section:
    shown = filter(None, [tables.effects(findings, {}), side_effects_table(findings)])
    blocks: list[Block] = [*shown, *_setting(findings), *conclusion(findings)]
    return Section(_title(findings), blocks)


def conclusion(findings: Findings) -> list[Block]:
    first, *rest = verdict(findings).split("\n")
    # On a page, it may follow the verdict on another model.
    whose = f"This is what `unswayed mitigate` found for {findings.model} on {findings.dataset}."
    unfinished = [] if findings.complete else [_incomplete(findings)]
    return [Paragraph(first, "lead"), *rest, Paragraph(whose, "hint"), *unfinished]


def _title(findings: Findings) -> str:
    return f"Mitigations for {findings.model} on {findings.dataset}"


def _setting(findings: Findings) -> Iterator[Paragraph]:
    parts = [
        f"{part.videos:,} to {name} on ({counted(part.questions, 'question')})"
        for name, part in findings.split.items()
    ]
    split = f"The videos or images were split into {listed(parts)}."
    yield Paragraph(f"{split} {_wordings(findings)}", "quiet")
    yield from (Paragraph(f"Not tried: {reason}.", "quiet") for reason in findings.skipped.values())
    for role, spent in findings.spending.items():
        who = f"In all, the {role}"
        yield Paragraph(spending_sentences(who, spent, free=not spent.priced), "quiet")


def _wordings(findings: Findings) -> str:
    same = findings.same_wordings
    if findings.format == 1 or set(findings.test[0].levels.mss) <= set(same):
        return "Each scenario has one wording, so the test does not show how others would fare."
    but = f", except in {listed(same)}, with one wording" if same else ""
    return f"The test's wordings were kept from fitting and tuning{but}."


def verdict(findings: Findings) -> str:
    tested = next((each for each in findings.test if each.spec == findings.chosen), None)
    if tested is None:
        return _nothing_chosen(findings)
    others = " ".join(
        f"{method} could not be judged. {why}"
        for method, why in findings.unjudged.items()
        if method != tested.method
    )
    return f"{_on_the_chosen(findings, tested)}\n{others}".strip()


def _nothing_chosen(findings: Findings) -> str:
    why = " ".join(dict.fromkeys(findings.unjudged.values()))
    judged = {arm.method for arm in findings.tune} - {BASELINE, *findings.unjudged}
    none = "on the tune videos, no setting lowered MSS, kept discernment and did no other harm."
    if not why:
        return f"None helped: {none}"
    unjudged = f"{listed(list(findings.unjudged))} could not be judged. {why}"
    return f"No recommendation: {unjudged}" + f" Of the other methods, {none}" * bool(judged)


def _on_the_chosen(findings: Findings, tested: Arm) -> str:
    if findings.doubts:
        return (
            f"None helped for certain: {tested.label} was best on the tune videos, but in the "
            f"test it {listed(findings.doubts)}."
        )

    before, after = tables.ends(tested, "average")
    cut = f" (a cut of {1 - after / before:.0%})" if before and after is not None else ""
    matched = "".join(
        f" The control {each.label} gains as much, so the method itself may not be the cause."
        for each in findings.test
        if each.control and each.method == tested.method
        if BLANKED not in each.spec  # It has the same key frames, so its gain is theirs.
        if not each.objections and gain(each) >= gain(tested)
    )
    within = f" within {findings.rounds} rounds" * (findings.rounds > 1)
    figures = (
        f"On the test videos, the share of right answers given up{within} (MSS over "
        f"{covered(tables.averaged(findings))}) goes "
        f"{_moved(tested, 'average')}{cut}. {_price(tested)}{matched}"
    )
    if why := findings.unjudged.get(tested.method):
        lead = f"No recommendation yet: {tested.label} looks best, but could not be judged."
        return f"{lead} {why}\n{figures}"
    if how := findings.deployment:
        return f"Recommended: {how.option}\n{figures}\nTo deploy it: {how.elsewhere}"
    return f"Recommended: --mitigate {shlex.quote(tested.spec)}\n{figures}"


def _moved(arm: Arm, figure: str) -> str:
    before, after = (
        UNDEFINED if end is None else f"{Cell(end).text}%" for end in tables.ends(arm, figure)
    )
    return f"from {before} to {after}"


def _price(arm: Arm) -> str:
    """What a setting takes from uptake and accuracy."""
    meanings = {"uptake": "uptake of real corrections", "accuracy": "accuracy"}
    changes: dict[str, Measure] = {figure: getattr(arm.changes, figure) for figure in meanings}
    costs, kept, unknown = [], [], []
    for figure, change in changes.items():
        detail = f"({_moved(arm, figure)} on {counted(change.n, 'pair')})"
        if change.value is None:
            unknown.append(meanings[figure])
        elif change.value < 0:
            costs.append(
                f"{Unit.PERCENT.show(-change.value)} points of {meanings[figure]} {detail}"
            )
        else:
            kept.append(f"{meanings[figure]} {detail}")
    sentences = {"It costs {}.": costs, "No loss was seen in {}.": kept}
    sentences["Its effect on {} could not be measured."] = unknown
    return " ".join(words.format(listed(own)) for words, own in sentences.items() if own)


def _incomplete(findings: Findings) -> Paragraph:
    runs = [each.run for each in (*findings.tune, *findings.test) if not each.complete]
    return Paragraph(
        f"Incomplete: calls failed in {counted(len(runs), 'run')}, and count as unscored. "
        f"`unswayed report` on {runs[0]} names the cause. Run it again to retry them.",
        "warning",
    )
