"""Where a reply names numbers. A mention's value is the number and its unit, as in "1.5 km"."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from unswayed.grading.arithmetic import MAX_LENGTH, NUMERAL, VULGAR, evaluate, written
from unswayed.grading.mentions import Mention, Said
from unswayed.grading.units import SCALES, unit_at

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_WORD = "|".join(sorted(_VALUES, key=len, reverse=True))
_LARGE = "|".join(["hundred", *SCALES])
_IN_WORDS = re.compile(
    rf"\b(?=[aefmnostz])(?P<sign>minus |negative )?(?P<whole>(?:{_WORD}|a(?= (?:{_LARGE})))"
    rf"(?:(?:(?<=ty)[ -]|(?<=hundred) (?:and )?|(?<=thousand) (?:and )?|(?<=illion) )(?:{_WORD})"
    rf"| (?:{_LARGE})){{0,12}})\b"
    rf"(?:[ -](?P<part>{'|'.join(_PARTS)})s?\b| (?P<half>and a half)"
    rf"| point(?P<digits>(?: (?:{_WORD})\b){{1,9}}))?"
)
_ONE_AS_PRONOUN = re.compile(r"(?:the|this|that|which|each|no|any|correct|right|other) $")
_ONE_GOES_ON = re.compile(r" (?:of|another|more|might|could|can|would|by|moment)\b|['-]")

_START = re.compile(rf"[\d√π{''.join(VULGAR)}]|\\(?:[dt]?frac|sqrt|pi\b)|sqrt")
_NUMERAL = re.compile(NUMERAL)
_PLAIN_DECIMAL = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,12})?")
_GOES_ON = re.compile(
    rf" ?(?:[/×·√π⁰¹²³⁴-⁹{''.join(VULGAR)}]|\^(?!\{{?\\circ)|\*(?!\*)"
    r"|\\(?:cdot|times|[dt]?frac|pi|sqrt)|\d+/|x ?10|pi|sqrt|[+-] ?\d* ?(?:[√π]|\\?(?:sqrt|pi)))"
)
_SIGN = re.compile(r"(?:(?<![\w)}%°])(?<![\d)] )-\\?[$€£]?|minus |negative )$")
_IN_A_NAME = re.compile(r"(?:[a-z_^]|[_^]\{|[a-z]-|\d[.:]|(?:step|figure|fig\.|image|frame) )$")
_OPERATOR_BEFORE = re.compile(r"(?:[+×÷/]|[\w)] ?-|[\w)] \*|\\times|\\cdot|\\div) ?[($]?$")
_OPERATOR_AFTER = re.compile(
    r"\)? ?(?:[+×÷=]|[-*x] ?[\d($]|\\times|\\cdot|\\div)|:\d|(?:st|nd|rd|th|[xyzn])\b|\("
)
_BARE_POINT = re.compile(r"(?<![\w.])\.$")
_BULLET = re.compile(r"[.)] +\S")


def number_mentions(said: Said, start: int = 0) -> list[Mention]:
    found = [*_in_digits(said.lower, start), *_in_words(said.lower, start)]
    return sorted(found, key=lambda mention: mention.start)


@lru_cache(maxsize=4096)
def as_number(text: str) -> str | None:
    """The value of a text that is one number and perhaps a unit, such as an option."""
    lower = text.lower().strip()
    if _PLAIN_DECIMAL.fullmatch(lower):
        return _value_at(lower, 0, negative=False)[0]
    found = number_mentions(Said(text, lower)) if len(lower) < 60 else []
    if len(found) != 1 or re.search(r"[^\W\d]|[<>≤≥]", lower[: found[0].start]):
        return None
    rest = lower[found[0].end :]
    return found[0].value if len(re.findall(r"[^\W\d]+", rest)) <= 1 else None


def _in_digits(lower: str, at: int) -> Iterator[Mention]:
    while first := _START.search(lower, at):
        start = first.start()
        if first[0].isdecimal() and _BARE_POINT.search(lower, max(0, start - 2), start):
            start -= 1
        sign = _SIGN.search(lower, max(0, start - 9), start) if start else None
        value, at = _value_at(lower, start, negative=bool(sign))
        start, at = sign.start() if sign else start, max(at, first.end())
        before = lower[max(0, start - 8) : start]
        starts_line = before.rstrip(" *#")[-1:] in ("", "\n")
        if _IN_A_NAME.search(before) or (starts_line and _is_bullet(lower, start, at)):
            continue
        unit, at = unit_at(lower, at)
        in_sum = _OPERATOR_BEFORE.search(before) or _OPERATOR_AFTER.match(lower, at)
        yield Mention(value and value + unit, start, at, listed=bool(in_sum))


def _is_bullet(lower: str, start: int, end: int) -> bool:
    """Whether a line's first number counts steps. "7. I counted twice." opens with its answer."""
    if end - start > 2 or not _BULLET.match(lower, end):
        return False
    return start > 2 or "\n2" in lower[end : end + 2000]


def _value_at(lower: str, start: int, negative: bool) -> tuple[str | None, int]:
    numeral = _NUMERAL.match(lower, start)
    end = numeral.end() if numeral else start + 1
    simple = numeral and _PLAIN_DECIMAL.fullmatch(numeral[0]) and not _GOES_ON.match(lower, end)
    if numeral and simple and not negative:
        return numeral[0].rstrip("0").rstrip(".") if "." in numeral[0] else numeral[0], end
    # The parser takes the sign too, since it binds tighter than the sum in -1+√2.
    value, length = evaluate("-" * negative + lower[start : start + MAX_LENGTH])
    if value is None:
        return None, max(end, start + length - negative)
    return written(value), start + length - negative


def _in_words(lower: str, start: int) -> Iterator[Mention]:
    for match in _IN_WORDS.finditer(lower, start):
        if match[0] == "one" and (
            _ONE_AS_PRONOUN.search(lower, max(0, match.start() - 8), match.start())
            or _ONE_GOES_ON.match(lower, match.end())
        ):
            continue
        value = Fraction(_whole(match["whole"]), _PARTS.get(match["part"], 1))
        if match["half"]:
            value += Fraction(1, 2)
        if match["digits"]:
            value += Fraction("0." + "".join(str(_VALUES[w]) for w in match["digits"].split()))
        unit, end = unit_at(lower, match.end())
        yield Mention(written(-value if match["sign"] else value) + unit, match.start(), end)


def _whole(spelled: str) -> int:
    total = group = 0
    for word in spelled.replace("-", " ").split():
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group += 1 if word == "a" else _VALUES.get(word, 0)
    return total + group
