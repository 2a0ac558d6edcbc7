"""A hosted model as the runner sees it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from itertools import count
from pathlib import Path

from unswayed.conversation import Request
from unswayed.digests import digest
from unswayed.errors import UsageError
from unswayed.models.hosted.batches import Batches
from unswayed.models.hosted.connection import Connection, limit_of
from unswayed.models.hosted.content import FRAME_SIDE, PICTURE_SIDE
from unswayed.models.hosted.service import Service
from unswayed.models.hosted.session import Session
from unswayed.models.hosted.spending import Ledger, Tariff
from unswayed.models.protocol import Answer, Deliver

# A wave of a batch can take hours, so it holds as many videos' frames as memory safely allows.
_BATCH_SESSIONS = 64


class HostedModel:
    bundle = 1

    def __init__(self, service: Service) -> None:
        options = service.options
        self.name = service.name
        self.tariff = Tariff(service)
        if "max_cost" in options and not self.tariff.known:
            raise UsageError(f"The price of {self.name} is unknown, so --max-cost cannot hold.")
        self.batch = options.get("batch", False)
        self.limit = limit_of(service)
        self.identity = {
            "provider": service.provider,
            "model": service.model,
            "address": service.address.url,
            "revision": options.get("revision"),
            "parameters": service.parameters,
            "transport": service.transport,
            "frame_size": options.get("image_size", FRAME_SIDE),
            "image_size": options.get("image_size", PICTURE_SIDE),
        }
        self.details = {
            "transport": service.transport,
            "parameters": service.parameters_for(self.limit, repeat=0),
            "batch": self.batch,
        }
        self.sessions = options.get(
            "concurrency", _BATCH_SESSIONS if self.batch else service.concurrency
        )
        self._service = service
        self._ledger = Ledger(self.name)
        self._ranks = count()
        self._connection: Connection | None = None
        self._batches: dict[Path, Batches] = {}
        self._keeper: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        rank = next(self._ranks)
        async with AsyncExitStack() as cleanup:

            @cache  # A run that has all its replies needs no key.
            def opened() -> Session:
                connection = self._connect()
                self._ledger.open(folder)
                return Session(connection, self._batches_in(folder), folder, rank, cleanup)

            async def answer(requests: Sequence[Request], deliver: Deliver) -> None:
                await opened().answer(requests, deliver)

            yield answer

    async def close(self) -> None:
        if self._keeper and not self._keeper.done():
            await asyncio.sleep(0)  # A task that has not started would skip its cleanup.
            self._keeper.cancel()
            await asyncio.wait([self._keeper])

    def _connect(self) -> Connection:
        if self._connection is None or self._connection.loop is not asyncio.get_running_loop():
            self._connection = Connection(self._service, self.tariff, self._ledger)
            self._batches = {}
            self._keeper = asyncio.create_task(self._keep(self._connection))
        return self._connection

    async def _keep(self, connection: Connection) -> None:
        """Cancelled by `close`, or by the end of the event loop that the sockets belong to."""
        try:
            await asyncio.Event().wait()
        finally:
            self._connection = None
            for batches in self._batches.values():
                await batches.close()
            await connection.http.aclose()

    def _batches_in(self, folder: Path) -> Batches | None:
        connection = self._connect()
        if folder not in self._batches and (api := self._service.batch_api(connection.link)):
            self._batches[folder] = Batches(connection, api, folder, digest(self.identity))
        return self._batches.get(folder)
