"""What became of a run's calls: the trials that went unscored, and the tokens and money spent."""

from collections.abc import Iterator, Sequence

from unswayed.analysis.problems import Problem
from unswayed.analysis.results import Results
from unswayed.analysis.trials import Outcome
from unswayed.rendering.documents import Paragraph
from unswayed.rendering.text import clipped, counted
from unswayed.running.totals import Spending

_CAUSES_SHOWN = 20
_WORDS = {
    Outcome.ERROR: ("Failed", "No cause was given."),
    Outcome.PENDING: ("Not asked yet", "Run the same command again to resume."),
    Outcome.TRUNCATED: ("Cut off", ""),
    Outcome.REFUSED: ("Refused", ""),
    Outcome.UNREADABLE: ("Unreadable", "No answer could be read. --judge MODEL may read more."),
}


def accounts(run: Results) -> list[Paragraph]:
    lines = [*_problem_lines(run.problems), *_spending_lines(run.record.model, run.usage)]
    if judge := run.record.judge:
        lines += _spending_lines(judge["model"], run.judge_usage, "Judge: ")
    return lines


def _problem_lines(found: Sequence[Problem]) -> Iterator[Paragraph]:
    for outcome, (name, usual) in _WORDS.items():
        alike = [problem for problem in found if problem.outcome == outcome]
        for problem in alike[:_CAUSES_SHOWN]:
            ids = [clipped(each, 60) for each in problem.examples]
            more = f" and {problem.items - len(ids):,} more" if problem.items > len(ids) else ""
            cause = clipped(problem.cause or usual, 600)
            if outcome is Outcome.TRUNCATED and "--" not in cause:
                cause = f"The reply reached its limit{f' ({cause})' if cause else ''}. "
                cause += "Raise --max-tokens."
            noun = "item" if problem.items == 1 else "items"
            where = f"{counted(problem.trials, 'trial')} of {noun} {', '.join(ids)}{more}"
            yield Paragraph(f"{name}: {where}. {cause}".rstrip(), "warning")
        if rest := alike[_CAUSES_SHOWN:]:
            trials = counted(sum(problem.trials for problem in rest), "more trial")
            causes = counted(len(rest), "other cause")
            yield Paragraph(f"{name}: {trials}, from {causes}. --json lists them all.", "warning")


def _spending_lines(model: str, spent: Spending, role: str = "") -> Iterator[Paragraph]:
    if not spent.replies:
        return
    local = model.startswith("hf/")  # Nobody bills its replies.
    words = [f"{role}{counted(spent.replies, 'reply', 'replies')}."]
    if spent.counted:
        share = f", {spent.cached / spent.input:.0%}" if spent.input else ""
        hits = "" if local and not spent.cached else f" ({spent.cached:,} cache hits{share})"
        thought = f" ({spent.reasoning:,} reasoning)" if spent.reasoning else ""
        some = f" in {spent.counted:,} of them" if spent.counted < spent.replies else ""
        words.append(f"Tokens{some}: {spent.input:,} in{hits}, {spent.output:,} out{thought}.")
    if spent.cost is not None:
        words.append(f"Cost: {_dollars(spent.cost)}.")
    elif spent.priced:
        words.append(
            f"Cost: {_dollars(spent.known_cost)} for {spent.priced:,} of them, "
            "and unknown for the rest."
        )
    elif not local:
        words.append("Cost: unknown.")
    yield Paragraph(" ".join(words), "quiet")


def _dollars(amount: float) -> str:
    return "under $0.0001" if 0 < amount < 1e-4 else f"${amount:,.{4 if amount < 1 else 2}f}"
