"""Content hashes, which decide what may be reused, and the folder for what is kept between runs."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_WORTH_REMEMBERING = 1 << 20
_SETTLED_NS = 2_000_000_000
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def digest(*values: object) -> str:
    """A hash of JSON-like values that is the same in every process."""
    return hashlib.sha256(_encode(values).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A hash of a file's bytes. A large file is read again only after it has been written to."""
    status = path.stat()
    # Two writes within one tick of the file system's clock leave the same timestamps.
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    if status.st_size < _WORTH_REMEMBERING or not settled:
        return _hash_bytes(path)
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder() / "digests" / digest(path.resolve(), stamp)
    with suppress(OSError):
        if len(remembered := note.read_text()) == 32:
            return remembered
    value = _hash_bytes(path)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(value)
    return value


def cache_folder() -> Path:
    """Where results that can be made again are kept: UNSWAYED_CACHE, or the user's cache."""
    return Path(os.environ.get("UNSWAYED_CACHE") or user_cache_path("unswayed"))


def _hash_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
