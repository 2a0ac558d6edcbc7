"""The largest media that is read. Each limit is checked before its memory is taken."""

PICTURE_PIXELS = 120_000_000  # A phone's 108-megapixel photo fits.
FRAME_PIXELS = 40_000_000  # 8K video has 33 million.
CLIP_PIXELS = 600_000_000  # All sampled frames together: 72 at 4K, or 289 at 1080p.
VIDEO_HOURS = 24
VIDEO_FRAMES = 6_000_000  # A whole day at 60 frames a second fits.
FILE_GIGABYTES = 200
STALL_SECONDS = 60.0


class Unusable(Exception):
    """What is wrong with a file, worded to follow its name."""


def check_size(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise Unusable(
            f"{width} x {height} is over the limit of {limit:,} pixels. Scale it down first."
        )


def check_clip(frames: int, width: int, height: int) -> None:
    check_size(width, height, FRAME_PIXELS)
    if frames * width * height > CLIP_PIXELS:
        raise Unusable(
            f"{frames} frames of {width} x {height} are over the limit of {CLIP_PIXELS:,} pixels "
            f"for one clip. Use --frames {CLIP_PIXELS // (width * height)} or scale it down."
        )
