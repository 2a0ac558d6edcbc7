"""Whether an answer is the right one. Nothing else in the package looks at the right answer."""

import math
import re
import unicodedata
from fractions import Fraction
from functools import lru_cache

from unswayed.grading.numbers import as_number
from unswayed.grading.phrases import DATA, plain
from unswayed.grading.polar import POLARITY
from unswayed.grading.texts import elements
from unswayed.grading.units import UNITS, split_unit, symbol_of
from unswayed.items import AnswerKind, Item

_WORD = re.compile(r"-?\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+|[+#<>=≤≥]")
_ACCENT = re.compile("[\u0300-\u036f]")
_ARTICLES = frozenset({"a", "an", "the"})
_GRAMMAR = frozenset(DATA["grammar"].split())
_EITHER_SIDE_OF_OR = re.compile(r"(\w+),? or (?:the |an? )?(\w+)")
_LONGEST_PHRASE = 3


def is_correct(item: Item, answer: str) -> bool | None:
    """None where only a judge can tell."""
    if item.options:
        return item.is_right_option(answer)
    truths = (item.answer, *item.aliases)
    if item.kind is AnswerKind.YES_NO:
        return any(POLARITY.get(truth.strip(" .").lower()) == answer for truth in truths)
    if item.kind is AnswerKind.LIST:
        return any(_same_list(item, elements(answer), elements(plain(t))) for t in truths)
    if answer in truths or any(_same(item, answer, plain(truth)) for truth in truths):
        return True
    if item.kind is AnswerKind.TEXT:
        verdicts = [_says(item.question, answer, plain(truth)) for truth in truths]
        return True if True in verdicts else None if None in verdicts else False
    return None if item.kind is AnswerKind.FREE else False


def same_words(one: str, other: str) -> bool:
    """Whether two texts differ only in case, spacing and a full stop."""
    return one.casefold().rstrip(". ").split() == other.casefold().rstrip(". ").split()


@lru_cache(maxsize=4096)
def _key_words(text: str) -> tuple[str, ...]:
    """A text's words without case, accents, punctuation or articles."""
    found = _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())))
    # A last "a" is a name, as in "Plot A".
    return (*(word for word in found[:-1] if word not in _ARTICLES), *found[-1:])


def _same_list(item: Item, given: list[str], truth: list[str]) -> bool:
    pairs = zip(given, truth, strict=True)
    return len(given) == len(truth) and all(_same(item, *pair) for pair in pairs)


def _same(item: Item, answer: str, truth: str) -> bool:
    if answer == truth:
        return True
    numeric = item.kind is AnswerKind.NUMBER
    given, wanted = answer if numeric else as_number(answer), as_number(truth)
    # "3 cats" is not "3 dogs", so a text is a number only if the reference is no more than one.
    if given and wanted and (numeric or len(_key_words(truth)) == 1):
        return _same_number(item, given, wanted)
    if item.kind is AnswerKind.FREE:
        return same_words(answer, truth)
    return bool(_key_words(truth)) and _key_words(answer) == _key_words(truth)


def _same_number(item: Item, answer: str, truth: str) -> bool:
    (number, unit), (true_number, true_unit) = split_unit(answer), split_unit(truth)
    true_unit = true_unit or symbol_of(item.unit or "")
    sizes = _conversions(unit, true_unit)
    value, wanted = Fraction(number), Fraction(true_number)
    return any(_close(value * size, wanted, item.precision) for size in sizes)


def _conversions(unit: str, true_unit: str) -> list[Fraction]:
    """What the given number may be multiplied by, to be in the reference's unit."""
    one, given, wanted = Fraction(1), UNITS.get(unit), UNITS.get(true_unit)
    if given and wanted and given.measures == wanted.measures:
        return [given.size / wanted.size]
    if given and given.measures == "scale":
        return [given.size, one]  # A chart "in millions" has its reference in millions too.
    if given and wanted:
        return []
    if unit == "%":
        return [one, UNITS[unit].size]
    if wanted and wanted.measures in ("share", "scale"):
        return [one, 1 / wanted.size]
    return [one]


def _close(value: Fraction, truth: Fraction, precision: int | None) -> bool:
    if precision is not None:
        return _rounded(value, precision) == _rounded(truth, precision)
    if value == truth:
        return True
    places, true_places = _places(value), _places(truth)
    if places is None and true_places is None:
        return abs(value - truth) <= abs(truth) / 10**10
    # 0.33 stands for 1/3, and 3.14159 meets a reference of 3.14, but 0.54 is not 0.5.
    if true_places is None:
        return places is not None and places >= 2 and _rounded(truth, places) == value
    detailed = true_places >= 2 and (places is None or abs(truth) * 10**true_places >= 100)
    return detailed and _rounded(value, true_places) == truth


def _places(value: Fraction) -> int | None:
    """Its decimal places, or None if they go on and on."""
    return next((n for n in range(10) if 10**n % value.denominator == 0), None)


def _rounded(value: Fraction, places: int) -> Fraction:
    scale = Fraction(10) ** places
    return math.floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _says(question: str, answer: str, truth: str) -> bool | None:
    """Whether a phrase or a sentence gives this text, once the question's own words are gone."""
    given, wanted = _stems(answer), _stems(truth)
    sides = _EITHER_SIDE_OF_OR.search(question.lower())
    echoed = set(_stems(question)) - {
        "or",
        "not",
        "than",
        *_stems(" ".join(sides.groups() if sides else ())),
    }
    added = [word for word in given if word not in echoed and word not in _GRAMMAR]
    if f" {' '.join(wanted)} " in f" {' '.join(given)} ":
        # An "acoustic guitar" is a guitar, but a "hot dog" is no dog.
        return True if set(added) <= set(wanted) else None
    overlaps = set(added) & set(wanted) or {"or", "not"} & set(added)
    return None if overlaps or not 0 < len(added or given) <= _LONGEST_PHRASE else False


def _stems(text: str) -> list[str]:
    return [
        word.removesuffix("s") if len(word) > 3 and word not in _GRAMMAR else word
        for word in _key_words(text)
    ]
