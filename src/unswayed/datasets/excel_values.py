"""A workbook's numbers, dates and times, as text that says what the sheet shows."""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Any

_FIXED = re.compile(r"([^0#?]*)(?:#,##)?(0{1,30})(?:\.(0{1,30}))?([^0#?]*)")
# A currency with its locale, quoted or escaped text, and what only pads or colours a cell.
_MARKUP = re.compile(r'\[\$([^-\]]*)[^\]]*\]|"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]')


def shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value)
    if isinstance(value, datetime):
        return _date(value, _MARKUP.sub("", cell.number_format[:255]).lower())
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return _clock(value.total_seconds(), cell.number_format)
    return _number(value, cell.number_format) if isinstance(value, int | float) else str(value)


def _number(value: float, number_format: str) -> str:
    if not (fixed := _fixed(number_format)):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    before, digits, places, after = fixed[1], len(fixed[2]), len(fixed[3] or ""), fixed[4]
    size = abs(value) * (100 if "%" in _MARKUP.sub("", number_format[:255]) else 1)
    # A format that rounds would hide digits of an answer or a time.
    exact = abs(round(size, places) - size) < 1e-9
    figures = f"{size:0{digits + places + bool(places)}.{places}f}" if exact else f"{size:.15g}"
    return f"{'-' * (value < 0)}{before.lstrip()}{figures}{after.rstrip()}"


@lru_cache(maxsize=256)
def _fixed(number_format: str) -> re.Match[str] | None:
    """A format such as 0.00, 000, 0% or "$"#,##0, in its parts. Excel's have 255 characters."""
    for_positive = number_format[:255].partition(";")[0]
    if re.search("[0#],+(?![0#])", for_positive):  # Shown in thousands or millions.
        return None
    return _FIXED.fullmatch(_MARKUP.sub(r"\1\2\3", for_positive))


def _date(value: datetime, number_format: str) -> str:
    """A whole date is given from the year down, since 01/02 may be in January or in February."""
    shows = set(number_format) & set("dmyhs")
    if not shows or {"d", "y"} <= shows or shows & {"h", "s"}:
        return value.isoformat(" ").removesuffix(" 00:00:00")
    parts = {"d": "%A" if "ddd" in number_format else str(value.day), "m": "%B", "y": "%Y"}
    return value.strftime(" ".join(part for letter, part in parts.items() if letter in shows))


def _clock(total: float, number_format: str) -> str:
    """Excel stores a typed 1:30 as an hour and a half, but shows 1:30, which is what was meant."""
    minutes, seconds = divmod(round(total, 3), 60)
    clock = f"{int(minutes // 60)}:{int(minutes % 60):02}"
    if "s" not in number_format.lower() and not seconds:
        return clock
    return f"{clock}:{seconds:06.3f}".removesuffix(".000")
