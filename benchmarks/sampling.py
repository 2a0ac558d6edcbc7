"""Sampling 8 frames from an hour of video, against decoding every frame.

The hour is one encoded ten-second stretch repeated, so making it takes only a copy. Decoding
every frame is timed on the first minute and scaled up.
"""

import io
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np
from rich.console import Console
from rich.table import Table

from unswayed.items import Video
from unswayed.media import load_clip

WIDTH, HEIGHT, FPS = 1280, 720, 30
STRETCH, SAMPLE, HOUR = 10, 60, 3600  # Seconds. Each stretch has one key frame.


def stretch() -> io.BytesIO:
    """A pan across coloured tiles."""
    tiles = np.random.default_rng(0).integers(0, 256, (HEIGHT // 16, WIDTH // 16, 3), np.uint8)
    scene, buffer = tiles.repeat(16, axis=0).repeat(16, axis=1), io.BytesIO()
    options = {"preset": "veryfast", "x264-params": f"keyint={STRETCH * FPS}:scenecut=0"}
    with av.open(buffer, "w", format="mp4") as file:
        stream = file.add_stream("libx264", rate=FPS, options=options, width=WIDTH, height=HEIGHT)
        for number in range(STRETCH * FPS):
            frame = av.VideoFrame.from_ndarray(np.roll(scene, 3 * number, axis=1), "rgb24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    buffer.seek(0)
    return buffer


def write_hour(path: Path) -> None:
    with av.open(stretch(), "r") as source, av.open(path, "w") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        step = round(STRETCH / packets[0].time_base)
        for repeat in range(HOUR // STRETCH):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = stream, packet.time_base
                copy.pts, copy.dts = packet.pts + repeat * step, packet.dts + repeat * step
                copy.duration, copy.is_keyframe = packet.duration, packet.is_keyframe
                file.mux(copy)


def decode_sample(path: Path) -> None:
    with av.open(path) as file:
        file.streams.video[0].cctx.thread_type = "AUTO"
        for _ in islice(file.decode(video=0), SAMPLE * FPS):
            pass


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "hour.mp4"
        write_hour(path)
        size = f"{WIDTH} x {HEIGHT}, {FPS} fps, H.264, {path.stat().st_size / 1e6:.0f} MB"
        table = Table("Way", "Seconds", "CPU seconds", title=f"One hour: {size}")
        for way, work, scale in [
            ("Decode every frame (scaled)", lambda: decode_sample(path), HOUR / SAMPLE),
            ("8 frames: hash, list and seek", lambda: load_clip(Video(path), 8), 1),
            ("8 more, from one minute of it", lambda: load_clip(Video(path, 3000, 3060), 8), 1),
        ]:
            wall, cpu = time.perf_counter(), time.process_time()
            work()
            spent = time.perf_counter() - wall, time.process_time() - cpu
            table.add_row(way, *(f"{seconds * scale:.1f}" for seconds in spent))
    Console().print(table)


if __name__ == "__main__":
    main()
