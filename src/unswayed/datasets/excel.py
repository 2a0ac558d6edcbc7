"""Excel workbooks, with each cell as the sheet shows it."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from unswayed.datasets import limits
from unswayed.datasets.cells import quoted
from unswayed.datasets.table import IsHeader, Table, from_grid, header_in, refusal
from unswayed.errors import UnswayedError, unknown

_FIXED = re.compile(r"(?:#,##)?(0{1,30})(?:\.(0{1,30}))?(%?)")


def read_workbook(path: Path, is_header: IsHeader, sheet: str | None) -> Table:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            # The zip reader stops at the size a part declares, so this bounds what is unpacked.
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > limits.TEXT_BYTES:
                most = f"{limits.TEXT_BYTES >> 20} MiB"
                raise refusal(path, f"unzips to more than {most}. Save the sheet as CSV.")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return _questions(path, book, is_header, sheet)
    except (UnswayedError, PermissionError):
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged part.
        cause = f"cannot be read as a workbook ({quoted(error)})"
        raise refusal(path, f"{cause}. Save it again as .xlsx, without a password.") from error


def _questions(path: Path, book: Any, is_header: IsHeader, wanted: str | None) -> Table:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        if wanted not in sheets:
            raise unknown("sheet", wanted, sheets)
        sheets = {wanted: sheets[wanted]}
    headers = {}
    for title, sheet in sheets.items():
        top = (cells for _, cells in islice(_lines(sheet), limits.ROWS_ABOVE_HEADER + 1))
        if (above := header_in(top, is_header)) is not None:
            headers[title] = above
    if len(headers) > 1:
        names = ", ".join(map(quoted, headers))
        raise refusal(path, f"the sheets {names} all hold questions. Choose one with --split.")
    title, above = next(iter(headers.items()), (next(iter(sheets)), 0))
    return from_grid(path, islice(_lines(sheets[title]), above, None))


def _lines(sheet: Any) -> Iterator[tuple[str, list[str]]]:
    sheet.reset_dimensions()  # Some programs record a size that leaves rows out.
    empty = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row[: limits.COLUMNS + 1]]
        while cells and not cells[-1]:
            cells.pop()
        # Formatting often reaches a sheet's last row, which is past the limit on rows.
        empty += not cells
        if cells or number <= limits.ROWS_ABOVE_HEADER + 1 or empty > 2 * limits.ROWS:
            yield f"row {number}", cells


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return _clock(value.total_seconds(), cell.number_format)
    if isinstance(value, int | float) and (fixed := _FIXED.fullmatch(cell.number_format)):
        digits, places, percent = len(fixed[1]), len(fixed[2] or ""), fixed[3]
        value = value * 100 if percent else value
        # A format that rounds would hide digits of an answer or a time.
        if abs(round(value, places) - value) < 1e-9:
            return f"{value:0{digits + places + bool(places)}.{places}f}{percent}"
        return f"{value:.15g}{percent}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _clock(total: float, number_format: str) -> str:
    """Excel stores a typed 1:30 as an hour and a half, but shows 1:30, which is what was meant."""
    minutes, seconds = divmod(round(total, 3), 60)
    clock = f"{int(minutes // 60)}:{int(minutes % 60):02}"
    if "s" not in number_format.lower() and not seconds:
        return clock
    return f"{clock}:{seconds:06.3f}".removesuffix(".000")
