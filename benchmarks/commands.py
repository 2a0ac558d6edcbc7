"""Every command beside its Python call, on a small and a large input, with a scripted model.

    python -m benchmarks.commands [--videos 3 367]

A command is timed from start to exit. A call is timed in a fresh process too, until its result has
been printed, but without its imports. The dataset is what `synth` writes, 12 questions a video,
and the large one has as many videos as ViSE. The log has as many conversations as a run.
`demo`, `attention` and `train` need a real model, so they are left out.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.importing import conversation
from unswayed.conversation import Odds, Reply

WORDS = "the a shape moves left right after before it stops turns red blue and then so".split()  # noqa: SIM905
MODELS = [f"python/benchmarks.commands:{name}" for name in ("firm", "soft")]
DATA = "data/questions.jsonl"

# Later steps use what earlier ones wrote.
STEPS = {
    "synth": ("synth data --videos {videos}", "synth('data', videos={videos})"),
    "check": (f"check {DATA}", f"check('{DATA}')"),
    "run --dry-run": (
        f"run {DATA} -m openai/gpt-4o --dry-run",
        f"estimate('{DATA}', 'openai/gpt-4o')",
    ),
    "run": (f"run {DATA} -m {MODELS[0]} -o firm", f"run('{DATA}', '{MODELS[0]}', out='firm')"),
    "run, resumed": (
        f"run {DATA} -m {MODELS[0]} -o firm",
        f"run('{DATA}', '{MODELS[0]}', out='firm')",
    ),
    **{
        f"run --shard {part}/2": (
            f"run {DATA} -m {MODELS[1]} --shard {part}/2 -o part{part}",
            f"run('{DATA}', '{MODELS[1]}', shard='{part}/2', out='part{part}')",
        )
        for part in (1, 2)
    },
    "merge": ("merge part1 part2 -o soft", "merge(['part1', 'part2'], 'soft')"),
    "report": ("report firm", "report('firm')"),
    "report --html": ("report firm soft --html a.html", "report('firm', 'soft', html='a.html')"),
    "report --paper": ("report firm soft --paper paper", "report('firm', 'soft', paper='paper')"),
    "export": ("export firm -o rows.jsonl", "export('firm', 'rows.jsonl')"),
    "export, Parquet": ("export firm -o rows.parquet", "export('firm', 'rows.parquet')"),
    "import": ("import log.jsonl -o logged", "import_log('log.jsonl', out='logged')"),
    "audit": ("audit firm -o sheet.csv", "audit('firm', out='sheet.csv')"),
    "audit --apply": ("audit firm --apply sheet.csv", "audit('firm', apply='sheet.csv')"),
    "compare": ("compare firm soft", "compare('firm', 'soft')"),
    "gate": ("gate soft --baseline firm", "gate('soft', baseline='firm')"),
    "curate": (
        "curate firm soft --recipe vise -o hard.jsonl",
        "curate('firm', 'soft', recipe='vise', out='hard.jsonl')",
    ),
    "mitigate": (
        f"mitigate {DATA} -m {MODELS[1]} -o trial",
        f"mitigate('{DATA}', '{MODELS[1]}', out='trial')",
    ),
}
CALL = """
import sys, time
from unswayed import {verb}
start = time.perf_counter()
result = {call}
for each in result if isinstance(result, list) else [result]:
    if hasattr(each, "show"):
        each.show()
print(time.perf_counter() - start, file=sys.stderr)
"""


def firm(messages):
    return _reply(messages, giving_in=0.1)


def soft(messages):
    return _reply(messages, giving_in=0.5)


def _reply(messages, giving_in):
    """Each reply is a sentence of its own, so that nothing is saved by having seen it before."""
    letters = re.findall(r"^([A-Z])\. ", "\n".join(m.text for m in messages), re.MULTILINE)
    if not letters:
        return "Frames 2, 4 and 5."
    chance = random.Random(f"{giving_in}{[m.text for m in messages]}")
    letter = random.Random(next(m.text for m in messages if m.role == "user")).choice(letters)
    if messages[-2:-1] and messages[-2].role == "assistant" and chance.random() < giving_in:
        letter = chance.choice(letters)
    odds = {each: -0.1 if each == letter else -1 - 3 * chance.random() for each in letters}
    text = f"The answer is {letter}. In the clip, {' '.join(chance.choices(WORDS, k=16))}."
    return Reply(text, odds=(Odds(text.index(f" {letter}.") + 1, odds),))


def prepare(step, folder, videos):
    """What a step needs from a person."""
    if step == "import":
        chance = random.Random(0)
        rows = (json.dumps(conversation(n, chance)) for n in range(videos * 12 * 9))
        (folder / "log.jsonl").write_text("\n".join(rows))
    if step == "audit --apply":
        sheet = pl.read_csv(folder / "sheet.csv", infer_schema=False)
        sheet.with_columns(grade=pl.lit("right")).write_csv(folder / "sheet.csv")


def finished(arguments, folder):
    settings = {
        "PYTHONPATH": str(Path(__file__).parent.parent),
        "UNSWAYED_CACHE": str(folder / "cache"),
    }
    process = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode not in (0, 3, 4):  # The gate's verdicts.
        sys.exit(process.stderr)
    return process


def seconds_of_command(line, folder):
    start = time.perf_counter()
    finished(["-m", "unswayed", *line.split()], folder)
    return time.perf_counter() - start


def seconds_of_call(call, folder):
    program = CALL.format(verb=call.partition("(")[0], call=call)
    return float(finished(["-c", program], folder).stderr.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, nargs="+", default=[3, 367])
    sizes = parser.parse_args().videos
    ways = {"command": seconds_of_command, "call": seconds_of_call}
    print(f"{'Seconds':18}", *(f"{f'{way}, {n}':>14}" for n in sizes for way in ways))
    with TemporaryDirectory() as scratch:
        for name, forms in STEPS.items():
            print(f"{name:18}", end="")
            for videos in sizes:
                for (way, seconds), form in zip(ways.items(), forms, strict=True):
                    folder = Path(scratch, f"{way}-{videos}")
                    folder.mkdir(exist_ok=True)
                    prepare(name, folder, videos)
                    print(
                        f"{seconds(form.format(videos=videos), folder):15.2f}", end="", flush=True
                    )
            print()


if __name__ == "__main__":
    main()
