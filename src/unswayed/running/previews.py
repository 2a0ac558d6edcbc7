"""What the model was shown, kept small for the report."""

import io
from collections.abc import Iterator, Sequence

from PIL.Image import Image, Resampling

from unswayed.conversation import Clip
from unswayed.running.store import Seen
from unswayed.running.study import Subject

_FRAME_SIDE = 256
_PICTURE_SIDE = 640


def previews(subjects: Sequence[Subject]) -> dict[str, bytes]:
    """A small JPEG of every frame and image."""
    images = {key: (image, time) for s in subjects for key, time, image in _views(s, s)}
    return {
        key: _jpeg(image, _PICTURE_SIDE if time is None else _FRAME_SIDE)
        for key, (image, time) in images.items()
    }


def shown(loaded: Subject, prepared: Subject) -> Seen:
    """Which previews the model sees, after any mitigation has chosen among them."""
    seen = [(key, time) for key, time, _ in _views(loaded, prepared)]
    return {"previews": seen, "notes": prepared.notes}


def media_in(seen: Seen) -> set[str]:
    """The digests of the media that the previews were made from."""
    return {key.partition("@")[0] for key, _ in seen["previews"]}


def _views(loaded: Subject, prepared: Subject) -> Iterator[tuple[str, float | None, Image]]:
    for whole, media in zip(loaded.media, prepared.media, strict=True):
        if isinstance(media, Clip):
            yield from ((f"{whole.digest}@{f.time:.4f}", f.time, f.image) for f in media.frames)
        else:
            yield whole.digest, None, media.image


def _jpeg(image: Image, side: int) -> bytes:
    small, buffer = image.copy(), io.BytesIO()
    small.thumbnail((side, side), Resampling.HAMMING)
    small.save(buffer, "JPEG", quality=70)
    return buffer.getvalue()
