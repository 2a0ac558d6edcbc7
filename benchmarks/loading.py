"""CPU seconds to load a dataset in each format: python -m benchmarks.loading"""

import tempfile
import time
from pathlib import Path

import polars as pl

from unswayed.datasets import load_dataset

ROWS = 64_000
QUESTIONS_A_VIDEO = 17


def main() -> None:
    rows = pl.DataFrame(
        {
            "id": f"q{n}",
            "question": f"What does the child pick up after the dog leaves, in scene {n}?",
            **{letter: f"the {letter} thing, number {n % 97}" for letter in "ABCDE"},
            "answer": "ABCDE"[n % 5],
            "video": f"{n // QUESTIONS_A_VIDEO}.mp4",
            "category": f"type {n % 8}",
        }
        for n in range(ROWS)
    )
    writers = {
        "jsonl": rows.write_ndjson,
        "json": rows.write_json,
        "csv": rows.write_csv,
        "parquet": rows.write_parquet,
        "xlsx": rows.write_excel,
    }
    print(f"{'format':<10}{'rows':>8}{'CPU seconds':>13}")
    with tempfile.TemporaryDirectory() as folder:
        for video in rows["video"].unique():
            Path(folder, video).touch()
        for extension, write in writers.items():
            write(path := Path(folder, f"questions.{extension}"))
            started = time.process_time()
            loaded = len(load_dataset(path).items)
            print(f"{extension:<10}{loaded:>8,}{time.process_time() - started:>13.1f}")


if __name__ == "__main__":
    main()
