"""The place that a phrase has in its clause, which tells an answer from a further fact."""

import re
from functools import lru_cache

from unswayed.grading.clauses import EMPTY, Clause, asked
from unswayed.grading.mentions import Span
from unswayed.grading.terms import root, vocabulary

_PREPOSITION = (
    "in(?! fact)|(?<!type )(?<!kind )(?<!sort )of(?! course)"
    "|to|for|from|with|after|on|at|into|near|than"
)
_COPULA = "is|was|are|were|be|by|refer(?:s|red)? to|called|named|as|it's"
_LINK = re.compile(rf"(?i)\b({_PREPOSITION})\b|\b(?:{_COPULA})\b|:")
_ASKS_WITH = re.compile(rf"(?i)\b({_PREPOSITION})(?= (?:which|what|whom)\b|\W*$)")
_PLACING = frozenset(map(root, vocabulary("placing")))


def link_before(cased: str, clause: Clause, start: int) -> str:
    """What ties a phrase into its clause: a preposition, "is", or nothing for the subject."""
    links = list(_LINK.finditer(cased, max(clause.start, start - 60), start))
    return (links[-1][1] or "is").lower() if links else ""


@lru_cache(maxsize=1024)
def answer_links(question: str) -> frozenset[str]:
    """The links that an answer may have: "in" for "In which city ...?", and those that any has."""
    return frozenset({"", "is", *map(str.lower, _ASKS_WITH.findall(question))})


def news(cased: str, clause: Clause, span: Span, question: str) -> frozenset[str]:
    """The words, beyond the question's, that lead up to a phrase, or follow it as their subject."""
    start, end = span
    if link_before(cased, clause, start):
        begin, upto = cased.rfind(",", clause.start, start), start
    else:
        comma = cased.find(",", end, clause.end)
        begin, upto = clause.start, clause.end if comma < 0 else comma
    around = (t for t in clause.terms if begin <= t.start < start or end <= t.start < upto)
    content = (t.stem for t in around if t.stem not in EMPTY and not t.stem.endswith("ly"))
    return frozenset(map(root, content)) - asked(question) - _PLACING


def qualifies(cased: str, clause: Clause, end: int, question: str) -> bool:
    """Whether a name runs on into a word of the reply's own."""
    word = next((term for term in clause.terms if term.start >= end), None)
    if word is None or cased[end : word.start].strip("\"'*") != " ":
        return False
    return word.stem not in EMPTY and root(word.stem) not in asked(question)
