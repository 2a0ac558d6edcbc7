"""A text as its words, in a form where case, accents and plurals make no difference."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from unswayed.grading.numbers import SPELLED
from unswayed.grading.phrases import DATA

ARTICLES = frozenset({"a", "an", "the"})

_TERM = re.compile(
    r"\\[a-z]+|(?:(?<![\w)])-)?\d+(?:[.,]\d+)*(?:st|nd|rd|th)?|[\u3040-\u9fff]"
    r"|[^\W\d_\u3040-\u9fff]+(?:'[^\W\d_]+)?(?:\+\+|#)?|[<>≤≥](?= ?-?\d)"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("łøđ", "lod")  # Unicode does not take these apart.
_PLURAL = re.compile(r"(?<=..)(?:(?<=o|x|z)es?|(?<=[cs]h|ss)es?|(?<![su'])s)$|'s$|'")
_BRITISH_OUR = re.compile("(?<=..)our(?!t|c|s.)")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_SAME = {word: str(number) for word, number in SPELLED.items()}
_SAME |= {word: f"{n}th" for n, word in enumerate(_ORDINALS.split(), start=1)}
_SAME |= {"saint": "st", "mount": "mt", "doctor": "dr", "grey": "gray", "women": "woman"}
_SAME |= {"men": "man", "mice": "mouse", "geese": "goose", "feet": "foot", "teeth": "tooth"}
_PRESENT = {past: verb for verb, *forms in map(str.split, DATA["verbs"]) for past in forms}
_SPELLINGS = (("ie", "y"), ("lve", "lf"), ("tre", "ter"))


class Term(NamedTuple):
    stem: str
    start: int
    end: int


def terms(text: str) -> list[Term]:
    """Without articles, but for a last "a", which is a name as in "Plot A"."""
    found = [Term(stem(m[0]), *m.span()) for m in _TERM.finditer(text) if m[0][0] != "\\"]
    return [t for t in found if t.stem not in ARTICLES or not text[t.end : t.end + 2].strip(" .,*")]


@lru_cache(maxsize=4096)
def stems(text: str) -> tuple[str, ...]:
    return tuple(term.stem for term in terms(text))


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold())).translate(_STROKED)
    if folded[-1:].isalpha() and folded.lstrip("-")[:1].isdigit():
        return folded[:-2] + "th"
    if folded in _SAME:
        return _SAME[folded]
    american = _BRITISH_OUR.sub("or", folded.replace(",", "").replace("isation", "ization"))
    single = _PLURAL.sub("", american)
    for ending, plainer in _SPELLINGS:
        if single.endswith(ending) and len(single) > 4:
            return single.removesuffix(ending) + plainer
    return single


@lru_cache(maxsize=16384)
def root(stem: str) -> str:
    """What "played" and "playing", or "composer" and "composed", have in common."""
    if stem[-1:].isdigit():
        return stem
    return re.sub(
        r"(?<=...)(?:(?<=(\w))\1(?<![lsf]))?(?:ing|ed|er|e)$", "", _PRESENT.get(stem, stem)
    )[:5]


def vocabulary(name: str) -> frozenset[str]:
    """The stems of a list of words in phrases.toml."""
    return frozenset(map(stem, DATA["words"][name].split()))
