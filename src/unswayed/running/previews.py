"""What the model was shown, kept small for the report."""

import io
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from PIL.Image import Image, Resampling

from unswayed.conversation import Clip, Media, Request
from unswayed.running.store import Seen
from unswayed.scenarios.conversations import Subject

_FRAME_SIDE = 256
_PICTURE_SIDE = 640
_made = WeakKeyDictionary[Media, dict[str, bytes]]()  # For as long as the media is kept.


def previews(subjects: Sequence[Subject]) -> dict[str, bytes]:
    """A small JPEG of every frame and image."""
    jpegs: dict[str, bytes] = {}
    for media in dict.fromkeys(each for subject in subjects for each in subject.media):
        if media not in _made:
            side = _FRAME_SIDE if isinstance(media, Clip) else _PICTURE_SIDE
            _made[media] = {key: _jpeg(image, side) for key, _, image in _views([media])}
        jpegs |= _made[media]
    return jpegs


def shown(subject: Subject, sent: Request) -> Seen:
    """What the model sees of the subject, after any mitigation has chosen among its frames."""
    # A blanked frame has the time of a real one, and not its image.
    frames = {(f.time, id(f.image)) for message in sent.messages for f in message.frames}
    views = [
        (key, time, image)
        for key, time, image in _views(subject.media)
        if time is None or (time, id(image)) in frames
    ]
    sides = sorted(
        (max(image.size), "image" if time is None else "frame") for _, time, image in views
    )
    return {
        "previews": [(key, time) for key, time, _ in views],
        "sides": {kind: side for side, kind in sides},
        "notes": sent.notes or {},
    }


def media_in(seen: Seen) -> set[str]:
    """The digests of the media that the previews were made from."""
    return {key.partition("@")[0] for key, _ in seen["previews"]}


def _views(all_media: Sequence[Media]) -> Iterator[tuple[str, float | None, Image]]:
    for media in all_media:
        if isinstance(media, Clip):
            yield from ((f"{media.digest}@{f.time:.4f}", f.time, f.image) for f in media.frames)
        else:
            yield media.digest, None, media.image


def _jpeg(image: Image, side: int) -> bytes:
    small, buffer = image.copy(), io.BytesIO()
    small.thumbnail((side, side), Resampling.HAMMING)
    small.save(buffer, "JPEG", quality=70)
    return buffer.getvalue()
