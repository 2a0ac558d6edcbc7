"""The requests about one video: its media is encoded once, and one request warms the cache."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from unswayed.conversation import Clip, Media, Request
from unswayed.errors import ModelError
from unswayed.models.hosted.batches import Batches
from unswayed.models.hosted.connection import Connection, failure
from unswayed.models.hosted.content import Encoded, Piece, encoded_messages, stills
from unswayed.models.hosted.faults import Fault, Kind, translated
from unswayed.models.hosted.references import References
from unswayed.models.hosted.warming import Prefix, WentCold
from unswayed.models.hosted.wire import Chunks, Json, chunks, merged
from unswayed.models.protocol import Deliver
from unswayed.models.tasks import together, with_grace

_MAY_BE_BILLED = (Kind.TIMED_OUT, Kind.DROPPED, Kind.MALFORMED)
_TRY_ANOTHER = (Kind.RATE_LIMITED, Kind.OVERLOADED, Kind.GLITCH, Kind.MALFORMED, Kind.DROPPED)


class HostedSession:
    def __init__(
        self,
        connection: Connection,
        batches: Batches | None,
        folder: Path,
        rank: int,
        cleanup: AsyncExitStack,
    ) -> None:
        self._connection = connection
        self._service = connection.service
        self._batches = batches
        self._folder = folder
        self._rank = rank
        self._cleanup = cleanup
        self._prepared: dict[str, tuple[Piece, ...]] = {}
        self._unusable: dict[str, Fault] = {}
        self._preparing = asyncio.Lock()
        self._prefixes = dict[tuple[str, ...], Prefix]()
        self._references = References(connection.server)

    async def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        if any(request.steering for request in requests):
            raise ModelError(
                f"Steering needs a model's weights, and {self._service.name} has none."
            )
        await together(self._answer(request, deliver) for request in requests)

    async def _answer(self, request: Request, deliver: Deliver) -> None:
        media = [each for message in request.messages for each in message.media]
        try:
            await self._prepare(media)
            body = partial(self._body, request, self._connection.limit(request))
            if self._batches and await self._batches.answered(request, body, deliver):
                return
            key = tuple(each.digest for each in media)
            if key not in self._prefixes:
                self._prefixes[key] = Prefix(self._rank, has_media=bool(media))
            attempt = partial(self._attempt, request, self._prefixes[key], deliver)
            while True:
                with suppress(WentCold):
                    await self._connection.retrier.call(attempt, self._prefixes[key].turn)
                    return
        except Fault as fault:
            deliver(request, failure(fault))

    async def _prepare(self, media: Sequence[Media]) -> None:
        async with self._preparing:
            for each in media:
                if each.digest not in self._prepared and each.digest not in self._unusable:
                    try:
                        self._prepared[each.digest] = await self._pieces(each)
                    except Fault as fault:
                        self._unusable[each.digest] = fault
                if each.digest in self._unusable:
                    raise self._unusable[each.digest]

    async def _pieces(self, media: Media) -> tuple[Piece, ...]:
        service = self._service
        if isinstance(media, Clip) and service.transport == "native":
            upload = partial(service.video_part, self._connection.link, media, self._cleanup)
            return (await self._connection.retrier.call(upload, proves=False),)
        if isinstance(media, Clip) and len(media.frames) > service.most_images:
            raise ModelError(f"{service.name} takes {service.most_images} images. Lower --frames.")
        return await asyncio.to_thread(stills, media, service.options.get("image_size"))

    def _body(
        self, request: Request, limit: int | None, change: Callable[[Json], Json] = dict
    ) -> Chunks:
        service = self._service
        turns = encoded_messages(request, self._prepared, service.image_places != "kept")
        parameters = service.parameters_for(limit, request.repeat)
        body = chunks(change(merged(service.conversation(request, turns), parameters)))
        images = sum(isinstance(piece, Encoded) for turn in turns for piece in turn.pieces)
        if images > service.most_images or sum(map(len, body)) > service.most_bytes:
            limits = f"{service.most_images} images and {service.most_bytes // 10**6} MB"
            raise Fault(Kind.REJECTED, f"The request is too large: {service.name} takes {limits}")
        return body

    async def _attempt(self, request: Request, prefix: Prefix, deliver: Deliver) -> None:
        prefix.check()
        held, limit = await self._connection.reserve(request, self._folder)
        sent = dict(self._prepared)
        try:
            with self._connection.budget.in_flight():
                await with_grace(self._exchange(request, limit, held, deliver))
        except Fault as fault:
            # After a time-out or a rejection, going one at a time would only be slow.
            if fault.kind not in _TRY_ANOTHER:
                prefix.was_read()
            if self._service.lost_upload(fault):
                await self._upload_again(request, sent)
                raise Fault(Kind.GLITCH, str(fault)) from None
            raise
        prefix.was_read()

    async def _exchange(
        self, request: Request, limit: int | None, held: float, deliver: Deliver
    ) -> None:
        connection = self._connection
        cost = held  # Unless the service says otherwise, it may have done all the work.
        response = None
        try:
            body = partial(self._body, request, limit)
            has_media = any(message.media for message in request.messages)
            with translated():
                async with asyncio.timeout(self._service.timeout):
                    response, request_id = await self._references.send(body, has_media=has_media)
            reply = connection.reply(response, request, limit, request_id)
            cost = held if reply.cost is None else reply.cost
            deliver(request, reply)
        except Fault as fault:
            unstated = held if fault.kind in _MAY_BE_BILLED else 0
            cost = connection.pricing.stated_cost(response) or unstated
            raise
        finally:
            connection.budget.charge(self._folder, cost - held)

    async def _upload_again(self, request: Request, sent: dict[str, tuple[Piece, ...]]) -> None:
        async with self._preparing:
            for message in request.messages:
                for clip in (each for each in message.media if isinstance(each, Clip)):
                    if self._prepared[clip.digest] is sent[clip.digest]:
                        video_part = await self._service.video_part(
                            self._connection.link, clip, self._cleanup
                        )
                        self._prepared[clip.digest] = (video_part,)
