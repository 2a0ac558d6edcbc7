"""Blocks as HTML."""

from html import escape

from unswayed.reporting.documents import Block
from unswayed.reporting.terminal import plain_text


def notebook_html(*blocks: Block) -> str:
    """For `_repr_html_`: a fragment that brings its own style."""
    return f"<pre>{escape(plain_text(*blocks))}</pre>"


def page_html(document: Block) -> str:
    """A self-contained page of the document, with its figures."""
    return f'<!doctype html><meta charset="utf-8">{notebook_html(document)}'
