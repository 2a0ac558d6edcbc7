"""A result that prints itself on a terminal and in a notebook."""

from abc import ABC, abstractmethod

from rich.console import RenderableType

from unswayed.reporting.documents import Section
from unswayed.reporting.markup import notebook_html
from unswayed.reporting.terminal import plain_text, renderable


class Shown(ABC):
    @abstractmethod
    def document(self) -> Section: ...

    def __repr__(self) -> str:
        return plain_text(self.document())

    def __rich__(self) -> RenderableType:
        return renderable(self.document())

    def _repr_html_(self) -> str:
        return notebook_html(self.document())
