"""Paragraphs, tables and figures in order, for any of the renderers."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from unswayed.rendering.charts import Chart, Figure, Point, Series
from unswayed.rendering.tables import Table
from unswayed.text import without_paths


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "lead", "warning", "quiet", "hint"] = "plain"


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A whole document is a section of sections."""

    title: str
    blocks: Sequence[Block]
    gist: str = ""  # If given, the page folds the blocks away behind this sentence.
    abreast: bool = False  # The blocks stand side by side where there is room.

    def leaves(self) -> Iterator[Paragraph | Table | Figure]:
        for block in self.blocks:
            if isinstance(block, Section):
                yield from block.leaves()
            else:
                yield Paragraph(block) if isinstance(block, str) else block


Block = str | Paragraph | Table | Figure | Section  # A string is a plain paragraph.


def for_others[Part](part: Part, known: Container[str] = ()) -> Part:
    """A block as it leaves this machine, with no local path in any of its words."""
    found: Any = part
    match found:
        case str():
            found = without_paths(found, known)
        case list() | tuple() if not isinstance(found, Point):
            found = [for_others(each, known) for each in found]
        case dict():
            found = dict(for_others(list(found.items()), known))
        case Paragraph() | Section() | Table() | Figure() | Chart() | Series():
            found = replace(found, **for_others(vars(found), known))
    return cast(Part, found)
