"""Generate a video benchmark that no model can have been trained on."""

from math import ceil
from pathlib import Path

from unswayed.datasets.synthetic import PER_VIDEO, synthesize
from unswayed.errors import UsageError
from unswayed.items import Dataset

_VIDEOS = 20


def synth(
    out: str | Path, *, videos: int | None = None, questions: int | None = None, seed: int = 0
) -> Dataset:
    """Write animated clips and questions about them to the folder `out`, and return them.

    Give the size in `videos` (20 by default, with 12 questions each) or in `questions`. The same
    seed gives the same dataset, and a larger size extends a smaller one.
    """
    if questions is not None:
        if videos is not None:
            raise UsageError("Give the size as --videos or as --questions, not both.")
        if questions < 1:
            raise UsageError(f"--questions must be at least 1, not {questions}.")
        videos = ceil(questions / PER_VIDEO)
    videos = _VIDEOS if videos is None else videos
    return synthesize(Path(out).expanduser(), videos=videos, seed=seed, limit=questions)
