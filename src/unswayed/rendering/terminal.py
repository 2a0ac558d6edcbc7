"""Blocks on a terminal. Tables are folded to its width, so no figure is ever cut."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table as Grid
from rich.text import Text

from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.tables import Cell, Table
from unswayed.text import harmless, one_line

_TONES = {"plain": "", "lead": "bold", "warning": "yellow", "quiet": "dim"}
_GAP = 2
_WORDS_WIDTH = 24  # A column of words may be wrapped down to this, to make room for figures.


def renderable(*blocks: Block) -> RenderableType:
    """For `__rich__`. Figures are left out."""
    parts = [part for block in blocks for part in _parts(block)]
    return Group(*[each for part in parts for each in (Text(), part)][1:])


def show(*blocks: Block) -> None:
    """Print to stdout."""
    console = Console()
    if console.is_terminal or console.is_jupyter:
        console.print(renderable(*blocks))
    else:
        encoding = console.encoding
        print(plain_text(*blocks, width=console.width).encode(encoding, "replace").decode(encoding))


def plain_text(*blocks: Block, width: int = 100) -> str:
    """For `__str__`."""
    buffer = io.StringIO()
    console = Console(file=buffer, width=width, color_system=None, force_jupyter=False)
    console.print(renderable(*blocks))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _parts(block: Block) -> Iterator[RenderableType]:
    match block:
        case str():
            yield Text(harmless(block))
        case Paragraph(tone="hint"):  # It tells how to use the page.
            return
        case Paragraph():
            yield Text(harmless(block.text), style=_TONES[block.tone])
        case Table():
            yield _Folded(block)
        case Section():
            inner = [part for each in block.blocks for part in _parts(each)]
            if block.title and inner:
                yield Text(one_line(block.title), style="bold underline")
            yield from inner


@dataclass(frozen=True)
class _Folded:
    """With each cell on one line or stacked, and the columns in bands: whichever is shortest."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table = self.table
        layouts = (list(_bands(_columns(table, each), options.max_width)) for each in (False, True))
        bands = min(layouts, key=lambda layout: _awkwardness(layout, options.max_width))
        if table.title:
            yield Text(one_line(table.title), style="bold")
        for number, band in enumerate(bands):
            if number:
                yield Text()
            yield _grid(band, options.max_width)
        if table.explained:
            yield Text(harmless(table.explained), style="dim")


@dataclass(frozen=True)
class _Column:
    header: str
    cells: Sequence[Text]
    numeric: bool
    flush_right: bool

    @property
    def most(self) -> int:
        return max(cell_len(self.header), self._widest)

    @property
    def least(self) -> int:
        word = min(max(map(cell_len, self.header.split() or [""])), _WORDS_WIDTH)
        return max(word, self._widest if self.numeric else min(self._widest, _WORDS_WIDTH), 1)

    @property
    def _widest(self) -> int:
        lines = (line for cell in self.cells for line in cell.plain.split("\n"))
        return max(map(cell_len, lines), default=0)


def _columns(table: Table, stacked: bool) -> list[_Column]:
    rows = table.cells
    return [
        _column(one_line(header), [row[number] for row in rows], stacked)
        for number, header in enumerate(table.header)
    ]


def _column(header: str, cells: Sequence[Cell | str], stacked: bool) -> _Column:
    figures = [cell for cell in cells if isinstance(cell, Cell)]
    values, intervals, counts = (
        max((len(getattr(cell, part)) for cell in figures), default=0)
        for part in ("text", "interval", "counts")
    )

    def text(cell: Cell | str) -> Text:
        if isinstance(cell, str):
            return Text(one_line(cell))
        if stacked:
            details = [f"\n{each}" for each in (cell.interval, cell.counts) if each]
            doubts = [cell.left_out, cell.could_be]
        else:
            parts = (cell.interval.ljust(intervals), cell.counts.rjust(counts))
            details, doubts = [f" {each}" for each in parts if each], [cell.doubt]
        return Text.assemble(
            (cell.text.rjust(0 if stacked else values), "bold" if cell.bold else ""),
            ("".join(details).rstrip(), "dim"),
            *((f"\n{each}", "yellow") for each in doubts if each),
        )

    # With details beside them, the figures are lined up by their padding.
    right = bool(figures) and (stacked or not (intervals or counts))
    return _Column(header, [text(cell) for cell in cells], bool(figures), right)


def _bands(columns: Sequence[_Column], width: int) -> Iterator[list[_Column]]:
    """Each band starts with the columns that name the rows."""
    names = [columns[0], *takewhile(lambda column: not column.numeric, columns[1:3])]
    band = [*names]
    for column in columns[len(names) :]:
        if (
            len(band) > len(names)
            and sum(each.least + _GAP for each in band) + column.least > width
        ):
            yield band
            band = [*names]
        band.append(column)
    yield band


def _awkwardness(bands: Sequence[Sequence[_Column]], width: int) -> tuple[int, int]:
    """How far the table overflows, and then how many lines it takes."""
    widest = max(sum(column.least + _GAP for column in band) - _GAP for band in bands)
    rows = (row for band in bands for row in zip(*(each.cells for each in band), strict=True))
    lines = sum(1 + max(cell.plain.count("\n") for cell in row) for row in rows)
    return max(widest - width, 0), lines + 3 * len(bands)


def _grid(columns: Sequence[_Column], width: int) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    spare = width - sum(column.least + _GAP for column in columns) + _GAP
    for column in columns:
        extra = max(min(column.most - column.least, spare), 0)
        spare -= extra
        grid.add_column(
            Text(column.header),
            justify="right" if column.flush_right else "left",
            overflow="fold",
            width=column.least + extra,
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        # A row may have all its figures in another band.
        if len(row) == 1 or any(row[1:]):
            grid.add_row(*row)
    return grid
