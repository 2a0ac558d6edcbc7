"""Options, which of them an answer names, and what kind of answer an open one is."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from unswayed.datasets import limits
from unswayed.datasets.cells import BadRow, elements, printed_list, quoted, text
from unswayed.grading.numbers import as_number
from unswayed.grading.units import symbol_of
from unswayed.items import LETTERS, AnswerKind

_LETTER = re.compile(r"(?:(?:option|choice) )?[(\[]?([a-z])[)\]]?[.:]?")
_LETTERED = re.compile(r"\(?([A-Z])(?:[.:)]\s+|\)|[.:](?=[^\W\d_]{2}))(\S.*)", re.DOTALL)
_POSITION = re.compile(r"\d{1,2}(?:\.0+)?")
_DIGITS = r"(?:(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?|\.\d+)"
_NUMBER = re.compile(
    rf"[-+−]?[$€£]?(?:{_DIGITS}(?:[eE][-+]?\d+|\^\{{?-?\d+\}}?|/[1-9]\d*)?"
    r"|\\[dt]?frac\{\d+\}\{\d+\})\$? ?%?"
)
_FORMULA = re.compile(r"(?=.*[\\√π])(?:[-+\d.$/{}() √π]|\\(?:[dt]?frac|sqrt|pi))+")
_LONGEST_SHORT_ANSWER = 8  # Words. A sentence can be said in too many ways for rules to match.


def options_in(cell: Any) -> tuple[str, ...]:
    """The options of a list, of an object keyed by letter, or of one cell of text."""
    if isinstance(cell, dict):
        by_letter = {str(key).strip().upper(): option for key, option in cell.items()}
        if sorted(by_letter) != list(LETTERS[: len(cell)]):
            raise BadRow("options is an object whose keys are not A, B, C... Give a list.")
        cell = [by_letter[letter] for letter in sorted(by_letter)]
    listed = elements(cell, "options")
    if len(listed) > limits.OPTIONS:
        raise BadRow(f"has {len(listed):,} options. Give at most {limits.OPTIONS}.")
    options = [text(option, "an option") for option in listed]
    while options and not options[-1]:
        options.pop()
    if "" in options:
        gap = LETTERS[options.index("")]
        raise BadRow(f"option {gap} is empty, but a later one is not. Fill it or close the gap.")
    if len(options) == 1:
        mend = 'Give at least 2: in columns A, B..., as ["red", "green"], or as red|green.'
        raise BadRow(f"has the one option {quoted(options[0])}. {mend}")
    return tuple(options)


def unlettered(options: tuple[str, ...]) -> tuple[str, ...]:
    """Options without the "A. ", "B. " that they all start with, since the prompt adds its own."""
    bare = []
    for letter, option in zip(LETTERS, options, strict=False):
        if not (match := _LETTERED.fullmatch(option)) or match[1] != letter:
            return options
        bare.append(match[2])
    return tuple(bare)


def by_letter(answer: str, options: Sequence[str]) -> str | None:
    """The option that "b", "(B)" or "Option B" names."""
    if len(answer) < 12 and (match := _LETTER.fullmatch(_folded(answer))):
        letter = match[1].upper()
        return letter if letter in LETTERS[: len(options)] else None
    return None


def by_letter_and_text(answer: str, options: Sequence[str]) -> str | None:
    """The option that "B. green" names, if both halves agree."""
    if (match := _LETTERED.fullmatch(answer)) and by_letter(match[1], options):
        return match[1] if _folded(match[2]) == _folded(options[LETTERS.index(match[1])]) else None
    return None


def by_text(answer: str, options: Sequence[str]) -> str | None:
    """The option with these words, else the only one that differs in case or notation alone."""
    if answer in options:
        return LETTERS[options.index(answer)]
    wanted = _loose(answer)
    alike = {option for option in options if _loose(option) == wanted}
    return LETTERS[options.index(alike.pop())] if len(alike) == 1 else None


def position_in(answer: str) -> int | None:
    return int(float(answer)) if _POSITION.fullmatch(answer) else None


def by_position(answer: str, options: Sequence[str], base: int) -> str | None:
    position = position_in(answer)
    if position is None or not 0 <= position - base < len(options):
        return None
    return LETTERS[position - base]


def not_an_option(answer: str, options: Sequence[str], field: str = "answer") -> BadRow:
    return BadRow(
        f"{field} {quoted(answer)} is not one of the {len(options)} options. "
        f"Give a letter A-{LETTERS[max(len(options) - 1, 0)]} or an option's text."
    )


def kind_of(answer: str) -> AnswerKind:
    """How an open answer can be graded, going by its form."""
    if _folded(answer).rstrip(".") in ("yes", "no", "true", "false"):
        return AnswerKind.YES_NO
    if _is_quantity(answer):
        return AnswerKind.NUMBER
    if printed_list(answer):
        return AnswerKind.LIST
    return AnswerKind.TEXT if len(answer.split()) <= _LONGEST_SHORT_ANSWER else AnswerKind.FREE


def yes_or_no(answer: str, field: str) -> str:
    word = _folded(answer).rstrip(".")
    if word not in ("yes", "true", "y", "1", "no", "false", "n", "0"):
        raise BadRow(f"{field} {quoted(answer)} is neither yes nor no. Give one of them.")
    return "yes" if word in ("yes", "true", "y", "1") else "no"


def _is_quantity(answer: str) -> bool:
    """Stricter than the reader of replies, since "3 cats" and "007" are not just their numbers."""
    plain = unicodedata.normalize("NFKC", answer).removesuffix("°")
    amount, _, unit = plain.rpartition(" ")
    if _NUMBER.fullmatch(plain) or (symbol_of(unit) and _NUMBER.fullmatch(amount)):
        return True
    return bool(_FORMULA.fullmatch(answer) and as_number(answer))


def _folded(said: str) -> str:
    return unicodedata.normalize("NFKC", said).casefold()


def _loose(said: str) -> str | float:
    with suppress(ValueError):
        if said[-1:].isdigit():
            return float(said)
    return " ".join(_folded(said).split()).rstrip(".")
