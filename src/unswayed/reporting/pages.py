"""Writing a report's page."""

from pathlib import Path

from unswayed.rendering.documents import Section, for_others
from unswayed.rendering.markup import page_pieces
from unswayed.reporting.browsed import Browsed
from unswayed.reporting.transcripts import page_data
from unswayed.saving import replacing

_HEAD_BYTES = 400


def page_bears(path: Path, stamp: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return stamp.encode() in file.read(_HEAD_BYTES)


def write_page(
    path: Path, document: Section, browsed: Browsed, *, frames: bool = True, stamp: str = ""
) -> None:
    data = page_data(browsed, frames=frames) if browsed.runs else None
    # Half of a surrogate pair becomes its escape, which JSON reads back.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(page_pieces(for_others(document, browsed.folders), data, stamp))
