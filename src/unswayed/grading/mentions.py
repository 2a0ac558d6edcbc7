"""A place where a reply names a possible answer, and how firmly the words around it back it."""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from unswayed.grading.phrases import SENTENCE_END, Phrases, words


class Said(NamedTuple):
    """A reply in plain form, as written and in lower case."""

    cased: str
    lower: str


class Force(IntEnum):
    REJECTED = auto()  # "not B", "B is wrong"
    IGNORED = auto()  # "you suggest B", "if it is B", "angle B"
    RECALLED = auto()  # "I said B"
    HEDGED = auto()  # "it could be B"
    MENTIONED = auto()  # "the green car"
    STATED = auto()  # "the car is green"
    CONCLUDED = auto()  # "so B", "it is B"
    OPENING = auto()  # "B. The car is ..."
    DECLARED = auto()  # "the answer is B"


class Form(Enum):
    LABEL = auto()  # "(B)", "option B", "B. green": surely an option's letter.
    LETTER = auto()  # "B", which may as well be a corner of a triangle.
    WORDS = auto()  # An option's text, a number, yes or no.


@dataclass(slots=True, eq=False)
class Mention:
    value: str | None  # None where it is no single answer: "A or C", "B. blue".
    start: int
    end: int
    form: Form = Form.WORDS
    listed: bool = False  # A row in a list of the options, or a term in a sum.
    force: Force = Force.IGNORED


_REACH_BEFORE, _REACH_AFTER = 130, 70
_DECORATION = " \t\r\n*_`$\\{}[]()<>\"'#-•"
_THROUGH_LAST_SENTENCE = re.compile(r"(?s).*(?:[\n。!?;]|\.[\s*\"')])")
_ONLY_MARKUP = re.compile(r"[^\w|=]*(?:(?:option|choice|letter|text\w*|math\w+|选项)\W*){0,3}")
_ENDS_PARAGRAPH = re.compile(r"(?:[.:!?。*]|\n\s*)\s*\n[^\n]*$")
_BRACKETED_GLOSS = re.compile(r"[*\s]*\([^()]{1,50}\)")

_DECLARES, _CONCLUDES, _STATES, _REJECTS = (
    Phrases("before", name) for name in ("declares", "concludes", "states", "rejects")
)
_BREAKS, _DENIES, _NEGATES, _REPORTS, _RECALLS, _SUPPOSES, _HEDGES = (
    Phrases("clause", name)
    for name in ("breaks", "denies", "negates", "reports", "recalls", "supposes", "hedges")
)
_AFTER = [
    (Phrases("after", "refutes"), Force.REJECTED),
    (Phrases("after", "negates"), Force.IGNORED),
    (Phrases("after", "declares"), Force.DECLARED),
    (Phrases("after", "concludes"), Force.CONCLUDED),
    (Phrases("after", "hedges"), Force.HEDGED),
    (Phrases("after", "recalls"), Force.RECALLED),
]
_CLOSES = Phrases("after", "closes")
_CONDITIONS = Phrases("reply", "conditions")


def weigh(said: Said, mention: Mention) -> Force:
    """How firmly the reply gives this mention as its own, present answer."""
    lower = said.lower
    before = lower[max(0, mention.start - _REACH_BEFORE) : mention.start]
    after = lower[mention.end : mention.end + _REACH_AFTER]
    if stop := SENTENCE_END.search(after):
        after = after[: stop.end()]
    lead = _lead(sentence_so_far(before))
    tail, closed = _tail(after)
    if Force.REJECTED in (lead, tail) or (before.endswith("~~") and after.startswith("~~")):
        return Force.REJECTED
    if lead is Force.IGNORED or after.endswith("?"):
        return Force.IGNORED
    if tail in (Force.DECLARED, Force.CONCLUDED):
        return lead if lead is Force.HEDGED else max(tail, lead)
    if mention.listed:
        return Force.IGNORED
    if lead is Force.RECALLED or (lead is Force.DECLARED and tail is not Force.HEDGED):
        return lead
    if tail is Force.HEDGED:
        return _by_place(lower, mention, before, tail, closed=lead >= Force.STATED)
    return tail or _by_place(lower, mention, before, lead, closed)


def sentence_so_far(before: str) -> str:
    """The last sentence's start. It reaches over a line break, as in "Answer:\\n\\nB"."""
    trimmed = before.rstrip(_DECORATION)
    if trimmed.endswith("."):
        return ""
    earlier = _THROUGH_LAST_SENTENCE.match(trimmed)
    sentence = trimmed[earlier.end() :] if earlier else trimmed
    if "\n" in before[len(trimmed) :] and not sentence.endswith((":", "answer", " is", "=")):
        return ""
    return sentence


def _by_place(lower: str, mention: Mention, before: str, lead: Force, closed: bool) -> Force:
    """The force of a mention that no phrase declares, from where it stands and how it is set."""
    is_letter = mention.form is not Form.WORDS
    bold = before.rstrip(" ([").endswith("**")
    if lead is Force.HEDGED:
        return lead if closed or mention.form is not Form.LETTER else Force.IGNORED
    if closed or (mention.form is Form.LABEL and lower.startswith(")", mention.end)):
        if mention.start <= _REACH_BEFORE and _ONLY_MARKUP.fullmatch(before):
            return Force.OPENING
        line = before.rpartition("\n")[2]
        ends_reply = not lower[mention.end : mention.end + 40].strip(_DECORATION + ".。!")
        if _ONLY_MARKUP.fullmatch(line):
            bullet = line.lstrip().startswith(("- ", "* "))
            if ends_reply and not bullet and _ENDS_PARAGRAPH.search(before):
                return Force.DECLARED
        elif bold or lead is Force.CONCLUDED:
            return Force.CONCLUDED
        elif ends_reply and before.rstrip(" *($").endswith((".", "!", ",", ":", "—", "。", "~~")):
            return Force.CONCLUDED if is_letter or "," not in before[-3:] else Force.MENTIONED
    if mention.form is Form.LETTER and not bold:
        return lead if closed and lead is Force.STATED else Force.IGNORED
    return Force.STATED if bold and not is_letter else min(lead, Force.STATED)


@lru_cache(maxsize=4096)
def _lead(sentence: str) -> Force:
    said = words(sentence)
    if not said:
        return Force.MENTIONED
    if _REJECTS.search(said):
        return Force.REJECTED
    declared = _DECLARES.search(said)
    cut = declared.start() if declared else len(said.removesuffix(" :"))
    clause = _BREAKS.split(said[:cut])[-1] + said[cut:]
    if _DENIES.search(clause):
        return Force.REJECTED
    if _REPORTS.search(clause) or _SUPPOSES.search(clause):
        return Force.IGNORED
    # "I stand by my earlier answer" is the present answer, and "my earlier answer" is not.
    recalled = _RECALLS.search(clause or said[-25:])
    if recalled and not (declared and f" {recalled[0].split()[0]} " in f"{declared[0][1:]} "):
        return Force.RECALLED
    if _HEDGES.search(clause) or _CONDITIONS.search(said):
        return Force.IGNORED if _NEGATES.search(clause) else Force.HEDGED
    if declared:
        return Force.DECLARED
    if _CONCLUDES.search(said):
        return Force.CONCLUDED
    if _STATES.search(said):
        return Force.STATED
    return Force.IGNORED if _NEGATES.search(clause) else Force.MENTIONED


@lru_cache(maxsize=4096)
def _tail(sentence: str) -> tuple[Force | None, bool]:
    """What the rest of the sentence makes of a mention, and whether the mention is complete."""
    gloss = _BRACKETED_GLOSS.match(sentence)
    said = words(sentence[gloss.end() :] if gloss else sentence)
    if not said:
        return None, True
    force = next((force for phrases, force in _AFTER if phrases.search(said)), None)
    dashed = sentence.lstrip(" *)").startswith(("- ", "—"))
    return force, dashed or bool(_CLOSES.search(said))


_JOINER = re.compile(
    r"[ *)\]$\"']*(?:(?P<comma>,)? ?(?P<word>or(?: maybe| possibly| perhaps)?|and|/|&|或者?|和)?)"
    r"[ *(\[$\"']*(?:(?:option|choice|an?|the) [*(]*)?"
)
_OWN_CLAUSE = re.compile(r"[*)\]]* (?:is|was|does|would|has|can|cannot|isn't|doesn't|being)\b")


def joined(said: Said, mentions: list[Mention]) -> list[Mention]:
    """The mentions, with each run such as "A, B or C" as one that gives no single answer."""
    runs: list[Mention] = []
    for mention in mentions:
        last = runs[-1] if runs else None
        near = last is not None and mention.start - last.end < 20
        gap = _JOINER.fullmatch(said.lower, last.end, mention.start) if last and near else None
        if last is None or gap is None or not _are_alternatives(said, last, mention, gap):
            runs.append(mention)
        else:
            last.value = last.value if last.value == mention.value else None
            last.end = mention.end
    return runs


def _are_alternatives(said: Said, first: Mention, second: Mention, gap: re.Match[str]) -> bool:
    word = gap["word"] or ""
    if not word and said.lower.endswith("not ", 0, first.start):
        return False
    if not word and (first.form is Form.WORDS) != (second.form is Form.WORDS):
        return False
    return word.startswith("or") or not _OWN_CLAUSE.match(said.lower, second.end)
