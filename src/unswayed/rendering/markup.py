"""Blocks as HTML: a fragment for a notebook, or a page that needs nothing but itself."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from unswayed.rendering.charts import Chart
from unswayed.rendering.documents import Block, Section
from unswayed.rendering.tables import Cases, Cell, Unit
from unswayed.text import harmless

_ASSETS = Path(__file__).with_name("page")
_BROWSER = ("finding.js", "showing.js", "address.js")
_COMMAND = re.compile(r"`(unswayed [^`]*)`")


def notebook_html(*blocks: Block) -> str:
    """For `_repr_html_`: a fragment that brings its own style."""
    style = _asset("blocks.css")
    return _templates().get_template("notebook.html").render(blocks=blocks, style=style)


def page_pieces(
    document: Section, data: Iterable[Markup] | None = None, stamp: str = ""
) -> Iterator[str]:
    """The page, a piece at a time. With `data`, it ends in the transcript browser."""
    style = _asset("blocks.css") + _asset("page.css")
    script = Markup().join(map(_asset, ["page.js", *_BROWSER * (data is not None)]))
    policy = (
        f"default-src 'none'; img-src data:; style-src {_allowed(style)}; "
        f"script-src {_allowed(script)}; base-uri 'none'; form-action 'none'"
    )
    parts = {"style": style, "script": script, "policy": Markup(policy), "stamp": stamp}
    return _templates().get_template("page.html").generate(parts, document=document, data=data)


def _asset(name: str) -> Markup:
    return Markup((_ASSETS / name).read_text(encoding="utf-8"))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "anchor": lambda title: "to-" + re.sub(r"\W+", "-", title.lower()),
        "drawing": _drawing,
        "link": link,
        "prose": _prose,
        "breakable": _breakable,
        "shade": _shade,
    }
    return templates


def _drawing(chart: Chart) -> Markup:
    from unswayed.rendering.svg import drawing  # matplotlib is slow to load.

    return drawing(chart)


def link(cases: Cases) -> str:
    """The address at which the page shows them."""
    return "#cases?" + urlencode(list(_filters(cases)))


def _filters(cases: Cases, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in vars(cases).items():
        if isinstance(value, Cases):
            yield from _filters(value, f"{name}-")
        elif value not in (None, "", ()):
            yield prefix + name, ",".join(map(str, value if isinstance(value, tuple) else [value]))


def _prose(text: str) -> Markup:
    """A command between backticks is set as code."""
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(harmless(text)))))


def _breakable(name: str) -> Markup:
    """A long name then wraps between its parts, and not inside one."""
    return Markup("<wbr>").join(re.split(r"(?<=[/:._])(?=[^\W\d])", harmless(name)))


def _shade(cell: Cell) -> str:
    tinted = cell.unit is Unit.PERCENT and cell.value is not None
    return f"shade-{round(5 * (cell.value or 0))}" if tinted else ""
