"""Tables and documents as Markdown and CSV."""

from collections.abc import Iterator

import polars as pl

from unswayed.rendering.documents import Block, Paragraph, Section
from unswayed.rendering.escaping import FORMULA_OPENER, markdown_text
from unswayed.rendering.tables import Cell, Table, Unit
from unswayed.text import one_line


def markdown(*blocks: Block) -> str:
    """GitHub's dialect. Figures are left out."""
    return "\n\n".join(part for block in blocks for part in _markdown(block, 1)) + "\n"


def _markdown(block: Block, level: int) -> Iterator[str]:
    match block:
        case str():
            yield markdown_text(block)
        case Paragraph():
            text = markdown_text(block.text)
            yield {"lead": f"**{text}**", "warning": f"> {text}"}.get(block.tone, text)
        case Table():
            rule = ["--:" if numeric else ":--" for numeric in block.numeric]
            rows = [list(map(markdown_text, block.header)), rule]
            rows += [list(map(_markdown_cell, row)) for row in block.cells]
            if block.title:
                yield f"**{markdown_text(block.title)}**"
            yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
            if block.explained:
                yield markdown_text(block.explained)
        case Section():
            if block.title:
                yield f"{'#' * level} {markdown_text(block.title)}"
            for each in block.blocks:
                yield from _markdown(each, level + bool(block.title))


def _markdown_cell(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return markdown_text(cell)
    details = "; ".join(filter(None, [cell.counts, cell.doubt]))
    value = f"**{cell.text}**" if cell.bold else cell.text
    return " ".join(filter(None, [value, cell.interval, details and f"({details})"]))


def data_frame(table: Table) -> pl.DataFrame:
    """Figures as numbers in the unit shown, with a column each for the parts of a cell."""
    columns: dict[str, pl.Series] = {}
    rows = table.cells
    for number, header in enumerate(table.header):
        cells = [row[number] for row in rows]
        parts = [_parts(cell) for cell in cells]
        for part in _PARTS:
            values = [each.get(part) for each in parts]
            if part == "" or any(value is not None for value in values):
                name = one_line(f"{header} {part}")
                while name in columns:
                    name += "_"
                columns[name] = pl.Series(values, strict=False)
    return pl.DataFrame(columns)


_PARTS = ("", "low", "high", "k", "n", "unscored", "at least", "at most")


def _parts(cell: Cell | str) -> dict[str, str | float | None]:
    if isinstance(cell, str):
        return {"": one_line(cell) or None}
    scale = 100 if cell.unit in (Unit.PERCENT, Unit.POINTS) else 1

    def scaled(value: float | None) -> float | None:
        return None if value is None else round(value * scale, 10)

    least, most = cell.bounds if cell.bounds and cell.unscored else (None, None)
    unscored = cell.unscored if cell.unscored or cell.n is not None else None
    values = [*map(scaled, (cell.value, cell.low, cell.high)), cell.k, cell.n, unscored]
    return dict(zip(_PARTS, [*values, scaled(least), scaled(most)], strict=True))


def csv(table: Table) -> str:
    return csv_text(data_frame(table))


def csv_text(frame: pl.DataFrame, *, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""

    def inert(text: pl.Expr) -> pl.Expr:
        number = text.str.contains(r"^[+-]?[0-9]+(\.[0-9]+)?$")
        return pl.when(text.str.contains(FORMULA_OPENER) & ~number).then("'" + text).otherwise(text)

    def lines(rows: pl.DataFrame) -> str:
        rows = rows.rename({name: f"c{number}" for number, name in enumerate(rows.columns)})
        texts = [name for name, kind in rows.schema.items() if kind == pl.String]
        safe = rows.with_columns(inert(pl.col(name)).alias(name) for name in texts)
        return safe.write_csv(include_header=False)

    names = pl.DataFrame([frame.columns], orient="row")
    return (lines(names) if header else "") + lines(frame)
