"""The driver's side: handing each session to a free worker, and to another if that is lost."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from unswayed.conversation import Request
from unswayed.errors import ModelError, UnswayedError
from unswayed.models import Answer, Deliver, ModelOptions
from unswayed.running.workers import cluster, parcels
from unswayed.running.workers.actor import Actor, Profile

log = logging.getLogger(__name__)

_MOST_SESSIONS_EACH = 32
_SECONDS_TO_PLACE = 600
_SECONDS_TO_CLOSE = 5


@dataclass(eq=False)
class _Worker:
    actor: Any
    sessions: int = 0
    lost: bool = False


@dataclass
class _Crew:
    """The workers from their start until the pool is closed."""

    workers: list[_Worker]
    profile: Profile
    details: Mapping[str, Any]
    stack: ExitStack
    waiting: list[asyncio.Event] = field(default_factory=list)
    last_loss: str = ""

    @property
    def sessions_each(self) -> int:
        return min(self.profile.sessions, _MOST_SESSIONS_EACH)

    async def take(self) -> _Worker:
        """The least busy worker, once it has room."""
        while alive := [worker for worker in self.workers if not worker.lost]:
            worker = min(alive, key=lambda each: each.sessions)
            if worker.sessions < self.sessions_each:
                worker.sessions += 1
                return worker
            self.waiting.append(change := asyncio.Event())
            await change.wait()
        raise ModelError(
            f"Every worker has been lost. If they ran out of memory, lower --workers or --frames. "
            f"Of the last, Ray says: {self.last_loss}"
        )

    def release(self, worker: _Worker) -> None:
        worker.sessions -= 1
        self._wake()

    def lose(self, worker: _Worker, error: RayError) -> None:
        if not worker.lost:
            worker.lost = True
            ray.kill(worker.actor)  # One that is only out of reach would keep its GPU.
            self.last_loss = " ".join(str(error).split())[:600]
            left = sum(not each.lost for each in self.workers)
            log.warning("A worker was lost. %d of %d are left.", left, len(self.workers))
            self._wake()

    def _wake(self) -> None:
        while self.waiting:
            self.waiting.pop(0).set()


@dataclass
class _Session:
    """Takes a worker only when there is something to ask."""

    crew: _Crew
    number: int
    worker: _Worker | None = None
    sent: set[str] = field(default_factory=set)
    binding: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        unanswered = dict.fromkeys(requests)
        while asked := list(unanswered):
            worker = await self._bound()
            try:
                await self._send_media(worker, asked)
                async for ref in worker.actor.answer.remote(self.number, parcels.packed(asked)):
                    delivery = _unless_error(await ref)
                    self.crew.details = delivery.details
                    for place, reply in delivery.replies:
                        del unanswered[asked[place]]
                        deliver(asked[place], reply)
                return
            except RayTaskError:
                raise  # A fault in the model's code, which any other worker would meet too.
            except RayError as error:
                self.crew.lose(worker, error)

    async def end(self, *, wait: bool) -> None:
        if (worker := self.worker) and not worker.lost:
            try:
                ending = worker.actor.end.remote(self.number)
                if wait:
                    await ending
            except RayTaskError:
                raise
            except RayError as error:
                self.crew.lose(worker, error)
            finally:
                self.crew.release(worker)

    async def _bound(self) -> _Worker:
        async with self.binding:
            if self.worker is None or self.worker.lost:
                self.worker, self.sent = await self.crew.take(), set()
            return self.worker

    async def _send_media(self, worker: _Worker, requests: Sequence[Request]) -> None:
        async with self.binding:
            media = parcels.media_of(requests)
            if new := {digest: each for digest, each in media.items() if digest not in self.sent}:
                await worker.actor.receive.remote(self.number, ray.put(new))
                self.sent |= new.keys()


class Pool:
    """A `Model`. Its identity is the workers' own, since it may depend on their hardware."""

    def __init__(
        self, name: str, options: ModelOptions, size: int, address: str | None, gpus: float | None
    ) -> None:
        self.name = name
        self._options, self._size, self._address, self._gpus = options, size, address, gpus
        self._numbers = count()
        self._running: _Crew | None = None
        self._last: _Crew | None = None  # Still describes the model after it is closed.

    @property
    def identity(self) -> Mapping[str, Any]:
        return self._crew.profile.identity

    @property
    def details(self) -> Mapping[str, Any]:
        return {**(self._last or self._crew).details, "workers": self._size}

    @property
    def sessions(self) -> int:
        return self._size * self._crew.sessions_each

    @property
    def bundle(self) -> int:
        return self._crew.profile.bundle

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        session, completed = _Session(self._crew, next(self._numbers)), False
        try:
            yield session.answer
            completed = True
        finally:
            # A run that is stopping does not wait for a worker in the middle of a long reply.
            await session.end(wait=completed)

    async def close(self) -> None:
        crew, self._running = self._running, None
        if crew:
            with crew.stack, suppress(RayError):
                closing = [each.actor.close.remote() for each in crew.workers if not each.lost]
                ray.get(closing, timeout=_SECONDS_TO_CLOSE)

    @property
    def _crew(self) -> _Crew:
        if self._running is None:
            with ExitStack() as stack:
                stack.enter_context(cluster.connected(self._address))
                actors = self._place(stack)
                profile = self._open(actors)
                workers = [_Worker(actor) for actor in actors]
                self._running = _Crew(workers, profile, profile.details, stack.pop_all())
                self._last = self._running
        return self._running

    def _place(self, stack: ExitStack) -> list[Any]:
        kind = ray.remote(Actor).options(
            **cluster.resources_for(self.name, self._options, self._size, self._gpus),
            scheduling_strategy="SPREAD",
            max_concurrency=2 * _MOST_SESSIONS_EACH,
        )
        actors = [kind.remote() for _ in range(self._size)]
        for actor in actors:
            stack.callback(ray.kill, actor)
        return actors

    def _open(self, actors: Sequence[Any]) -> Profile:
        try:
            places = ray.get([actor.node.remote() for actor in actors], timeout=_SECONDS_TO_PLACE)
            chosen = os.environ.get("OMP_NUM_THREADS")
            opening = [
                actor.open.remote(self.name, self._options, chosen or str(threads))
                for actor, threads in zip(actors, cluster.threads_on(places), strict=True)
            ]
            profiles: list[Profile] = [_unless_error(each) for each in ray.get(opening)]
        except GetTimeoutError as error:
            raise UnswayedError(
                f"Ray found no room for {self._size} workers in {_SECONDS_TO_PLACE // 60} minutes. "
                "See what is free with `ray status`, or lower --workers."
            ) from error
        except RayError as error:
            raise UnswayedError(
                f"A worker could not start. Is unswayed installed on every node? Ray says: {error}"
            ) from error
        first, identities = profiles[0], [profile.identity for profile in profiles]
        differing = sorted(
            key
            for key in set[str]().union(*identities)
            if any(identity.get(key) != first.identity.get(key) for identity in identities)
        )
        if differing:
            raise UnswayedError(
                f"The workers' copies of {self.name} differ in {', '.join(differing)}. "
                "Give every node the same files, and set --dtype if their hardware differs."
            )
        return first


def _unless_error(result: Any) -> Any:
    if isinstance(result, UnswayedError):
        raise result
    return result
