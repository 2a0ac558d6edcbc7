"""For models that may be shown a turn's images before its text, wherever the text placed them."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from unswayed.conversation import Clip, Part, Picture
from unswayed.items import IMAGE_MARKER


def in_numbered_order(parts: Sequence[Part]) -> tuple[Part, ...]:
    """Where the text names pictures out of order, they go before it, by number and labelled.

    That is right whether a model keeps their places or has only their order to tell them by. A
    picture that the text does not name has the lowest number that is free.
    """
    labels = [
        _label(before) for before, part in pairwise(["", *parts]) if isinstance(part, Picture)
    ]
    free = (number for number in range(1, len(labels) + 1) if number not in labels)
    pictures = [part for part in parts if isinstance(part, Picture)]
    numbers = [label or next(free) for label in labels]
    if numbers == sorted(numbers):
        return tuple(parts)
    ordered = sorted(zip(numbers, pictures, strict=True), key=itemgetter(0))
    labelled = (part for number, picture in ordered for part in (f"<image {number}>", picture))
    clips = (part for part in parts if isinstance(part, Clip))
    return (*clips, *labelled, "\n" + "".join(part for part in parts if isinstance(part, str)))


def _label(before: Part) -> int | None:
    marker = isinstance(before, str) and IMAGE_MARKER.fullmatch(before, before.rfind("<"))
    return int(marker[1]) if marker else None
