"""Grouping items by the media they share, and loading that media once."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

from unswayed.conversation import Media
from unswayed.digests import digest
from unswayed.errors import MediaError
from unswayed.items import Item, Video
from unswayed.media import load_clip, load_picture, media_digest
from unswayed.running.record import Conditions
from unswayed.running.store import ITEM
from unswayed.running.study import Subject

log = logging.getLogger(__name__)


def contents(items: Sequence[Item]) -> list[str]:
    """A hash of each item that covers its media's bytes, and not where the files lie."""
    distinct = list(dict.fromkeys(source for item in items for source in sources(item)))
    with ThreadPoolExecutor() as threads:
        hashed = dict(zip(distinct, threads.map(_hash, distinct), strict=True))

    def content(item: Item) -> str:
        bare = replace(item, video=None, images=(), categories=(), dataset="", tags={})
        # Without defaults, so that a field added in a later release changes no hash.
        text = ITEM.dump_json(bare, exclude_defaults=True).decode()
        return digest(text, [hashed[source] for source in sources(item)])

    return [content(item) for item in items]


def bundles(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Whole trees, several together where each alone has fewer than `size` questions."""
    trees: dict[object, list[Item]] = {}
    for item in items:
        trees.setdefault(item.video or item.cluster, []).append(item)
    bundle: list[Item] = []
    for tree in trees.values():
        if bundle and len(bundle) + len(tree) > size:
            yield bundle
            bundle = []
        bundle += tree
    if bundle:
        yield bundle


def load(items: Sequence[Item], conditions: Conditions) -> list[Subject]:
    @cache
    def loaded(source: Video | Path) -> Media | MediaError:
        try:
            if isinstance(source, Video):
                return load_clip(source, conditions.frames)
            return load_picture(source)
        except MediaError as error:
            log.warning("%s", error)
            return error

    def subject(item: Item) -> Subject:
        media = [loaded(source) for source in sources(item)] if conditions.media else []
        failure = " ".join(str(each) for each in media if isinstance(each, MediaError))
        usable = tuple(each for each in media if not isinstance(each, MediaError))
        return Subject(item, usable, failure=failure or None)

    return [subject(item) for item in items]


def _hash(source: Video | Path) -> str:
    try:
        return media_digest(source)
    except MediaError:
        return "unreadable"  # Loading it will fail too, and name the cause.


def sources(item: Item) -> tuple[Video | Path, ...]:
    return (item.video, *item.images) if item.video else item.images
