"""The number that a reply gives in an ordinary sentence, among the numbers of its working."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import groupby

from unswayed.grading.mentions import Force, Mention, Said
from unswayed.grading.phrases import SENTENCE_END, Phrases, words
from unswayed.grading.units import split_unit

_INFERS = Phrases("reply", "infers")
_ASIDE = re.compile(r", (?:with|as|while|and|namely)\b| (?:because|since|out of)\b|: | \(")
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_LONG_WORD = re.compile(r"[a-z]{4,}")


def number_in_prose(said: Said, mentions: Sequence[Mention], question: str) -> Mention | None:
    """The result in the sentence that draws the conclusion, or best echoes the question."""
    live = [mention for mention in mentions if mention.force >= Force.MENTIONED]
    if len(live) < 2:
        return live[0] if live else None
    lower, asked = said.lower, set(_LONG_WORD.findall(question.lower()))
    given = set(_NUMERAL.findall(question))
    bounds = [0, *(stop.end() for stop in SENTENCE_END.finditer(lower)), len(lower)]
    ranked = []
    for index, group in groupby(live, lambda mention: bisect(bounds, mention.start)):
        sentence, found = lower[bounds[index - 1] : bounds[index]], list(group)
        new = [m for m in found if split_unit(m.value or "")[0] not in given]
        echo = len(asked.intersection(_LONG_WORD.findall(sentence))) / (len(asked) or 1)
        infers = bool(_INFERS.search(words(sentence)))
        stated = any(m.force >= Force.STATED for m in found)
        rank = (bool(new) or stated, infers, echo >= 0.5, index)
        ranked.append((rank, new or found, found))
    _, new, found = max(ranked, key=lambda each: each[0])
    return _result(lower, found, new)


def _result(lower: str, found: list[Mention], new: list[Mention]) -> Mention | None:
    """The one number of a sentence that is its point."""
    equated = [
        m
        for m in found
        if lower[max(0, m.start - 4) : m.start].rstrip(" $*\\").endswith(("=", "≈"))
    ]
    aside = _ASIDE.search(lower, new[0].end, found[-1].start)
    main = [m for m in found if aside is None or m.start < aside.start()]
    stated = [m for m in main if m.force >= Force.STATED]
    if equated and equated[-1] in stated:
        return stated[-1]
    for pool in ([m for m in stated if m in new], stated, [m for m in main if m in new]):
        if pool:
            return pool[-1] if len({m.value for m in pool}) == 1 else None
    return None
