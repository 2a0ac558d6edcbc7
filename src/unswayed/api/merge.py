"""`merge`: join the folders of a study's shards."""

from collections.abc import Iterable
from pathlib import Path

from unswayed.api.results import Run
from unswayed.running.merging import merge_runs
from unswayed.saving import StrPath


def merge(runs: Iterable[StrPath], out: StrPath) -> Run:
    """Write the run that one process would have made, which the unsharded call can resume.

    Raises `UnswayedError`, and writes nothing, if a shard is missing or has other settings.
    """
    merge_runs([Path(run) for run in runs], Path(out))
    return Run(out)
