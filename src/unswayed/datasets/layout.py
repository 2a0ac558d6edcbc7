"""What a layout is: a way to recognise a table, and to turn its rows into items."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unswayed.datasets import limits
from unswayed.datasets.cells import BadRow, elements, is_blank, json_data, label
from unswayed.datasets.shelf import Shelf
from unswayed.datasets.table import Cells, Table
from unswayed.items import Item

RowReader = Callable[[Cells], Iterable[Item]]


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
            names[key]: json_data(value.strip() if isinstance(value, str) else value, names[key])
            for key in keys
            if not is_blank(value := cells.get(key))
        }

    def images(self, cells: Cells, numbered: list[str]) -> tuple[Path, ...]:
        """Those of the columns `image` and `images`, then those of the `numbered` columns."""
        if not (numbered or "image" in cells or "images" in cells):
            return ()
        listed = elements(cells.get("image"), "image", "") + elements(cells.get("images"), "images")
        if len(listed) + len(numbered) > limits.IMAGES:
            raise BadRow(f"has more than {limits.IMAGES} images. Give them as a folder of frames.")
        in_columns = [self.shelf.image_in(cells.get(key), key) for key in numbered]
        while in_columns and not in_columns[-1]:
            in_columns.pop()
        if None in in_columns:
            gap = numbered[in_columns.index(None)]
            raise BadRow(f"{gap} is empty, but a later image is not. Fill it or close the gap.")
        in_lists = [self.shelf.image_in(each, "image") for each in listed]
        return tuple(filter(None, in_lists + in_columns))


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
    name = next((key for key in keys if key in cells), keys[0])
    raise BadRow(f"{name} is empty. Fill it in, or remove the row if it is not a question.")
