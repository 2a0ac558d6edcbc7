"""Writing a report's page, and knowing when the one on disk is still right."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from unswayed.digests import digest, file_digest
from unswayed.reporting.documents import Section
from unswayed.reporting.files import replacing
from unswayed.reporting.markup import page_pieces
from unswayed.reporting.runs import Entrant
from unswayed.reporting.transcripts import page_data
from unswayed.running.store import reading_store

_SHOWN = (
    "SELECT body FROM record",
    "SELECT position, body, content, shown FROM items",
    "SELECT * FROM turns",
    "SELECT * FROM replies",
    "SELECT * FROM readings",
    "SELECT key FROM previews",
)
_HEAD_BYTES = 400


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


def stamp_of(folder: Path) -> str:
    """Covers what the store holds and the code that reads it. Resuming touches the file anyway."""
    hashed = hashlib.sha256(_code().encode())
    with reading_store(folder) as store:
        for query in _SHOWN:
            rows = store.db.execute(query)
            while some := rows.fetchmany(200):
                hashed.update(repr(some).encode())
    return hashed.hexdigest()


def bears(path: Path, stamp: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return stamp.encode() in file.read(_HEAD_BYTES)


@cache
def _code() -> str:
    package = Path(__file__).parent.parent
    folders = [package / name for name in ("grading", "analysis", "reporting", "reporting/page")]
    files = sorted(path for folder in folders for path in folder.iterdir() if path.is_file())
    return digest([file_digest(path) for path in files])
