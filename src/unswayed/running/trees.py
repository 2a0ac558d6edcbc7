"""Grouping items by the media they share, and loading that media once."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from unswayed.conversation import Media
from unswayed.digests import digest
from unswayed.errors import MediaError
from unswayed.items import Item, Video
from unswayed.media import load_media, media_digest, without_pixels
from unswayed.media.kept import KeptMedia
from unswayed.running.record import Conditions
from unswayed.running.store import ITEM
from unswayed.running.writer import Hashes
from unswayed.scenarios.conversations import Subject

log = logging.getLogger(__name__)

_UNREADABLE = "unreadable"


def hashes(items: Sequence[Item]) -> list[Hashes]:
    """They cover the media's bytes, and not where the files lie."""
    hashed = _hashed(source for item in items for source in sources(item))

    def content(item: Item) -> str:
        bare = replace(item, video=None, images=(), categories=(), dataset="", tags={})
        # Without defaults, so that a field added in a later release changes no hash.
        text = ITEM.dump_json(bare, exclude_defaults=True).decode()
        return digest(text, [hashed[source] for source in sources(item)])

    return list(map(Hashes, map(content, items), clusters(items), strict=False))


def clusters(items: Sequence[Item]) -> list[str]:
    """Equal for questions on one video or the same images, copies included, or with one stem."""
    files = [(Video(item.video.path),) if item.video else item.images for item in items]
    hashed = _hashed(file for own in files for file in own)
    return [
        digest([hashed[file] if hashed[file] != _UNREADABLE else file for file in own] or item.stem)
        for item, own in zip(items, files, strict=True)
    ]


def bundles(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Whole trees, several together where each alone has fewer than `size` questions."""
    trees: dict[object, list[Item]] = {}
    for item in items:
        trees.setdefault(item.video or item.tree, []).append(item)
    bundle: list[Item] = []
    for tree in trees.values():
        if bundle and len(bundle) + len(tree) > size:
            yield bundle
            bundle = []
        bundle += tree
    if bundle:
        yield bundle


def load(
    items: Sequence[Item], conditions: Conditions, kept: KeptMedia | None = None
) -> list[Subject]:
    @cache
    def loaded(source: Video | Path) -> Media | MediaError:
        try:
            return (kept.load if kept else load_media)(source, conditions.frames)
        except MediaError as error:
            log.warning("%s", error)
            return error

    def subject(item: Item) -> Subject:
        media = [loaded(source) for source in sources(item)] if conditions.media else []
        failure = " ".join(str(each) for each in media if isinstance(each, MediaError))
        usable = tuple(each for each in media if not isinstance(each, MediaError))
        return Subject(item, usable, failure=failure or None)

    return [subject(item) for item in items]


def undecoded(items: Sequence[Item], conditions: Conditions) -> list[Subject]:
    """With media that has no pixels, which is enough to find stored replies."""
    empty = cache(partial(without_pixels, frames=conditions.frames))
    return [Subject(item, tuple(map(empty, sources(item)))) for item in items]


def _hashed(files: Iterable[Video | Path]) -> dict[Video | Path, str]:
    def hash_of(source: Video | Path) -> str:
        try:
            return media_digest(source)
        except MediaError:
            return _UNREADABLE  # Loading it will fail too, and name the cause.

    distinct = list(dict.fromkeys(files))
    with ThreadPoolExecutor() as threads:
        return dict(zip(distinct, threads.map(hash_of, distinct), strict=True))


def sources(item: Item) -> tuple[Video | Path, ...]:
    return (item.video, *item.images) if item.video else item.images
