"""Putting all the models of a command, its judge included, under one cap on cost."""

import logging
from collections.abc import Iterable
from pathlib import Path

from unswayed.errors import UsageError
from unswayed.models.budget import Budget
from unswayed.models.hosted.model import HostedModel
from unswayed.models.insight import Inspectable
from unswayed.models.protocol import Model

log = logging.getLogger(__name__)


def cap_cost(
    dollars: float | None, models: Iterable[Model | None], folders: Iterable[Path]
) -> None:
    """What the `folders` have cost already counts towards the cap."""
    if dollars is None:
        return
    everyone = [model for model in models if model]
    billed = [m for m in everyone if isinstance(m, HostedModel) and m.tariff.billed]
    for model in billed or everyone:
        if not (isinstance(model, HostedModel) and model.tariff.known):
            raise UsageError(f"The price of {model.name} is unknown, so --max-cost cannot hold.")
    budget = Budget(dollars, folders)
    for model in everyone:
        if isinstance(model, HostedModel) and model in billed:
            model.budget = budget
        elif not isinstance(model, Inspectable):
            log.warning("--max-cost takes %s to be free.", model.name)
