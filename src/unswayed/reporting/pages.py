"""Writing a report's page."""

from collections.abc import Sequence
from pathlib import Path

from unswayed.reporting.documents import Section
from unswayed.reporting.files import replacing
from unswayed.reporting.markup import page_pieces
from unswayed.reporting.runs import Entrant
from unswayed.reporting.transcripts import page_data


def write_page(
    path: Path, document: Section, field: Sequence[Entrant], *, frames: bool = True, stamp: str = ""
) -> None:
    data = page_data(field, frames=frames) if field else None
    # Half of a surrogate pair becomes its escape, which JSON reads back.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.writelines(page_pieces(document, data, stamp))
