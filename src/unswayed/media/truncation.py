"""Signs that a file has lost its end. FFmpeg reads such a file as a shorter video."""

from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_GIF_TRAILER = b"\0;"


def promised_seconds(container: InputContainer, stream: VideoStream) -> float:
    """How long the header says the file is, in formats where that is no mere estimate."""
    if container.format.name == "avi":
        # A recorder that could not go back to its header leaves a huge count there.
        seconds = float(stream.frames * (stream.time_base or 0))
        return seconds if stream.frames < 1 << 30 else 0.0
    if container.format.name in ("matroska,webm", "flv") and container.duration:
        return (container.duration - max(0, container.start_time or 0)) / av.time_base
    return 0.0


def lacks_bytes(path: Path, container: InputContainer) -> bool:
    """For formats that say where they end. Ask after the last packet, when the index is whole."""
    size, kind = path.stat().st_size, container.format.name
    if kind.startswith("mov"):
        indexes = [stream.index_entries for stream in container.streams.video]
        return any(len(index) and index[-1].pos + index[-1].size > size for index in indexes)
    with path.open("rb") as file:
        if kind == "asf":
            _, _, properties = file.read(1 << 16).partition(_ASF_FILE_PROPERTIES)
            return int.from_bytes(properties[24:32], "little") * 0.98 > size
        if kind == "gif":
            file.seek(max(0, size - 256))  # Some editors append a note after the trailer.
            return _GIF_TRAILER not in file.read()
    return False
