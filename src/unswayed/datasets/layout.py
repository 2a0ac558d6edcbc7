"""What a layout is: a way to recognise a table, and to turn its rows into items."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unswayed.datasets.cells import BadRow, is_blank, json_data, label, seconds
from unswayed.datasets.shelf import Shelf
from unswayed.datasets.table import Cells, Table
from unswayed.items import Item, Video

RowReader = Callable[[Cells], Iterable[Item]]


class Unanswered(BadRow):
    """A row with no answer. A whole file of them is a test split, and one problem."""


@dataclass(frozen=True)
class Source:
    """A table and what the user said about it."""

    table: Table
    shelf: Shelf
    seed: int
    answer_base: int | None
    declined: frozenset[str]  # Fields that the user mapped to no column.

    def tags(self, cells: Cells, keys: Iterable[str]) -> dict[str, Any]:
        names = self.table.columns
        return {
            names[key]: json_data(value, names[key])
            for key in keys
            if not is_blank(value := cells.get(key))
        }


@dataclass(frozen=True)
class Layout:
    name: str
    title: str
    # Any one of these sets of columns is needed, and is enough unless `resembles` says no.
    signatures: tuple[frozenset[str], ...]
    reader: Callable[[Source], RowReader]
    resembles: Callable[[Table], bool] = lambda _: True
    splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Each one's file patterns.
    usual_splits: tuple[str, ...] = ()
    hub: str | None = None

    def fits(self, columns: Iterable[str]) -> bool:
        return any(signature.issubset(columns) for signature in self.signatures)


def signatures(*columns: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(each.split()) for each in columns)


def required(cells: Cells, *keys: str) -> str:
    """The text of the first of these columns that has any."""
    for key in keys:
        if said := label(cells.get(key), key):
            return said
    raise BadRow(f"{keys[0]} is empty. Fill it in, or remove the row if it is not a question.")


def answer_in(cells: Cells, *keys: str) -> Any:
    for key in keys or ["answer"]:
        if not is_blank(cells.get(key)):
            return cells[key]
    raise Unanswered("answer is empty. Fill it in, or remove the row.")


def clip(path: Path, cells: Cells, fps: float | None = None) -> Video:
    start, end = seconds(cells.get("start"), "start"), seconds(cells.get("end"), "end")
    if end is not None and end <= (start or 0):
        raise BadRow(f"the clip ends at {end:g} s, not after its start. Mend start or end.")
    return Video(path, start, end, fps)
