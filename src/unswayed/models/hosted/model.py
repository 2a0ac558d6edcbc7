"""A hosted model as the runner sees it."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from unswayed.conversation import Request
from unswayed.digests import digest
from unswayed.models.budget import Budget
from unswayed.models.hosted.batches import Batches
from unswayed.models.hosted.connection import Connection, limit_of
from unswayed.models.hosted.content import FRAME_SIDE, PICTURE_SIDE
from unswayed.models.hosted.service import Service
from unswayed.models.hosted.session import Session
from unswayed.models.hosted.tariff import Tariff
from unswayed.models.protocol import Answer, Deliver

# A wave of a batch can take hours, so it holds as many videos' frames as memory safely allows.
_BATCH_SESSIONS = 64


class HostedModel:
    bundle = 1

    def __init__(self, service: Service) -> None:
        options = service.options
        self.name = service.name
        self.tariff = Tariff(service)
        self.budget = Budget()  # `cap_cost` puts a shared one in its place.
        self.batch = options.get("batch", False)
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
        self.sessions = options.get(
            "concurrency", _BATCH_SESSIONS if self.batch else service.concurrency
        )
        self._service = service
        self._ranks = count()
        self._connection: Connection | None = None
        self._batches: dict[Path, Batches] = {}
        self._keeper: asyncio.Task[None] | None = None

    @property
    def limit(self) -> int | None:
        return limit_of(self._service, self.budget)

    @property
    def details(self) -> Mapping[str, Any]:
        return {
            "transport": self._service.transport,
            "parameters": self._service.parameters_for(self.limit, repeat=0),
            "batch": self.batch,
        }

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        rank = next(self._ranks)
        async with AsyncExitStack() as cleanup:

            @cache  # A run that has all its replies needs no key.
            def opened() -> Session:
                return Session(self._connect(), self._batches_in(folder), folder, rank, cleanup)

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
            self._connection = Connection(self._service, self.tariff, self.budget)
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
