"""Writing a document's tables and figures into a folder."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from unswayed.errors import unknown
from unswayed.rendering import formats, latex
from unswayed.rendering.charts import Figure
from unswayed.rendering.documents import Block, Section, for_others
from unswayed.rendering.escaping import latex_text
from unswayed.rendering.tables import Table
from unswayed.saving import write_whole

_TABLE_WRITERS: dict[str, Callable[[Table], str]] = {
    "md": formats.markdown,
    "tex": latex.table_floats,
    "csv": formats.csv,
}
_ALIASES = {"markdown": "md", "latex": "tex"}
KINDS = (*_TABLE_WRITERS, "svg", "pdf", "png")


def kinds_named(kinds: str | Collection[str]) -> list[str]:
    """From a list, or separated by commas."""
    names = (kinds if isinstance(kinds, str) else ",".join(kinds)).lower().split(",")
    chosen = [_ALIASES.get(name.strip(), name.strip()) for name in names]
    for kind in chosen:
        if kind not in KINDS:
            raise unknown("format", kind, KINDS)
    return list(dict.fromkeys(chosen))


def by_name[Named: (Table, Figure)](document: Block, kind: type[Named]) -> dict[str, Named]:
    """The tables or the figures. A name that recurs gets a number."""
    found: dict[str, Named] = {}
    for block in Section("", [for_others(document)]).leaves():
        if isinstance(block, kind):
            names = chain([block.name], (f"{block.name}-{number}" for number in count(2)))
            name = next(each for each in names if each not in found)
            found[name] = replace(block, name=name)
    return found


def save(document: Block, folder: Path, kinds: Collection[str] = KINDS) -> list[Path]:
    """Each table and figure, under its name, in each of the kinds of file that suit it."""
    written = []
    for path, content in _files(document, folder, kinds):
        write_whole(path, content())
        written.append(path)
    return written


def save_paper(
    document: Block, methods: Sequence[str], folder: Path, kinds: Collection[str]
) -> list[Path]:
    """What `save` writes, the paragraphs on methods, and a LaTeX document that shows it all."""
    written, texts = save(document, folder, kinds), {}
    if methods and "md" in kinds:
        texts["methods.md"] = formats.markdown(*methods)
    if methods and "tex" in kinds:
        texts["methods.tex"] = "\n\n".join(map(latex_text, methods)) + "\n"
    if "tex" in kinds:
        figures = [*by_name(document, Figure).values()] if "pdf" in kinds else []
        prose = ["methods"] if methods else []
        texts["preview.tex"] = latex.preview(prose, [*by_name(document, Table)], figures)
    for name, text in texts.items():
        written.append(folder / name)
        write_whole(written[-1], text)
    return written


def paths(document: Block, folder: Path, kinds: Collection[str] = KINDS) -> list[Path]:
    """What `save` would write."""
    return [path for path, _ in _files(document, folder, kinds)]


def _files(
    document: Block, folder: Path, kinds: Collection[str]
) -> Iterator[tuple[Path, Callable[[], str | bytes]]]:
    tables, figures = by_name(document, Table), by_name(document, Figure)
    for kind in kinds_named(kinds):
        if write := _TABLE_WRITERS.get(kind):
            yield from ((folder / f"{n}.{kind}", partial(write, t)) for n, t in tables.items())
        else:
            yield from (
                (folder / f"{n}.{kind}", partial(_drawn, f, kind)) for n, f in figures.items()
            )


def _drawn(figure: Figure, kind: str) -> bytes:
    from unswayed.rendering.plots import picture  # matplotlib is slow to load.

    return picture(figure, kind)
