"""Finding the videos and images that rows name."""

import hashlib
import os
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from unswayed.datasets.cells import BadRow, quoted, text
from unswayed.digests import cache_folder

VIDEO_EXTENSIONS = (".mp4", ".avi", ".mkv", ".webm", ".mov", ".m4v")
_VIDEO_FOLDERS = (
    "videos",
    "video",
    "data",
    "NExTVideo",
    "YouTubeClips",
    "TestVideo",
    "TrainValVideo",
)
_ADDRESS = re.compile(r"(?:https?|s3|gs|hf|ftp)://|data:", re.IGNORECASE)


class Shelf:
    """The media of one file. A path comes back whether or not it exists; `absent` says which."""

    def __init__(self, file: Path, media_root: Path | None) -> None:
        self.root = (media_root or file.parent).resolve()
        self.absent: set[Path] = set()
        # Benchmarks keep their annotations beside the media, or in a folder beside it.
        self._roots = [self.root] if media_root else [self.root, self.root.parent]
        self._chosen = media_root is not None
        self._found: dict[tuple[str, ...], Path] = {}
        self._folders: dict[str, str] = {}

    def file(self, *names: str) -> Path:
        """The first of these paths that exists below the root."""
        if names not in self._found:
            if _ADDRESS.match(names[0]):
                raise BadRow(f"{quoted(names[0])} is an address. Download it and give its path.")
            tried = (self._absolute(each) for name in names for each in _spellings(name))
            found = next(filter(os.path.exists, tried), None)
            self._found[names] = Path(found or self._absolute(names[0]))
            if not found:
                self.absent.add(self._found[names])
        return self._found[names]

    def video(self, *stems: str) -> Path:
        """A benchmark's video by its name alone, whatever its container or subfolder."""
        for stem in stems:
            if stem in self._videos:
                return self.file(self._videos[stem])
        return self.file(f"{stems[0]}.mp4", stems[0])

    def image(self, cell: Any, field: str) -> Path | None:
        """The image that a cell names, or holds as the Hub's Parquet files do."""
        if isinstance(cell, dict) and cell.keys() & {"bytes", "path"}:
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes):
            return _kept(cell)
        return self.file(name) if (name := text(cell, field)) else None

    @cached_property
    def _videos(self) -> dict[str, str]:
        videos: dict[str, str] = {}
        trees = [root / name for root in self._roots for name in _VIDEO_FOLDERS]
        places = [(self.root, 3 if self._chosen else 0), *((tree, 2) for tree in trees)]
        for folder, depth in places:
            for path in _files(folder, depth):
                if path.suffix.lower() in VIDEO_EXTENSIONS:
                    videos.setdefault(path.stem, str(path))
        return videos

    def _absolute(self, name: str) -> str:
        """Only the folder is resolved, since a link's own name may be what has the extension."""
        whole = os.path.join(self.root, os.path.expanduser(name))  # noqa: PTH111, PTH118
        folder, last = os.path.split(whole.rstrip(os.sep))
        if folder not in self._folders:
            self._folders[folder] = os.path.realpath(folder) if len(folder) < 4096 else folder
        return self._folders[folder].rstrip(os.sep) + os.sep + last


def _spellings(name: str) -> Sequence[str]:
    """A name as written, as Windows writes it, and with the accents of a file copied from macOS."""
    if name.isascii() and "\\" not in name:
        return (name,)
    forward = name.replace("\\", "/")
    decomposed = unicodedata.normalize("NFD", forward)
    return (name, forward, decomposed, forward.replace(" ", "\xa0"))


def _files(folder: Path, depth: int) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_dir(), entry.name))
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir():
            yield Path(entry.path)
        elif depth:
            yield from _files(Path(entry.path), depth - 1)


def _kept(image: bytes) -> Path:
    extension = ".jpg" if image.startswith(b"\xff\xd8") else ".png" * image.startswith(b"\x89PNG")
    name = hashlib.sha256(image).hexdigest()[:32] + extension
    path = cache_folder().resolve() / "images" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Shards of one study may start together, and none may see half a file.
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (draft := Path(scratch, name)).write_bytes(image)
            draft.replace(path)
    return path
