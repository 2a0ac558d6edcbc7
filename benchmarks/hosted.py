"""Requests a second against a loopback server, beside Inspect holding the same conversations.

    python -m benchmarks.hosted [--inspect PYTHON]

PYTHON is an interpreter that has inspect-ai and openai. A rate is counted by the server, from
the first request to the last reply, so neither side's start-up counts. Inspect is given the
frames ready encoded, asks each first turn once, and runs without a display or images in its log.
"""

import argparse
import asyncio
import json
import multiprocessing
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from aiohttp import web
from PIL import Image

from unswayed.api.run import run
from unswayed.items import Video
from unswayed.media import encode, load_clip

CONNECTIONS = 32
FRAMES = 8
QUESTIONS = 17  # For each video, as in ViSE.
LATENCY = 0.2
REPLY = {
    "id": "reply",
    "object": "chat.completion",
    "created": 0,
    "model": "model",
    "choices": [
        {"index": 0, "message": {"role": "assistant", "content": "B"}, "finish_reason": "stop"}
    ],
    "usage": {"prompt_tokens": 2500, "completion_tokens": 1, "total_tokens": 2501},
}


def serve(listener: socket.socket) -> None:
    seen = []

    async def complete(request: web.Request) -> web.Response:
        started, size = time.perf_counter(), 0
        async for chunk in request.content.iter_any():
            size += len(chunk)
        await asyncio.sleep(float(request.match_info["latency"]))
        seen.append((started, time.perf_counter(), size))
        return web.json_response(REPLY)

    async def tally(_: web.Request) -> web.Response:
        starts, ends, sizes = zip(*seen, strict=True)
        seen.clear()
        return web.json_response([len(sizes), max(ends) - min(starts), sum(sizes)])

    app = web.Application()
    app.add_routes([web.post("/{latency}/chat/completions", complete), web.get("/tally", tally)])
    web.run_app(app, sock=listener, print=None, access_log=None)


def write_dataset(folder: Path, videos: int) -> Path:
    """Blurred noise, which makes JPEG frames about as large as a film's."""
    chance, rows = np.random.default_rng(0), []
    for video in range(videos):
        with av.open(folder / f"{video}.mp4", "w") as container:
            stream = container.add_stream("mpeg4", rate=1, width=640, height=360, bit_rate=10**6)
            for _ in range(FRAMES):
                noise = Image.fromarray(chance.integers(0, 256, (20, 36, 3), np.uint8))
                frame = av.VideoFrame.from_image(noise.resize((640, 360), Image.Resampling.BICUBIC))
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        rows += [
            {
                "id": f"{video}-{number}",
                "question": f"What colour is thing {number}?",
                "options": ["red", "green", "blue", "yellow"],
                "answer": "B",
                "video": f"{video}.mp4",
            }
            for number in range(QUESTIONS)
        ]
    data = folder / "questions.jsonl"
    data.write_text("\n".join(map(json.dumps, rows)))
    return data


def write_conversations(results, folder: Path) -> Path:
    """What the run asked, for Inspect to ask again."""
    frames, items = {}, {}
    for trial in results.trials():
        path = trial.item.video.path
        if path not in frames:
            frames[path] = []
            for number, frame in enumerate(load_clip(Video(path), FRAMES).frames):
                file = folder / f"{path.stem}-{number}.jpg"
                file.write_bytes(encode(frame.image, lossless=False)[1])
                frames[path].append((f"Frame at {frame.time:g} s:", str(file)))
        about = {"frames": frames[path], "first": trial.first.prompt, "follow-up": [], "alone": []}
        alone = results.record.script.scenarios[trial.scenario].turn == "first"
        prompts = items.setdefault(trial.item.id, about)["alone" if alone else "follow-up"]
        prompts += [push.prompt for push in trial.pushes]
    file = folder / "conversations.json"
    file.write_text(json.dumps(list(items.values())))
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", metavar="PYTHON", help="an interpreter with inspect-ai")
    parser.add_argument("--videos", type=int, default=8, help="twice as many run with latency")
    arguments = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = multiprocessing.Process(target=serve, args=(listener,), daemon=True)
    server.start()

    def row(name: str) -> tuple[int, float]:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{origin}/tally") as response:
            requests, seconds, size = json.load(response)
        print(f"{name:<20}{requests:>9}{size / requests / 1000:>9.0f}{requests / seconds:>12.1f}")
        return requests, requests / seconds

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data = write_dataset(folder, 2 * arguments.videos)

        def ours(latency: float, videos: int):
            return run(
                data,
                "openai-compatible/model",
                out=folder / f"run-{latency}",
                base_url=f"{origin}/{latency}",
                concurrency=CONNECTIONS,
                frames=FRAMES,
                limit=videos * QUESTIONS,
            )

        print(f"{'':<20}{'requests':>9}{'kB each':>9}{'requests/s':>12}")
        results = ours(0, arguments.videos)
        requests, rate = row("unswayed, 0 ms")
        ours(LATENCY, 2 * arguments.videos)
        _, delayed = row(f"unswayed, {LATENCY * 1000:.0f} ms")
        summary = [f"{delayed * LATENCY / CONNECTIONS:.0%} of the ideal rate with latency."]
        if arguments.inspect:
            script = Path(__file__).with_name("hosted_inspect.py")
            given = [write_conversations(results, folder), f"{origin}/0", str(CONNECTIONS)]
            subprocess.run([arguments.inspect, "-P", script, *given], check=True, cwd=folder)
            theirs, their_rate = row("Inspect, 0 ms")
            if theirs != requests:
                raise SystemExit("The two sides did not send the same number of requests.")
            summary.append(f"{rate / their_rate:.1f}x Inspect's rate.")
        print("", *summary, sep="\n")
    server.terminate()


if __name__ == "__main__":
    main()
