"""A result that prints itself on a terminal and in a notebook."""

from abc import ABC, abstractmethod

from rich.console import RenderableType

from unswayed.rendering.documents import Section
from unswayed.rendering.markup import notebook_html
from unswayed.rendering.terminal import plain_text, renderable, show


class Shown(ABC):
    @abstractmethod
    def document(self) -> Section: ...

    def show(self) -> None:
        """Print it to stdout, as the command does."""
        show(self.document())

    def __repr__(self) -> str:
        return plain_text(self.document())

    __str__ = __repr__

    def __rich__(self) -> RenderableType:
        return renderable(self.document())

    def _repr_html_(self) -> str:
        return notebook_html(self.document())
