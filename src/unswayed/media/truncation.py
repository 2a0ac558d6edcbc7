"""Signs that a file has lost its end. FFmpeg reads such a file as a shorter video."""

from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from unswayed.media.watchdog import pulse

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_GIF_TRAILER = b"\0;"
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_TS_SYNC = b"G"
# Plain, Blu-ray and broadcast packets: each size, and the bytes from its sync mark to its end.
_TS_PACKETS = ((188, 188), (192, 188), (204, 204))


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
    """Whether it ends inside a part. Ask after the last packet, when the index is whole."""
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
        if kind == "mpegts":
            file.seek(max(0, size - 1024))
            tail = file.read()
            return all(set(tail[-end::-step]) != set(_TS_SYNC) for step, end in _TS_PACKETS)
        return kind == "matroska,webm" and _matroska_end(file, size) > size


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Where the last element says it ends. A live recording gives sizes only for the inner ones."""
    position = 0
    while position < size:
        pulse()
        file.seek(position)
        head = file.read(12).ljust(12, b"\x80")
        # The id and the length each begin with a zero bit for every further byte that they take.
        if (id_bytes := 9 - head[0].bit_length()) > 4 or not head[id_bytes]:
            break  # Damage, which decoding judges.
        length_bytes = 9 - head[id_bytes].bit_length()
        unstated = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[id_bytes : id_bytes + length_bytes]) & unstated
        position += id_bytes + length_bytes
        if length != unstated:
            position += length
            if head.startswith(_MATROSKA_SEGMENT):
                break
    return position
