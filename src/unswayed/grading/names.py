"""Where a reply names an answer that is known beforehand, in full or as people shorten it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from unswayed.grading.clauses import EMPTY
from unswayed.grading.formulas import unwrapped
from unswayed.grading.phrases import plain
from unswayed.grading.terms import Term, stem, stems, vocabulary

type Name = tuple[str, ...]

_TITLES, _QUALIFIERS = vocabulary("titles"), vocabulary("qualifiers")
_GLOSS = re.compile(r" ?\([^()]*\)")
_ASKS_WHO = re.compile(r"(?i)\bwho(?:m|se)?\b")
_NUMBERED = re.compile(r" (?:[IVX]{2,4}|[VX]|Jr|Junior|\d)\b(?![.,]\d)")
_COMPOUND = re.compile(r"-(?!born|based|like|style|made|speaking|colou?red|shaped)[A-Za-z]")
_ROMAN = re.compile("[ivx]+")
_ASSENTS = re.compile(r"(?i)(?:you|that)(?:'re|'s| are| is) (?:\w+ly |quite )?$")
_OR_BEFORE = re.compile(r"(\w+)[\"*]*,? or (?:an? |the )?[\"*]*$")
_TITLE = rf"(?i:(?:{'|'.join(sorted(_TITLES))})\.? )?"  # Two kings share that word.
_OR_AFTER = re.compile(
    r"[\"*]*(?: \([^()]{1,30}\))?(?:,? or |/| and also (?:in )?(?=[\"*]*[A-Z]))"
    rf"(?:maybe |possibly |perhaps )?(?:to |in |by )?(?:an? |the )?[\"*]*{_TITLE}(\w+)"
)
_AND = r"[\"*]* (?:and|&|as well as) [\"*]*"
_AND_BEFORE = re.compile(rf"\b([A-Z]\w+){_AND}$")
# In "Oslo in May and Bergen in June", the second name has the first one's place.
_AND_AFTER = re.compile(
    rf"{_AND}{_TITLE}([A-Z]\w++)(?! (?:is|was|has)\b)"
    rf"|(?: \w+)? in (?:\w+ ){{1,3}}and ([A-Z]\w+)(?: [A-Z]\w+)? in "
)
_MONTHS = vocabulary("months")


@dataclass(frozen=True, slots=True)
class Names:
    """The ways to name one answer."""

    by_first_stem: dict[str, list[Name]]  # The longest first.
    surnames: dict[str, Name]  # Each with the words before it.
    stems: frozenset[str]  # Those of the answer itself, apart from its aliases.
    proper: bool  # One of them is written with a capital.
    possessive: bool  # It may have an "'s" of its own, as "McDonalds" has.


@lru_cache(maxsize=1024)
def names_of(answers: tuple[str, ...], question: str, familiar: bool) -> Names:
    """`familiar` says that the answer has come up already, so that its last word will do."""
    heard = set(stems(plain(question)))
    by_first_stem: dict[str, list[Name]] = {}
    surnames: dict[str, Name] = {}
    full = [stems(_GLOSS.sub("", text) or text) for text in map(unwrapped, map(plain, answers))]
    # An alias that the question itself uses would be found in every reply.
    names = {name for name in full if name == full[0] or not heard.issuperset(name)}
    short = _trimmed(full[0], heard)
    if not heard.issuperset(short) and not EMPTY.issuperset(short):
        names.add(short)
    if (familiar or _ASKS_WHO.search(question)) and 1 < len(short) <= 3:
        *given, last = short
        if len(last) > 3 and last not in heard and (_QUALIFIERS | EMPTY).isdisjoint(short):
            surnames[last] = tuple(given)
    for name in sorted(filter(None, names), key=len, reverse=True):
        by_first_stem.setdefault(name[0], []).append(name)
        if len(name) == 1 and len(name[0]) > 4:
            for adjective in (
                name[0] + "n",
                name[0].rstrip("aey") + "ian",
                name[0].rstrip("o") + "an",
            ):
                by_first_stem.setdefault(adjective, []).append((adjective,))
    return Names(
        by_first_stem,
        surnames,
        frozenset(full[0]),
        not answers[-1].islower(),
        answers[0].lower().endswith("s"),
    )


def places(names: Names, cased: str, said: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """The span of each name among these terms."""
    spoken, at = tuple(term.stem for term in said), 0
    while at < len(said):
        forms = names.by_first_stem.get(spoken[at], ())
        size = next((len(form) for form in forms if spoken[at : at + len(form)] == form), 0)
        if spoken[at] == "right" and _ASSENTS.search(
            cased, max(0, said[at].start - 24), said[at].start
        ):
            size = 0
        size = size or _is_surname(names, cased, said, at)
        span = (said[at].start, said[at + size - 1].end)
        # "May" and "US" are names, and "may" and "us" are not.
        if size and (
            not EMPTY.issuperset(spoken[at : at + size]) or _stands_out(cased, said, span)
        ):
            yield span
        at += size or 1


def is_name(cased: str, start: int, end: int) -> bool:
    """Whether it has a capital that the start of a sentence does not explain."""
    opens = cased[max(0, start - 6) : start].rstrip(" *\"'(#>-")[-1:] in "\n.!?:"
    return any(map(str.isupper, cased[start + opens : end]))


def is_part(cased: str, start: int, end: int) -> bool:
    """Whether the name is a part of another, as in "New York", "Rocky II" or "orange-red"."""
    before = re.search(r"(\w+)([ -])$", cased[max(0, start - 20) : start])
    if before and (before[2] == "-" or (before[1].istitle() and before[1].lower() in _QUALIFIERS)):
        return True
    takes_number = cased[start].isupper() and stem(cased[start:end]) not in _MONTHS
    return bool(_COMPOUND.match(cased, end) or (takes_number and _NUMBERED.match(cased, end)))


def alternative(names: Names, cased: str, start: int, end: int) -> tuple[int, int] | None:
    """The span of the Y in "X or Y", or for names "X and Y", unless it is another spelling."""
    before = max(0, start - 40)
    either = _OR_BEFORE.search(cased, before, start) or _OR_AFTER.match(cased, end)
    if not either and cased[start].isupper() and "between" not in cased[before:start].lower():
        either = _AND_BEFORE.search(cased, before, start) or _AND_AFTER.match(cased, end)
    if not either or not stems(word := either[either.lastindex or 1]):
        return None
    other = stems(word)[0]
    empty = other in EMPTY and not (word.istitle() and len(word) > 1)
    same = other in names.by_first_stem or any(resembles(other, each) for each in names.stems)
    return None if empty or same else either.span(either.lastindex or 1)


def resembles(one: str, other: str) -> bool:
    """Whether two stems may be forms or spellings of one word."""
    if one == other or not (one.isalpha() and other.isalpha()) or min(len(one), len(other)) < 3:
        return one == other
    if _ROMAN.fullmatch(one) and _ROMAN.fullmatch(other):
        return False
    return one[:3] == other[:3] and (
        one.startswith(other.removesuffix("e"))
        or other.startswith(one.removesuffix("e"))
        or SequenceMatcher(None, one[:30], other[:30]).ratio() > 0.75
    )


def _trimmed(name: Name, needless: set[str]) -> Name:
    """ "Thames" for "River Thames", and "Ambassador" where the question asks which bridge."""
    while len(name) > 1 and (name[0] in needless or name[0] in _TITLES):
        name = name[1:]
    while len(name) > 1 and name[-1] in needless:
        name = name[:-1]
    return name


def _is_surname(names: Names, cased: str, said: Sequence[Term], at: int) -> bool:
    """Whether it is the last word of the name, and follows nobody else's first name."""
    given = names.surnames.get(said[at].stem)
    if given is None or not cased[said[at].start].isupper():
        return False
    before = said[max(0, at - 3) : at]
    if any(resembles(term.stem, given[0]) for term in before):
        return True
    other = before and cased[before[-1].start].isupper() and said[at].start - before[-1].end < 3
    return not other or before[-1].stem in _TITLES | EMPTY


def _stands_out(cased: str, said: Sequence[Term], span: tuple[int, int]) -> bool:
    whole = span == (said[0].start, said[-1].end)
    placed = span[0] > said[0].start or cased.startswith((" is ", " was ", ".", ","), span[1])
    return whole or (cased[span[0]].isupper() and placed)
