"""One request goes ahead, so that the others about a video find it in the service's cache."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

FRESH_SECONDS = 240  # The shortest-lived caches last five minutes.
_LEAD = 2  # A video is warmed this many videos early, so that connections never stand idle.


class WentCold(Exception):
    """The cache may have lapsed while the request was waiting for a connection."""


class Prefix:
    """Requests that arrive before the first has been read would each pay for the media in full."""

    def __init__(self, rank: int, *, has_media: bool) -> None:
        self._rank = rank
        self._read_at = -math.inf if has_media else math.inf
        self._alone = asyncio.Lock()
        self._leader: object = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[int]:
        """Yields the rank at which the request should queue."""
        if not self._warm:
            async with self._alone:
                if not self._warm:
                    self._leader = asyncio.current_task()
                    yield self._rank - _LEAD
                    return
        yield self._rank

    def check(self) -> None:
        if not (self._warm or self._leader is asyncio.current_task()):
            raise WentCold

    def was_read(self) -> None:
        self._read_at = max(self._read_at, time.monotonic())

    @property
    def _warm(self) -> bool:
        return time.monotonic() - self._read_at < FRESH_SECONDS
