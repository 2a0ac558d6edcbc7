"""A hosted model as the runner sees it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from unswayed.conversation import Request
from unswayed.digests import digest
from unswayed.models.budget import Budget
from unswayed.models.description import Description, KnownBy, sampling_at
from unswayed.models.hosted.batches import Batches
from unswayed.models.hosted.connection import Connection, check_key, limit_of
from unswayed.models.hosted.content import FRAME_SIDE, PICTURE_SIDE
from unswayed.models.hosted.pricing import Pricing
from unswayed.models.hosted.service import Service
from unswayed.models.hosted.session import HostedSession
from unswayed.models.protocol import Answer, Deliver

# A wave of a batch can take hours, so it holds as many videos' frames as memory safely allows.
_BATCH_SESSIONS = 64


class HostedModel:
    bundle = 1

    def __init__(self, service: Service) -> None:
        options = service.options
        self.name = service.name
        self.pricing = Pricing(service)
        self.budget = Budget()  # `cap_cost` puts a shared one in its place.
        self.batch = options.get("batch", False)
        self._identity: dict[str, Any] = {
            "provider": service.provider,
            "model": service.model,
            "address": service.address.url,
            "revision": options.get("revision"),
            "parameters": service.parameters,
            "transport": service.transport,
            "frame_size": options.get("image_size", FRAME_SIDE),
            "image_size": options.get("image_size", PICTURE_SIDE),
            # 0.1.0 sent these their images in another order, so its replies must not be reused.
            **({"prompting": 2} if service.image_places == "first" else {}),
        }
        self.sessions = options.get(
            "concurrency", _BATCH_SESSIONS if self.batch else service.concurrency
        )
        self._service = service
        self._ranks = count()
        self._connection: Connection | None = None
        self._batches: dict[Path, Batches] = {}

    @property
    def limit(self) -> int | None:
        return limit_of(self._service, self.budget)

    @property
    def description(self) -> Description:
        service, identity = self._service, self._identity
        return Description(
            name=self.name,
            short_name=service.model.rstrip("/").rpartition("/")[2],
            identity=identity,
            logprobs=bool(service.options.get("logprobs")),
            billing="priced" if self.pricing.known else "unknown",
            video="file" if service.transport == "native" else "frames",
            frame_side=identity["frame_size"],
            image_side=identity["image_size"],
            sampling=sampling_at(service.temperature),
            settings=service.parameters_for(self.limit, repeat=0),
            revision=identity["revision"],
            known_by=self._known_by,
            details={
                "address": service.address.url,
                "transport": service.transport,
                "batch": self.batch,
            },
        )

    @property
    def _known_by(self) -> KnownBy:
        """Any server can speak a provider's API, but then with a name that has no list price."""
        service = self._service
        if service.options.get("revision"):
            return "revision"
        providers = service.commercial and (service.address.is_home or self.pricing.known)
        return "provider" if providers else "name"

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        rank = next(self._ranks)
        async with AsyncExitStack() as cleanup:

            @cache  # A run that has all its replies needs no key.
            def opened() -> HostedSession:
                return HostedSession(
                    self._connect(), self._batches_in(folder), folder, rank, cleanup
                )

            async def answer(requests: Sequence[Request], deliver: Deliver) -> None:
                await opened().answer(requests, deliver)

            yield answer

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        while self._batches:
            await self._batches.popitem()[1].close()
        if connection:
            await connection.http.aclose()

    def check_key(self) -> None:
        check_key(self._service)

    def _connect(self) -> Connection:
        self._connection = self._connection or Connection(self._service, self.pricing, self.budget)
        return self._connection

    def _batches_in(self, folder: Path) -> Batches | None:
        connection = self._connect()
        if folder not in self._batches and (api := self._service.batch_api(connection.link)):
            self._batches[folder] = Batches(connection, api, folder, digest(self._identity))
        return self._batches.get(folder)
