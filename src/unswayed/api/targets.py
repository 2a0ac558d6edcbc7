"""The files that a user asks to have written."""

from pathlib import Path

from unswayed.errors import UsageError
from unswayed.running.store import FILE_NAME
from unswayed.saving import StrPath


def checked_target(given: StrPath, option: str, example: str) -> Path:
    """A file that may be written. A slip of the keyboard must not cost a run its replies."""
    path = Path(given)
    if path.is_dir():
        raise UsageError(f"{option} {path} is a folder. Name a file, such as {path / example}.")
    if path.resolve().name.startswith(FILE_NAME):
        raise UsageError(f"{option} {path} would replace a run's store. Name another file.")
    return path
