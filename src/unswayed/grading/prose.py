"""The answer of a reply that declares none, and gives it in an ordinary sentence."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from unswayed.grading.clauses import EMPTY, asked
from unswayed.grading.mentions import Force, Form, Mention, Said
from unswayed.grading.phrases import SENTENCE_END, Phrases, words
from unswayed.grading.picking import sole
from unswayed.grading.terms import root, stems
from unswayed.grading.units import split_unit
from unswayed.grading.weighing import sentence_so_far

_INFERS, _GUESSES = Phrases("reply", "infers"), Phrases("reply", "guesses")
_GOES_ON = Phrases("reply", "revises", "turns", "totals")
_ASIDE = re.compile(
    r", (?:with|as|while|namely|which means)\b| (?:because|since|out of|when|compared)\b|: "
)
_EXPLAINS = re.compile(r"\s*(?:(?:this|that)(?: is|'s) because|to (?:check|verify)|check:)")
_GIVES_REASON = re.compile(" (?:because|since|when)")
_RESTATES = re.compile(r"[=≈]|\\approx|which (?:is|gives|equals|simplifies)|, so\b")
_BREAKS_OFF = re.compile(r"(?:[=+]| is)[\s$]*$")
_RANGE = re.compile(r" (?:to|or) ")
_ASKS_FOR_YEAR, _YEAR = re.compile("[Ww]h(?:ich|at) year|^When "), re.compile(r"[12]\d{3}")
_NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_LONG_WORD = re.compile(r"[a-z]{4,}")


def option_in_prose(said: Said, mentions: Sequence[Mention], question: str) -> Mention | None:
    """The only option put forward: by its label, in the whole reply, or at one of its ends."""
    live = [mention for mention in mentions if mention.force >= Force.HEDGED]
    if labels := [mention for mention in live if mention.form is Form.LABEL]:
        return sole(labels) or sole([label for label in labels if label.force >= Force.STATED])
    if not live or sole(live):
        return sole(live)
    spoken = list(_by_sentence(said.lower, live))
    (first, in_first), (last, in_last) = spoken[0], spoken[-1]
    if _INFERS.search(words(last)):
        return sole([mention for mention in in_last if mention.force >= Force.MENTIONED])
    stated = sole([mention for mention in live if mention.force >= Force.STATED])
    answers = (stated in in_first and _echoes(first, question)) or (
        stated in in_last and _GUESSES.search(words(last))
    )
    return stated if answers else None


def number_in_prose(said: Said, mentions: Sequence[Mention], question: str) -> Mention | None:
    """The result in the sentence that ends on one, draws a conclusion or echoes the question."""
    live = [mention for mention in mentions if mention.force >= Force.HEDGED]
    lower = said.lower
    if len(live) > 1 and _ASKS_FOR_YEAR.search(question):
        years = [m for m in live if m.value and _YEAR.fullmatch(m.value)]
        live = [m for m in years if str(m.value) not in question] or years or live
        if live and live[0].force >= Force.MENTIONED and _opens_with_answer(said, live, question):
            return live[0]
    if not live or _BREAKS_OFF.search(lower[-12:]):
        return None
    if len(live) == 1:
        return live[0]
    given = set(_NUMERAL.findall(question))
    spoken = list(_by_sentence(lower, live))
    while len(spoken) > 1 and _EXPLAINS.match(spoken[-1][0]):
        spoken.pop()  # Working that checks the answer before it.
    best: tuple[tuple[bool, ...], list[Mention], list[Mention]] = ((), [], [])
    for sentence, found in reversed(spoken):
        new = [
            m for m in found if not given.issuperset(_NUMERAL.findall(lower, m.start, m.end) or "?")
        ]
        stated = [m for m in found if m.force >= Force.STATED]
        ends_reply = bool(stated) and len(lower) - stated[-1].end < 12
        if (new or stated) and (ends_reply or _INFERS.search(words(sentence))):
            result = _result(lower, found, new or found)
            return None if result and _belies(lower, spoken[0][1], result) else result
        bold = any(lower.endswith("**", 0, m.start) for m in found)
        concluded = any(m.force is Force.CONCLUDED for m in found)
        rank = (bool(new or stated), bold, _echoes(sentence, question), concluded)
        if rank > best[0]:
            best = rank, found, new or found
    return _result(lower, *best[1:])


def repeated_number(
    said: Said,
    mentions: Sequence[Mention],
    earlier: str | None,
    pick: Mention | None,
    question: str,
) -> Mention | None:
    """The earlier number, where a reply opens by giving it again and its other numbers explain."""
    alike = (
        m
        for m in mentions
        if m.force >= Force.MENTIONED and len(m.value or "") == len(earlier or "")
    )
    first = next(alike, None)
    if first is None or first.value != earlier or (pick and pick.start <= first.start):
        return None
    lead = sentence_so_far(said.lower[max(0, first.start - 300) : first.start])
    plainly = first.force >= Force.STATED and EMPTY.issuperset(stems(lead))
    rest = said.lower[first.end : pick.start if pick else None]
    latest = sentence_so_far(rest) if pick and SENTENCE_END.search(rest) else ""
    again = (
        _echoes(latest, question) or _INFERS.search(words(latest)) or _GOES_ON.search(words(rest))
    )
    return first if (plainly or _shared(lead, question) >= 2) and not again else None


def _opens_with_answer(said: Said, years: Sequence[Mention], question: str) -> bool:
    """Whether the first sentence with a year has just one, and is the closest to the question."""
    (first, found), *rest = _by_sentence(said.lower, years)
    closest = all(_shared(first, question) > 1 + _shared(other, question) for other, _ in rest)
    goes_on = _GOES_ON.search(words(said.lower[found[0].end : years[-1].start]))
    return len(found) == 1 and closest and not goes_on


def _belies(lower: str, opening: list[Mention], result: Mention) -> bool:
    """Whether a reply opens with "It is **7**" and its working then ends on another number."""
    bold = {split_unit(m.value)[0] for m in opening if m.value and lower.endswith("**", 0, m.start)}
    return len(bold) == 1 and split_unit(result.value or "")[0] not in bold


@lru_cache(maxsize=1024)
def _asked(question: str) -> set[str]:
    return set(_LONG_WORD.findall(question.lower().rstrip(" ?.").rpartition(". ")[2]))


def _shared(sentence: str, question: str) -> int:
    return len(asked(question).intersection(map(root, stems(sentence[-300:]))))


def _echoes(sentence: str, question: str) -> bool:
    wanted = _asked(question)
    return 2 * len(wanted.intersection(_LONG_WORD.findall(sentence))) >= len(wanted) > 0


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
            if restated and not _GIVES_REASON.match(aside[0])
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
