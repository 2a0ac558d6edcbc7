"""Fitting a table to a two-column page, by breaking it up and never by shrinking it.

Lengths are in points, and are reckoned for Computer Modern, which is wider than Times.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from unswayed.rendering.tables import Cell, Table
from unswayed.text import one_line

SIZE, SMALL, LEADING = 8, 7, 9.5
_PADDING, _MOST_PADDING = 2.5, 6  # On each side of a cell.
COLUMN, PAGE = 219, 455  # ACL's, which are the narrowest in common use.
_NAME = 72  # A column of names may be narrowed to this.
_MARK = 4  # The dagger of a figure with unscored trials.


def width_of(text: str, size: float = SIZE) -> float:
    def ems(character: str) -> float:
        if character in " .,:;'!|[]ijl":
            return 0.325
        if character in "-()ftrsI":
            return 0.42
        if character in "MW" or not character.isascii():
            return 1.1
        if character in "mw%&@#+<>=":
            return 0.89
        return 0.8 if character.isupper() else 0.57

    return size * sum(map(ems, text))


def broken(text: str, width: float, measure: Callable[[str], float] = width_of) -> list[str]:
    """Lines of at most `width`, parted between words or the parts of a name if that is enough."""
    lines = [""]
    for word in _words(text):
        for piece in [word] if measure(word.rstrip()) <= width else word:
            if lines[-1] and measure((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _words(text: str) -> list[str]:
    return re.split(r"(?<= )|(?<=\w[-_/:])", one_line(text))


@dataclass(frozen=True)
class Layout:
    wide: bool  # Across both columns of the page.
    stacked: bool  # An interval stands under its figure, not beside it.
    parts: Sequence[dict[int, float]]  # One above another: each one's columns, and their widths.

    def padding(self, part: dict[int, float]) -> float:
        spare = (PAGE if self.wide else COLUMN) - _total([*part.values()])
        return min(_PADDING + spare / max(2 * len(part) - 2, 1), _MOST_PADDING)


def layout_of(table: Table) -> Layout:
    """The smallest that fits. A table that is wider than the page is folded into parts."""
    for room in (COLUMN, PAGE):
        for stacked in (False, True):
            least, most = zip(*_widths(table, stacked), strict=True)
            # A row that takes two lines anyway may as well have its intervals on the second.
            if _total(least if stacked else most) <= room:
                part = _widened(dict(enumerate(least)), most, room)
                return Layout(room == PAGE, stacked, [part])
    names = min(table.numeric.index(True), 3) if any(table.numeric) else 1
    lead = {column: min(least[column], 1.25 * _NAME) for column in range(max(names, 1))}
    parts = [dict(lead)]
    for column in range(len(lead), len(least)):
        width = min(least[column], (PAGE - _total([*lead.values()])) / 2 - 2 * _PADDING)
        if _total([*parts[-1].values(), width]) > PAGE:
            parts.append(dict(lead))
        parts[-1][column] = width
    return Layout(True, True, [_widened(part, most, PAGE) for part in parts])


def _widths(table: Table, stacked: bool) -> Iterator[tuple[float, float]]:
    """For each column, the width at which its words take about three lines, and one."""
    for header, *cells in zip(table.header, *table.cells, strict=True):
        figures = [_figure_width(each, stacked) for each in cells if isinstance(each, Cell)]
        words = max([0, *(width_of(one_line(each)) for each in cells if isinstance(each, str))])
        title = width_of(one_line(header))
        unbroken = min(max(width_of(word.rstrip()) for word in _words(header)), _NAME)
        least = max(unbroken, title / 3, min(words, max(_NAME, words / 3)), *figures)
        yield least, max(least, words, title)


def _figure_width(cell: Cell, stacked: bool) -> float:
    def signed(text: str) -> str:
        return text.replace("-", "+")  # A minus is as wide as a plus.

    value = width_of(signed(cell.text)) * (1.15 if cell.bold else 1) + _MARK * bool(cell.unscored)
    interval = width_of(signed(cell.interval.replace(" ", "")), SMALL) + 1.2
    return max(value, interval) if stacked else value + 3 + interval


def _widened(least: dict[int, float], most: Sequence[float], room: float) -> dict[int, float]:
    wanted = sum(most[column] - width for column, width in least.items())
    share = min(1, (room - _total([*least.values()])) / wanted) if wanted else 0
    # A hair more, so that rounding cannot break a line that just fits.
    return {c: width + share * (most[c] - width) + 1e-6 for c, width in least.items()}


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + 2 * _PADDING * (len(widths) - 1)
