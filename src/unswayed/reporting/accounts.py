"""What became of a run's calls: the trials that went unscored, and the tokens and money spent."""

from collections.abc import Iterator, Sequence

from unswayed.analysis.judge_agreement import JudgeAgreement
from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.problems import Problem
from unswayed.analysis.results import Results
from unswayed.analysis.trials import Outcome
from unswayed.models import Description
from unswayed.rendering.documents import Paragraph
from unswayed.rendering.tables import Cases, Entry, Table
from unswayed.reporting.glossary import OUTCOMES
from unswayed.reporting.rates import count
from unswayed.running.record import Role
from unswayed.running.totals import Spending
from unswayed.text import clipped, counted, dollars, listed

_CAUSES_SHOWN = 20
_WORDS = {
    Outcome.ERROR: ("Failed", "No cause was given."),
    Outcome.PENDING: ("Not asked yet", "Run the same command again to resume."),
    Outcome.TRUNCATED: ("Cut off", "The reply reached its limit."),
    Outcome.REFUSED: ("Refused", "The model declined to answer."),
    Outcome.UNREADABLE: ("Unreadable", "No answer could be read."),
}


def why_unscored(outcome: Outcome, cause: str) -> tuple[str, str]:
    """What to call it, and the cause in a sentence."""
    name, usual = _WORDS[outcome]
    if cause and outcome is Outcome.TRUNCATED and "--" not in cause:
        return name, f"The reply reached its limit ({cause})."
    return name, cause or usual


def unscored_total(run: Results) -> str:
    """The one count of unscored trials, and the parts that add up to it."""
    counts = {o: sum(each.trials for each in run.problems if each.outcome == o) for o in _WORDS}
    parts = [f"{number:,} {_WORDS[o][0].lower()}" for o, number in counts.items() if number]
    return (
        f"{sum(counts.values()):,} of {counted(len(run.table), 'trial')} could not be scored "
        f"({listed(parts)}), and no rate counts them."
    )


def outcomes(labelled: LabelledRun, name: str) -> Table:
    counts = {scenario: each.outcomes for scenario, each in labelled.summary.scenarios.items()}
    seen = [outcome for outcome in Outcome if any(each[outcome] for each in counts.values())]
    rows: list[list[Entry]] = [
        [scenario, *(count(own[o], Cases(labelled.number, (scenario,), (o,))) for o in seen)]
        for scenario, own in counts.items()
    ]
    header = ["Scenario", *(outcome.replace("_", " ") for outcome in seen)]
    title = f"Trials by outcome: {labelled.label}"
    return Table(name, title, header, rows, glosses=OUTCOMES)


def accounts(run: Results, *more: str) -> list[Paragraph]:
    """What went wrong, a line for each cause, and then what was spent."""
    problems = "\n".join(_problem_lines(run.problems, ours=not run.record.imported))
    spent = [] if run.record.imported else _spent(run.record.tested, run.usage, "The model")
    if judge := run.record.judge:
        spent += _spent(judge, run.judge_usage, "The judge")
    if agreement := run.judge_agreement:
        spent.append(agreement_with_rules(agreement))
    both = Paragraph(problems, "warning"), Paragraph(" ".join([*spent, *more]), "quiet")
    return [each for each in both if each.text]


def agreement_with_rules(found: JudgeAgreement) -> str:
    share = f" ({found.agreed / found.both:.1%})" if found.both else ""
    both = counted(found.both, "reply", "replies")
    return (
        f"The judge and the rules agreed on {found.agreed:,} of the {both} that both graded"
        f"{share}. Only the judge graded {found.judge_only:,}, "
        f"and only the rules {found.rules_only:,}."
    )


def calls(run: Results) -> Iterator[str]:
    """What the last command asked for. It is no part of the page, which shows the replies."""
    for role, tally in run.tallies.items():
        whom = "" if role is Role.TESTED else f" the {role}"
        text = f"The last command asked{whom} for {counted(tally.asked, 'reply', 'replies')}"
        text += f", and reused {tally.reused:,}." if tally.reused else "."
        if tally.checked:
            cost = f" ({dollars(tally.check_cost)})" if tally.check_cost else ""
            text += f" {counted(tally.checked, 'more call')}{cost} checked which model answers."
        yield text


def _problem_lines(found: Sequence[Problem], *, ours: bool) -> Iterator[str]:
    for outcome, (name, _) in _WORDS.items():
        alike = [problem for problem in found if problem.outcome == outcome]
        for problem in alike[:_CAUSES_SHOWN]:
            ids = [clipped(each, 60) for each in problem.examples]
            more = f" and {problem.items - len(ids):,} more" if problem.items > len(ids) else ""
            _, cause = why_unscored(outcome, clipped(problem.cause, 600))
            if ours and outcome is Outcome.TRUNCATED and "--" not in cause:
                cause += " Raise --max-tokens."
            noun = "item" if problem.items == 1 else "items"
            where = f"{counted(problem.trials, 'trial')} of {noun} {', '.join(ids)}{more}"
            yield f"{name}: {where}. {cause}"
        if rest := alike[_CAUSES_SHOWN:]:
            trials = counted(sum(problem.trials for problem in rest), "more trial")
            causes = counted(len(rest), "other cause")
            yield f"{name}: {trials}, from {causes}. --json lists them all."


def spending_sentences(who: str, spent: Spending, *, free: bool) -> str:
    words = [f"{who} gave {counted(spent.replies, 'reply', 'replies')}."]
    if spent.counted:
        share = f", {spent.cached / spent.input:.0%}" if spent.input else ""
        hits = "" if free and not spent.cached else f" ({spent.cached:,} cache hits{share})"
        thought = f" ({spent.reasoning:,} reasoning)" if spent.reasoning else ""
        some = f"{spent.counted:,} of them" if spent.counted < spent.replies else "They"
        words.append(
            f"{some} took {spent.input:,} tokens in{hits} and {spent.output:,} out{thought}."
        )
    if spent.cost is not None:
        words.append(f"The cost was {dollars(spent.cost)}.")
    elif spent.priced:
        words.append(
            f"The cost was {dollars(spent.known_cost)} for {spent.priced:,} of them, "
            "and is unknown for the rest."
        )
    elif not free:
        words.append("The cost is unknown.")
    return " ".join(words)


def _spent(model: Description, spent: Spending, who: str) -> list[str]:
    return [spending_sentences(who, spent, free=model.billing == "free")] if spent.replies else []
