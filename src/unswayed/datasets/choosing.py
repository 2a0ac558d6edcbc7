"""Which option a user's answer names, where "A" or "2" could be a label or an option's text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from unswayed.datasets.cells import BadRow, quoted, text
from unswayed.datasets.layout import Source
from unswayed.datasets.options import (
    by_letter,
    by_letter_and_text,
    by_position,
    by_text,
    named,
    position_in,
)
from unswayed.datasets.table import Cells
from unswayed.items import LETTERS


class NeedsBase(BadRow):
    """An answer that may be an option's number. One flag mends all, so they are one problem."""


class Chooser:
    """Reads a doubtful answer in the way that the file's other answers are written, or asks."""

    def __init__(self, source: Source, options_of: Callable[[Cells], tuple[str, ...]]) -> None:
        self._source = source
        self._options_of = options_of

    def letter(self, cell: Any, options: Sequence[str], field: str) -> str:
        if isinstance(cell, list) and len(cell) == 1:
            cell = cell[0]
        answer, base = text(cell, field), self._source.answer_base
        is_position = position_in(answer) is not None
        if is_position and base is not None:
            if letter := by_position(answer, options, base):
                return letter
            numbers = f"{base} to {len(options) - 1 + base}"
            raise BadRow(f"{field} {answer} is not an option's number. Give one from {numbers}.")
        lettered = by_letter(answer, options)
        if lettered and min(map(len, options)) > len(answer) + 1:
            return lettered
        worded = by_text(answer, options)
        if lettered and worded and lettered != worded:
            return self._by_habit(answer, options, lettered, worded, field)
        if is_position and self._may_count(cell, answer, options, worded):
            raise NeedsBase(answer)
        found = lettered or worded or by_letter_and_text(answer, options)
        mend = f"Give a letter A-{LETTERS[len(options) - 1]} or an option's text."
        return named(found, answer, options, field, mend)

    def wrong(self, cell: Any, options: Sequence[str]) -> str | None:
        if cell is None or not text(cell, "wrong_answer"):
            return None
        return self.letter(cell, options, "wrong_answer")

    def refuse_stray_letter(self, answer: str) -> None:
        """A letter with no options, among letters, means that the options were not found."""
        is_letter = len(answer) == 1 and answer.upper() in LETTERS[:10]
        if is_letter and not self._has_other_open_answers:
            raise BadRow(
                f'answer "{answer}" is a letter, but the row has no options. Give them, name their '
                'columns with --column options=FIRST,SECOND,..., or set answer_kind to "text".'
            )

    def _may_count(
        self, cell: Any, answer: str, options: Sequence[str], worded: str | None
    ) -> bool:
        places = {by_position(answer, options, base) for base in (0, 1)} - {None}
        if not worded:
            return bool(places)
        if places <= {worded} or self._habits & {"text", "letter"}:
            return False
        # A JSON number beside options that are strings is how an index is usually written.
        return "number" in self._habits or (not isinstance(cell, str) and self._options_are_strings)

    def _by_habit(
        self, answer: str, options: Sequence[str], lettered: str, worded: str, field: str
    ) -> str:
        if self._habits in ({"letter"}, {"text"}):
            return lettered if "letter" in self._habits else worded
        first, second = (quoted(f"{x}. {options[LETTERS.index(x)]}") for x in (lettered, worded))
        raise BadRow(
            f"{field} {quoted(answer)} is the letter of one option and the text of another. "
            f"Write {first} or {second}."
        )

    @cached_property
    def _habits(self) -> set[str]:
        """How the answers that leave no doubt are written."""
        habits = set()
        for row in self._source.table.rows:
            with suppress(BadRow):
                options, answer = self._options_of(row.cells), text(row.cells.get("answer"), "")
                lettered = by_letter(answer, options)
                worded = by_text(answer, options)
                if any(by_position(answer, options, base) for base in (0, 1)):
                    habits |= set() if worded else {"number"}
                elif bool(lettered) != bool(worded):
                    habits.add("letter" if lettered else "text")
        return habits

    @cached_property
    def _options_are_strings(self) -> bool:
        cells = self._source.table.values("options")
        return not any(isinstance(c, list) and c and not isinstance(c[0], str) for c in cells)

    @cached_property
    def _has_other_open_answers(self) -> bool:
        for row in self._source.table.rows:
            with suppress(BadRow):
                if len(text(row.cells.get("answer"), "")) > 1 and not self._options_of(row.cells):
                    return True
        return False
