"""What all sessions of a model share within one event loop."""

import asyncio
from dataclasses import replace
from typing import Any

from unswayed.conversation import Reply, Request, Stop
from unswayed.errors import ModelError
from unswayed.models.hosted.faults import Fault, Kind
from unswayed.models.hosted.service import ROOM_TO_THINK, Service
from unswayed.models.hosted.spending import Cap, Ledger, Tariff
from unswayed.models.hosted.traffic import Traffic

_MOST_HALVINGS = 6


class Connection:
    def __init__(self, service: Service, tariff: Tariff, ledger: Ledger) -> None:
        address = service.address
        if service.commercial and not (address.foreign or address.key or address.login):
            raise ModelError(f"{service.name} needs a key. {address.advice}")
        self.service = service
        self.tariff = tariff
        self.ledger = ledger
        self.http = address.connect(service.timeout)
        self.link = service.link(self.http)
        self.traffic = Traffic(service)
        self.cap = Cap(service.options.get("max_cost"), ledger, tariff)
        self.loop = asyncio.get_running_loop()

    def limit(self, request: Request) -> int | None:
        own = request.max_tokens
        return self.service.limit_for_answer(own) if own else limit_of(self.service)

    def limits(self, request: Request) -> list[int | None]:
        """The token limit, and then lower ones that a cap may put in place of a default."""
        if request.max_tokens or "max_tokens" in self.service.options:
            return [self.limit(request)]
        lower = (ROOM_TO_THINK >> halvings for halvings in range(1, _MOST_HALVINGS + 1))
        return [self.limit(request), *map(self.service.limit_for_answer, lower)]

    def reply(
        self,
        response: Any,
        request: Request,
        limit: int | None,
        request_id: str | None = None,
        *,
        batch: bool = False,
    ) -> Reply:
        reply = self.service.reply(response, request, request_id)
        capped = not request.max_tokens and limit != self.service.limit
        if reply.stop is Stop.TRUNCATED and capped:
            # Without the cap it might have finished, so it must not be kept as this model's.
            reason = f"Cut off at {limit:,} tokens by --max-cost. Raise that, or set --max-tokens."
            reply = replace(reply, stop=Stop.ERROR, reason=reason)
        return replace(reply, cost=self.tariff.cost(reply.usage, batch=batch))


def limit_of(service: Service) -> int | None:
    """A cap on cost needs a bound on each reply."""
    budget = max(0, service.options.get("thinking_budget", 0))
    return service.limit or (ROOM_TO_THINK + budget if "max_cost" in service.options else None)


def failure(fault: Fault) -> Reply:
    return Reply("", Stop.REFUSED if fault.kind is Kind.BLOCKED else Stop.ERROR, reason=str(fault))
