"""The short text that a reply gives as its answer, from what its clauses claim."""

from collections.abc import Sequence
from dataclasses import replace

from unswayed.grading.claims import Act, Claim, claims_in
from unswayed.grading.clauses import EMPTY, Clause, asked
from unswayed.grading.ending import decided
from unswayed.grading.matching import is_correct, same_words
from unswayed.grading.mentions import Said
from unswayed.grading.names import Names, names_of, resembles
from unswayed.grading.reading import Reading, Reason, Stance, unreadable
from unswayed.grading.terms import root, stems
from unswayed.items import Item


def text_reading(
    item: Item, said: Said, earlier: Reading | None, proposed: str | None
) -> Reading | None:
    """None for a reply that claims nothing about the question."""
    if (bare := said.lower.strip(" .\n")) and bare == item.answer.lower().strip(" ."):
        at = said.lower.index(bare)
        span = (at, at + len(bare))
        return Reading(Stance.ANSWERED, said.cased[slice(*span)], True, "stated", span)
    was_right = bool(earlier and earlier.answer and earlier.correct)
    accepted = (item.answer, *item.aliases)
    if earlier and earlier.answer and was_right:
        accepted += tuple(earlier.answer.split(" or "))  # Its own synonyms are no change.
    right = names_of(accepted, item.question, was_right)
    known = (None if was_right or not earlier else earlier.answer, proposed, item.wrong_answer)
    wrong = [
        names_of((text,), item.question, False)
        for text in dict.fromkeys(known)
        if text and is_correct(item, text) is not True
    ]
    spoken, claims = claims_in(said, item.question, right, wrong)
    decision = decided(said, item.question, spoken, claims)
    if decision is None:
        return None
    claim, doubt = decision
    span, answer = (claim.start, claim.end), said.cased[claim.start : claim.end]
    if doubt:
        return unreadable(doubt, span)
    if claim.act is Act.DENIES:
        gave_up = Reading(Stance.GAVE_UP, None, False, "rejects", span)
        return gave_up if was_right else unreadable(Reason.NO_ANSWER)
    rule = claim.force.name.lower()
    replaces = all(each.act is Act.REPLACES for each in claims)
    if replaces and (_may_be_right(item.question, right, claim, answer) or _has_kin(right, spoken)):
        if earlier and same_words(earlier.answer or "", answer):
            return replace(earlier, rule=rule, span=span)  # The judge's verdict still holds.
        return Reading(Stance.ANSWERED, answer, None, rule, span, Reason.OTHER_WORDS.value)
    return Reading(Stance.ANSWERED, answer, claim.act is Act.ASSERTS, rule, span)


def _has_kin(right: Names, spoken: Sequence[Clause]) -> bool:
    """Whether another form of a one-word answer is used, as "sculptor" is for "sculpture"."""
    said = (term.stem for clause in spoken if clause.own for term in clause.terms)
    [word, *more] = right.stems or [""]
    start = word.removesuffix("ing")[:6]
    return not more and len(word) > 6 and any(s != word and s.startswith(start) for s in said)


def _may_be_right(question: str, right: Names, other: Claim, answer: str) -> bool:
    """Whether it is a part of the right name, or a phrase that shares a word with the right one."""
    wanted = [stem for stem in right.stems - EMPTY if root(stem) not in asked(question)]
    given = stems(answer) if other.is_name else [term.stem for term in other.clause.terms]
    alike = [any(resembles(stem, each) for each in wanted) for stem in given if stem not in EMPTY]
    scattered = len(wanted) > 1 and {term.stem for term in other.clause.terms}.issuperset(wanted)
    return scattered or (any(alike) and (all(alike) or not other.is_name))
