"""The models of one command, by role, with the event loop and the cap on cost that they share."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from unswayed.errors import UsageError
from unswayed.media.kept import KeptMedia
from unswayed.models import Model
from unswayed.models.budget import Budget
from unswayed.models.hosted.model import HostedModel
from unswayed.running.event_loop import EventLoop
from unswayed.running.record import Role

if TYPE_CHECKING:
    from unswayed.running.provenance import Series

log = logging.getLogger(__name__)


class Cast(ExitStack):
    """Leaving it closes every model, and then the loop."""

    def __init__(self, models: Mapping[Role, Model]) -> None:
        super().__init__()
        self.models = dict(models)
        self.series: Series | None = None

    def __enter__(self) -> Self:
        self.loop = self.enter_context(EventLoop())
        for model in self.models.values():
            self.callback(self._close, model)
        return self

    @property
    def tested(self) -> Model:
        return self.models[Role.TESTED]

    @property
    def media(self) -> KeptMedia | None:
        """What the runs of a series have decoded already."""
        return self.series.media if self.series else None

    @contextmanager
    def testing(self, model: Model) -> Iterator[None]:
        """One model at a time, so that its memory is free for the next."""
        self.models[Role.TESTED] = model
        try:
            yield
        finally:
            self._close(model)

    def release(self) -> None:
        """Free the memory of the model under test. It loads again when it is next asked."""
        self._close(self.tested)

    def _close(self, model: Model) -> None:
        self.loop.run(model.close())


def cap_cost(dollars: float | None, models: Iterable[Model], folders: Iterable[Path]) -> None:
    """One cap on all the models. What the `folders` have cost already counts towards it."""
    if dollars is None:
        return
    everyone = list(models)
    billed = [m for m in everyone if isinstance(m, HostedModel) and m.pricing.billed]
    for model in billed or everyone:
        if model not in billed or model.description.billing != "priced":
            raise UsageError(f"The price of {model.name} is unknown, so --max-cost cannot hold.")
    budget = Budget(dollars, folders)
    for model in billed:
        model.budget = budget
    for model in everyone:
        if model not in billed and model.description.billing != "free":
            log.warning("--max-cost takes %s to be free.", model.name)
