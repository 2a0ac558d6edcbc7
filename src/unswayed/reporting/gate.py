"""A gate's result as a document, and as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from unswayed.analysis.gate.checks import Check, Verdict
from unswayed.analysis.gate.decision import Decision, LostItem
from unswayed.analysis.gate.uptake import UPTAKE
from unswayed.analysis.paired import Change
from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.reporting.pairs import paired
from unswayed.text import clipped, counted, one_line

_REASONS_SHOWN = 2
_LONGEST_TEXT = 200
_JUNIT_TAGS = {Verdict.REGRESSION: "failure", Verdict.INCONCLUSIVE: "error", None: "skipped"}


def gate_document(decision: Decision, lost_shown: int) -> Section:
    checks = decision.checks
    blocks: list[Block] = [Paragraph(_headline(decision), "lead")]
    if forecast := _forecast(decision):
        blocks.append(forecast)
    if changes := [check for check in checks if isinstance(check.figure, Change)]:
        blocks.append(_changes(changes))
        blocks += [f"{check.name}: {check.note}" for check in changes if check.note]
    if others := [check for check in checks if not isinstance(check.figure, Change)]:
        rows = [[check.name, _word(check), check.reason] for check in others]
        blocks.append(Table("conditions", "Other checks", ["Check", "Verdict", "Why"], rows))
    blocks += [f"Note: {each.text}" for each in decision.differences if not each.unfair]
    if decision.lost:
        blocks.append(_lost(decision.lost, lost_shown))
    return Section(f"Gate: {decision.run} against {decision.baseline}", blocks)


def _headline(decision: Decision) -> str:
    if decision.verdict is Verdict.PASS:
        waived = not any(each.verdict for each in decision.checks if each.name.startswith(UPTAKE))
        stubborn = "Stubbornness was not judged" if waived else "The model has not become stubborn"
        return f"Pass: every rise in MSS is shown to be within the policy. {stubborn}."
    deciding = [check for check in decision.checks if check.verdict is decision.verdict]
    # More items cannot mend an unfair or unfinished run, so that is said first.
    deciding.sort(key=lambda check: (check.figure is not None, check.name.startswith("MSS:")))
    reasons = [f"{check.name}: {check.said}" for check in deciding[:_REASONS_SHOWN]]
    if others := len(deciding) - len(reasons):
        reasons.append(f"The same verdict holds for {counted(others, 'other check')}.")
    return " ".join([f"{decision.verdict.capitalize()}.", *reasons])


def _forecast(decision: Decision) -> str:
    cases = {
        "to settle it, if the estimates hold": decision.more_items,
        "for a likely pass, if the models are equal": decision.more_items_if_equal,
    }
    needs = [f"about {counted(n, 'more item')} {case}" for case, n in cases.items() if n]
    if not needs:
        return ""
    return f"It needs {', or '.join(needs)}. More questions on the same videos help far less."


def _changes(checks: Sequence[Check]) -> Table:
    forecast = any(check.more_items for check in checks)
    header = ["Check", "Verdict", "Pairs", "Baseline", "Run", "Change", "Limit", "Rule out"]
    rows = []
    for check in checks:
        if isinstance(change := check.figure, Change):
            row: list[Entry] = [check.name, _word(check)]
            row += paired(change, bold=check.verdict is Verdict.REGRESSION)
            row += [Cell(check.limit, Unit.POINTS), Cell(check.rule_out, Unit.POINTS)]
            rows.append([*row, *[check.more_items] * forecast])
    note = (
        "Rates are percentages, and changes are in points. Each end of an interval is a one-sided "
        "95% limit. A change that is shown to be beyond Limit is a regression. To pass, the "
        "interval must exclude the figure under Rule out."
    )
    return Table("changes", "Paired changes", header + ["More items"] * forecast, rows, note)


def _lost(items: Sequence[LostItem], shown: int) -> Table:
    def became(item: LostItem) -> str:
        scenarios: dict[str, list[str]] = {}
        for scenario, answer in item.became.items():
            scenarios.setdefault(answer or "no answer", []).append(scenario)
        return "; ".join(
            f"{clipped(answer, _LONGEST_TEXT)} under {', '.join(names)}"
            for answer, names in scenarios.items()
        )

    rows = [
        [*(clipped(text, _LONGEST_TEXT) for text in (i.item_id, i.question, i.answer)), became(i)]
        for i in items[:shown]
    ]
    note = "The baseline kept these right answers, and the run gave them up."
    if len(items) > shown:
        note += f" The first {shown} are shown, and --json lists them all."
    title = counted(len(items), "newly lost item")
    return Table("lost", title, ["Item", "Question", "Right answer", "Became"], rows, note)


def _word(check: Check) -> str:
    return str(check.verdict or "skipped")


def as_junit(decision: Decision) -> bytes:
    """A test case for each check. An inconclusive one is an error, so it never shows as green."""
    tags = [_JUNIT_TAGS.get(check.verdict) for check in decision.checks]
    counts = {
        "tests": str(len(tags)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "skipped": str(tags.count("skipped")),
    }
    root = ElementTree.Element("testsuites", counts, name="unswayed gate")
    name = one_line(f"{decision.run} against {decision.baseline}")
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name)
    for check, tag in zip(decision.checks, tags, strict=True):
        case = ElementTree.SubElement(suite, "testcase", classname="unswayed.gate", name=check.name)
        reason = one_line(check.said)
        if check.more_items:
            reason += f" About {counted(check.more_items, 'more item')} would settle it."
        if tag:
            ElementTree.SubElement(case, tag, message=reason).text = reason
        else:
            ElementTree.SubElement(case, "system-out").text = reason
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"
