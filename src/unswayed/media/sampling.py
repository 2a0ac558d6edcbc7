"""Which frames stand for a clip."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from unswayed.items import Video
from unswayed.media.limits import Unusable

# Matroska rounds times to a millisecond, which must not tip a sample into the frame before.
_ROUNDING = 0.002


@dataclass(frozen=True, slots=True)
class Sample:
    indices: tuple[int, ...]
    start: float
    duration: float

    def since_start(self, time: float) -> float:
        """A frame that was already on screen when the clip began counts as shown at 0."""
        return round(max(0.0, time - self.start), 6)


def sample(times: Sequence[float], ends: float, video: Video, count: int) -> Sample:
    """The frames on screen at the midpoints of `count` equal spans of the clip, each once.

    `times` says when each frame appears, in order, and `ends` when the last one goes.
    """
    start = max(times[0], video.start or 0.0)
    end = ends if video.end is None else min(ends, video.end)
    if not start < end:
        until = "the end" if video.end is None else f"{video.end:g} s"
        raise Unusable(
            f"there is nothing from {video.start or 0:g} s to {until} in this video of "
            f"{ends:g} s. Give start and end in seconds."
        )
    slack = min(_ROUNDING, (ends - times[0]) / len(times) / 4)
    moments = (start + (end - start) * (span + 0.5) / count for span in range(count))
    indices = {bisect_right(times, moment + slack) - 1 for moment in moments}
    return Sample(tuple(sorted(indices)), start, round(end - start, 6))
