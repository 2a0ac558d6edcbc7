"""`merge`: join the folders of a study's shards."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from unswayed.analysis.results import Results
from unswayed.running.merging import merge_runs


def merge(runs: Iterable[str | PathLike[str]], out: str | PathLike[str]) -> Results:
    """Write the run that one process would have made, which the unsharded call can resume.

    Raises `UnswayedError`, and writes nothing, if a shard is missing or has other settings.
    """
    merge_runs([Path(run) for run in runs], Path(out))
    return Results(out)
