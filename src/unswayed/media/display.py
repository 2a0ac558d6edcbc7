"""From a decoded frame to the picture that a player shows."""

import struct

from av import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorTrc, Interpolation, VideoReformatter
from av.video.stream import VideoStream
from PIL import Image
from PIL.Image import Transpose

from unswayed.media import limits
from unswayed.media.images import on_white

_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
# Without these flags, the pixels would depend on which instructions the processor has.
_EXACT = (
    Interpolation.BICUBIC
    | Interpolation.ACCURATE_RND
    | Interpolation.BITEXACT
    | Interpolation.FULL_CHR_H_INT
)
# Keyed by the signs of a, b, c and d, where the point (x, y) is shown at (ax + cy, bx + dy).
_TURNS = {
    (-1, 0, 0, 1): Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Transpose.ROTATE_180,
    (0, -1, 1, 0): Transpose.ROTATE_90,
    (0, 1, -1, 0): Transpose.ROTATE_270,
    (0, 1, 1, 0): Transpose.TRANSPOSE,
    (0, -1, -1, 0): Transpose.TRANSVERSE,
}


class Display:
    """Converts `count` frames of one stream. It keeps the colour tables, which are slow to make."""

    def __init__(self, stream: VideoStream, count: int) -> None:
        self._pixel_shape = float(stream.sample_aspect_ratio or 1)
        self._count = count
        self._reformatter = VideoReformatter()

    def image(self, frame: VideoFrame) -> Image.Image:
        width = max(1, round(frame.width * self._pixel_shape))
        limits.check_clip(self._count, width, frame.height)
        layout, hdr = frame.format, frame.color_trc in _HDR
        clear = layout.has_palette or any(part.is_alpha for part in layout.components)
        converted = self._reformatter.reformat(
            frame,
            width=width,
            format="rgba" if clear else "rgb24",
            interpolation=_EXACT,
            dst_color_trc=ColorTrc.IEC61966_2_1 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
            threads=1,
        )
        image = Image.fromarray(converted.to_ndarray())
        if clear:
            image = on_white(image)
        turn = _turn(frame)
        return image if turn is None else image.transpose(turn)


def _turn(frame: VideoFrame) -> Transpose | None:
    """Phones store the sensor's view, and a matrix that turns or mirrors it."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    a, b, c, d = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return _TURNS.get((_sign(a), _sign(b), _sign(c), _sign(d)))


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)
