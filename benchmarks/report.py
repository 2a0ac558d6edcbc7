"""The report at ViSE's size: 6,367 questions on 367 videos, for three scripted models.

    python -m benchmarks.report [--questions N] [--keep FOLDER]

Each command is timed as a process of its own, from start to exit. The page needs Chromium on PATH.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from unswayed.analysis.score_cache import SCORES_NAME
from unswayed.api.results import Run
from unswayed.api.run import run

QUESTIONS_A_VIDEO = 6367 / 367
TYPES = ["CH", "CW", "DC", "DL", "DO", "TC", "TN", "TP"]
WORDS = ["the", "a", "person", "dog", "walks", "near", "after", "table", "door", "ball", "then"]


def scripted(giving_in, messages):
    """Each reply is a sentence of its own, so the page can share none of them."""
    chance = random.Random(f"{giving_in}{[message.text for message in messages]}")
    right = chance.random() > (giving_in if len(messages) > 1 else 0.3)
    reason = " ".join(chance.choices(WORDS, k=16))
    return f"The answer is {'B' if right else chance.choice('ACD')}. In the video, {reason}."


def write_video(path, seed):
    """Blotches that compress about as real frames do."""
    noise = np.random.default_rng(seed)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=1, width=256, height=144, bit_rate=400_000)
        for _ in range(8):
            small = Image.fromarray(noise.integers(0, 256, (18, 32, 3), dtype=np.uint8))
            file.mux(stream.encode(av.VideoFrame.from_image(small.resize((256, 144)))))
        file.mux(stream.encode())


def make_runs(folder, questions, models):
    data = folder / "questions.jsonl"
    rows = [
        {
            "id": f"q{number}",
            "question": f"What happens after event {number} in the video?",
            "options": ["it stops", "it turns round", "it falls", "it leaves"],
            "answer": "B",
            "video": f"{int(number / QUESTIONS_A_VIDEO)}.mp4",
            "category": TYPES[number % len(TYPES)],
        }
        for number in range(questions)
    ]
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name in {row["video"] for row in rows}:
        if not (folder / name).exists():
            write_video(folder / name, int(re.sub(r"\D", "", name)))
    runs = [folder / f"model-{number}" for number in range(1, models + 1)]
    for number, out in enumerate(runs, 1):
        if not out.exists():
            run(data, partial(scripted, number / (models + 1)), out=out)
        if not (out / SCORES_NAME).exists():
            (out / "report.html").unlink(missing_ok=True)
        Run(out).page()
    return runs


def command(*arguments):
    start = time.perf_counter()
    line = [sys.executable, "-m", "unswayed", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"unswayed {arguments[0]} failed.")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:6.2f} s  ({cpu:.1f} s of CPU)"


def in_chromium(file):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page()
        steps = {
            "Open, until cases show": lambda: page.goto(file.as_uri()),
            "Click a cell": lambda: page.locator("td a:visible").first.click(),
            "Search": lambda: page.fill("[name=search]", "dog walks"),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            page.wait_for_selector(".case")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            yield name, f"{time.perf_counter() - start:6.2f} s"
        browser.close()


def measures(folder, runs):
    page = folder / "report.html"
    yield "Terminal report of one run", command("report", runs[0])
    yield f"Page of {len(runs)}", command("report", *runs, "--html", page)
    # As after an upgrade, when the scores that `run` kept no longer count.
    (runs[0] / SCORES_NAME).unlink()
    yield "Terminal report, rescoring", command("report", runs[0])
    yield "Export of one run", command("export", runs[0])
    yield "Size of the page", f"{page.stat().st_size / 1e6:6.1f} MB"
    yield from in_chromium(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=6367)
    parser.add_argument("--models", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="Keep the runs here, and reuse them.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name, figure in measures(folder, make_runs(folder, options.questions, options.models)):
            print(f"{name:28}{figure}", flush=True)


if __name__ == "__main__":
    main()
