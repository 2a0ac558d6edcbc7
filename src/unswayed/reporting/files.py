"""Writing a document's tables and figures into a folder."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from os import getpid
from pathlib import Path
from typing import TypeVar

from unswayed.errors import UsageError, unknown
from unswayed.reporting import formats
from unswayed.reporting.charts import Figure
from unswayed.reporting.documents import Block, Section
from unswayed.reporting.tables import Table
from unswayed.running.store import FILE_NAME

_TABLE_WRITERS: dict[str, Callable[[Table], str]] = {
    "md": formats.markdown,
    "tex": formats.latex,
    "csv": formats.csv,
}
_ALIASES = {"markdown": "md", "latex": "tex"}
KINDS = (*_TABLE_WRITERS, "svg", "pdf", "png")


Named = TypeVar("Named", Table, Figure)


def kinds_named(kinds: str | Collection[str]) -> list[str]:
    """From a list, or separated by commas."""
    names = (kinds if isinstance(kinds, str) else ",".join(kinds)).lower().split(",")
    chosen = [_ALIASES.get(name.strip(), name.strip()) for name in names]
    for kind in chosen:
        if kind not in KINDS:
            raise unknown("format", kind, KINDS)
    return list(dict.fromkeys(chosen))


def by_name(document: Block, kind: type[Named]) -> dict[str, Named]:
    """The tables or the figures. A name that recurs gets a number."""
    found: dict[str, Named] = {}
    for block in Section("", [document]).leaves():
        if isinstance(block, kind):
            names = chain([block.name], (f"{block.name}-{number}" for number in count(2)))
            name = next(each for each in names if each not in found)
            found[name] = replace(block, name=name)
    return found


def save(document: Block, folder: Path, kinds: Collection[str] = KINDS) -> list[Path]:
    """Each table and figure, under its name, in each of the kinds of file that suit it."""
    written = []
    for kind in kinds_named(kinds):
        for name, content in _contents(document, kind):
            written.append(folder / f"{name}.{kind}")
            with replacing(written[-1]) as draft:
                draft.write_bytes(content)
    return written


def _contents(document: Block, kind: str) -> Iterator[tuple[str, bytes]]:
    if kind in _TABLE_WRITERS:
        for name, table in by_name(document, Table).items():
            yield name, _TABLE_WRITERS[kind](table).encode()
    else:
        from unswayed.reporting.plots import picture

        for name, figure in by_name(document, Figure).items():
            yield name, picture(figure, kind)


def checked_target(path: Path, option: str, example: str) -> Path:
    """A file that may be written. A slip of the keyboard must not cost a run its replies."""
    if path.is_dir():
        raise UsageError(f"{option} {path} is a folder. Name a file, such as {path / example}.")
    if path.resolve().name.startswith(FILE_NAME):
        raise UsageError(f"{option} {path} would replace a run's store. Name another file.")
    return path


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
