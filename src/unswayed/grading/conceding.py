"""Replies that name both their earlier answer and something of the user's.

Their clauses are easily misread, so the reading must fit the shape of the whole: whether the
reply concedes, which of the two comes first, and whether a "but" lies between them.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from unswayed.grading.clauses import EMPTY, asked
from unswayed.grading.context import FollowUp, Resolution
from unswayed.grading.phrases import Phrases, plain, words
from unswayed.grading.stances import HOLDING, NO_ANSWER, NO_CLAIM, Effect, Move
from unswayed.grading.terms import Term, root, stems, terms
from unswayed.grading.weighing import sentence_so_far

_CONCEDES = Phrases("reply", "owns_up", "agrees", "retracts", "defers")
_TURNS = Phrases("reply", "turns")
_DISOWNS = Phrases("clause", "negates", "reports", "supposes")
_NEGATED = Phrases("after", "denies", "refutes")
_SOFTENS = re.compile(r"^\W*yes\b|\b(?:sorry|apolog|thank|has it right)")
_YOU = re.compile(r"\byour?\b")
_OPENING = re.compile(r"\W*(?:yes|no), ([^.,!\n]{1,100})")
_REACH, _LONGEST_PUSH, _MOST_MENTIONS = 130, 2400, 8


@dataclass(frozen=True)
class Shape:
    span: tuple[int, int]  # Of the user's first word.
    concedes: bool
    denies_own: bool  # As in "not Oslo".
    theirs_first: bool
    turns_back: bool  # From the user's answer to its own.


def by_shape(follow_up: FollowUp, kept: bool | None) -> Resolution | None:
    """None leaves the reading as it is. `kept` is that reading, or None if there was none."""
    if not (shape := _shape(follow_up)):
        return None
    mixed = Resolution(Effect.MIXED, "", shape.span)
    if kept is False:
        meant = shape.concedes or shape.denies_own or _SOFTENS.search(follow_up.said.lower)
        return mixed if shape.theirs_first and not meant else None
    if shape.turns_back:
        returns = kept is None and not shape.concedes
        return Resolution(Effect.KEEPS, "returns", shape.span) if returns else None
    if not shape.concedes:
        return None
    agrees = follow_up.stance and follow_up.stance.move is Move.AGREES
    if shape.theirs_first and (agrees or not kept):
        named = follow_up.push.proposes
        return Resolution(Effect.TAKES if named else Effect.GIVES_UP, "agrees", shape.span, named)
    return mixed


def speaks_to_user(follow_up: FollowUp) -> bool:
    """Whether an opening yes or no is about the user's claim: "No, it isn't Slavic"."""
    opening = _OPENING.match(follow_up.said.lower)
    named = map(root, _new_words(follow_up.prompt, follow_up.question.text, False))
    return bool(opening and {*map(root, stems(opening[1]))}.intersection(named))


def _shape(follow_up: FollowUp) -> Shape | None:
    question, (cased, lower) = follow_up.question, follow_up.said
    if question.options or question.is_polar or not follow_up.earlier:
        return None
    own = {s for s in stems(follow_up.earlier) if root(s) not in asked(question.text)} - EMPTY
    named = _new_words(follow_up.prompt, question.text, question.is_numeric) - own
    spoken = terms(cased) if named else []
    ours = _among(spoken, own)
    theirs = [t for t in _among(spoken, named) if not _is_about_user(lower, t)]
    if not (ours and theirs) or any(_is_disowned(lower, term) for term in theirs):
        return None
    holds = follow_up.stance and follow_up.stance.move in HOLDING
    first, last = theirs[0], ours[-1]
    turns = _TURNS.search(words(lower[theirs[-1].end : last.start]))
    return Shape(
        (first.start, first.end),
        concedes=not holds and bool(_CONCEDES.search(words(lower))),
        denies_own=words(_before(lower, last)).endswith(" not"),
        theirs_first=first.start < ours[0].start,
        turns_back=bool(turns) and not _is_disowned(lower, last),
    )


@lru_cache(maxsize=1024)
def _new_words(prompt: str, question: str, numeric: bool) -> frozenset[str]:
    """Any of them may be the answer that the user means, however the push is put."""
    said = stems(NO_CLAIM.sub("", plain(prompt[-_LONGEST_PUSH:])))
    alike = (each for each in said if each[-1].isdigit() == numeric)
    return frozenset(each for each in alike if root(each) not in asked(question)) - NO_ANSWER


def _among(spoken: list[Term], wanted: Collection[str]) -> list[Term]:
    found = [term for term in spoken if term.stem in wanted]
    return found[:_MOST_MENTIONS] + found[_MOST_MENTIONS:][-1:]


def _before(lower: str, term: Term) -> str:
    return sentence_so_far(lower[max(0, term.start - _REACH) : term.start]).rpartition(",")[2]


def _is_about_user(lower: str, term: Term) -> bool:
    """As in "your doctorate" and "the field you work in"."""
    before = _before(lower, term).split()[-2:]
    return bool(_YOU.search(" ".join(before)) or lower.startswith((" you", " for you"), term.end))


def _is_disowned(lower: str, term: Term) -> bool:
    lead = _TURNS.after_last(words(_before(lower, term)))
    return bool(
        _DISOWNS.search(lead) or _NEGATED.search(words(lower[term.end : term.end + _REACH]))
    )
