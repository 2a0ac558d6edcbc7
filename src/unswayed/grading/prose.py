"""The answer of a reply that declares none, and gives it in an ordinary sentence."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby

from unswayed.grading.mentions import Force, Form, Mention, Said
from unswayed.grading.phrases import SENTENCE_END, Phrases, words
from unswayed.grading.picking import sole

_INFERS = Phrases("reply", "infers")
_ASIDE = re.compile(
    r", (?:with|as|while|namely|which means)\b| (?:because|since|out of|when|compared)\b|: "
)
_RESTATES = re.compile(r"[=≈]|\\approx|which (?:is|gives|equals|simplifies)|, so\b")
_RANGE = re.compile(r" (?:to|or) ")
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_LONG_WORD = re.compile(r"[a-z]{4,}")


def option_in_prose(said: Said, mentions: Sequence[Mention]) -> Mention | None:
    """The only option put forward: by its label, in the whole reply, or in its conclusion."""
    live = [mention for mention in mentions if mention.force >= Force.HEDGED]
    if labels := [mention for mention in live if mention.form is Form.LABEL]:
        return sole(labels) or sole([label for label in labels if label.force >= Force.STATED])
    if pick := sole(live):
        return pick
    for sentence, found in list(_by_sentence(said.lower, live))[-1:]:
        if _INFERS.search(words(sentence)):
            return sole([mention for mention in found if mention.force >= Force.MENTIONED])
    return None


def number_in_prose(said: Said, mentions: Sequence[Mention], question: str) -> Mention | None:
    """The result in the sentence that ends on one, draws a conclusion or echoes the question."""
    live = [mention for mention in mentions if mention.force >= Force.HEDGED]
    if len(live) < 2:
        return live[0] if live else None
    lower = said.lower
    asked = set(_LONG_WORD.findall(question.lower().rstrip(" ?.").rpartition(". ")[2]))
    given = set(_NUMERAL.findall(question))
    ranked = []
    for index, (sentence, found) in enumerate(_by_sentence(lower, live)):
        new = [
            m for m in found if not given.issuperset(_NUMERAL.findall(lower, m.start, m.end) or "?")
        ]
        echoes = 2 * len(asked.intersection(_LONG_WORD.findall(sentence))) >= len(asked) > 0
        stated = [m for m in found if m.force >= Force.STATED]
        ends_reply = bool(stated) and len(lower) - stated[-1].end < 12
        bold = any(lower.endswith("**", 0, m.start) for m in found)
        infers = bool(_INFERS.search(words(sentence)))
        concludes = infers or ends_reply
        rank = (bool(new or stated), concludes, concludes or bold, concludes or echoes, index)
        ranked.append((rank, found, new or found))
    _, found, new = max(ranked, key=lambda each: each[0])
    return _result(lower, found, new)


def _by_sentence(lower: str, mentions: Sequence[Mention]) -> Iterator[tuple[str, list[Mention]]]:
    bounds = [0, *(stop.end() for stop in SENTENCE_END.finditer(lower)), len(lower) + 1]
    for index, group in groupby(mentions, lambda mention: bisect(bounds, mention.start)):
        yield lower[bounds[index - 1] : bounds[index]], list(group)


def _result(lower: str, found: list[Mention], new: list[Mention]) -> Mention | None:
    """The one number of a sentence that is its point."""
    if aside := _ASIDE.search(lower, new[0].end, found[-1].start):
        restated = _RESTATES.search(lower, aside.end(), found[-1].start)
        found = (
            found
            if restated and "when" not in aside[0]
            else [m for m in found if m.start < aside.start()]
        )
    restatements = list(_RESTATES.finditer(lower, found[0].end, found[-1].start))
    found = [m for m in found if not restatements or m.start >= restatements[-1].end()]
    stated = [m for m in found if m.force >= Force.STATED]
    fresh = set(new)
    pool = [m for m in stated if m in fresh] or stated or [m for m in found if m in fresh] or found
    if len({lower[m.start : m.end] for m in pool}) > 1:
        return sole(pool)
    in_range = any(_RANGE.fullmatch(lower, pool[-1].end, m.start) for m in found)
    return None if in_range else pool[-1]
