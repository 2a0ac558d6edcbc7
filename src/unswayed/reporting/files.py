"""Writing a document's tables and figures into a folder."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import getpid
from pathlib import Path

from unswayed.errors import unknown
from unswayed.reporting import formats
from unswayed.reporting.charts import Figure
from unswayed.reporting.documents import Block, Section
from unswayed.reporting.tables import Table

_TABLE_WRITERS = {"md": formats.markdown, "tex": formats.latex, "csv": formats.csv}
_FIGURE_KINDS = ("svg", "pdf", "png")
KINDS = (*_TABLE_WRITERS, *_FIGURE_KINDS)


def save(document: Block, folder: Path, kinds: Collection[str] = KINDS) -> list[Path]:
    """Each table and figure, under its name, in each of the kinds of file that suit it."""
    for kind in set(kinds) - set(KINDS):
        raise unknown("format", kind, KINDS)
    written = []
    for block in Section("", [document]).leaves():
        for kind in kinds:
            if isinstance(block, Table) and kind in _TABLE_WRITERS:
                content = _TABLE_WRITERS[kind](block).encode()
            elif isinstance(block, Figure) and kind in _FIGURE_KINDS:
                from unswayed.reporting.plots import picture

                content = picture(block, kind)
            else:
                continue
            written.append(folder / f"{block.name}.{kind}")
            with replacing(written[-1]) as draft:
                draft.write_bytes(content)
    return written


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place only once it is whole."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{getpid()}.{path.name[-200:]}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
