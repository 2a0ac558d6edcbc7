"""Decoded media, kept for the runs that show it again, as each setting of a trial does."""

from pathlib import Path
from random import Random
from threading import Lock

from unswayed.conversation import Clip, Media
from unswayed.items import Video
from unswayed.media.loading import load_media, without_pixels

MOST_PIXELS = 1 << 28  # A gigabyte.


class KeptMedia:
    def __init__(self) -> None:
        self._kept: dict[object, Media] = {}
        self._pixels = 0
        self._lock, self._draw = Lock(), Random(0)

    def load(self, source: Video | Path, frames: int) -> Media:
        key = source, without_pixels(source, frames).digest  # The file may have changed.
        if media := self._kept.get(key):
            return media
        media = load_media(source, frames)
        with self._lock:
            if self._kept.setdefault(key, media) is media:
                self._pixels += _pixels(media)
            while self._pixels > MOST_PIXELS:
                # Runs go through the media in one order, so the oldest is the next to be wanted.
                self._pixels -= _pixels(self._kept.pop(self._draw.choice([*self._kept])))
        return media


def _pixels(media: Media) -> int:
    views = media.frames if isinstance(media, Clip) else (media,)
    return sum(each.image.width * each.image.height for each in views)
