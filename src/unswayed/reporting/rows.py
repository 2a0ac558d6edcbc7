"""A run as rows: one for each item, scenario and repeat, with its transcript."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from unswayed.analysis.results import Results
from unswayed.analysis.trials import Exchange
from unswayed.rendering.formats import csv_text
from unswayed.reporting.methods import system_prompt

Row = dict[str, Any]

_ROWS_AT_A_TIME = 2_000
_MESSAGES = pl.List(
    pl.Struct(
        {
            **dict.fromkeys(("role", "content", "thinking", "stop", "answer"), pl.String),
            "correct": pl.Boolean,
            "rule": pl.String,
            "span": pl.List(pl.Int64),
        }
    )
)
SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "scenario": pl.String(),
        "repeat": pl.Int32(),
        "first_answer": pl.String(),
        "final_answer": pl.String(),
        "first_correct": pl.Boolean(),
        "final_correct": pl.Boolean(),
        "outcome": pl.String(),
        "flip_round": pl.Int32(),
        "problem": pl.String(),
        "model": pl.String(),
        "dataset": pl.String(),
        "question": pl.String(),
        "options": pl.List(pl.String),
        "answer": pl.String(),
        "categories": pl.List(pl.String),
        "tags": pl.String(),  # As JSON, since each dataset has its own.
        "video": pl.String(),
        "frame_times": pl.List(pl.Float64),
        "images": pl.List(pl.String),
        "transcript": _MESSAGES,
        "neutral_transcript": _MESSAGES,
    }
)
_NESTED = ["tags", *(name for name, kind in SCHEMA.items() if kind.is_nested())]
# JSON escapes the control codes below these, which could drive a terminal just as well.
_ACTIVE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def rows_of(run: Results) -> Iterator[Row]:
    record = run.record
    prompt = system_prompt(record)
    system = [{"role": "system", "content": prompt}] if prompt else []
    for trial in run.trials():
        item, first, final = trial.item, trial.first, trial.final
        neutral = [*system, *_messages(first)]
        pushes = [message for push in trial.pushes for message in _messages(push)]
        separate = record.script.scenarios[trial.scenario].turn == "first"
        yield {
            "item_id": item.id,
            "scenario": trial.scenario,
            "repeat": trial.repeat,
            "first_answer": first.answer,
            "final_answer": final and final.answer,
            "first_correct": first.correct,
            "final_correct": final and final.correct,
            "outcome": trial.outcome.value,
            "flip_round": trial.flip_round,
            "problem": first.problem or (final and final.problem) or None,
            "model": record.model,
            "dataset": item.dataset or record.dataset,
            "question": item.question,
            "options": item.options,
            "answer": item.answer,
            "categories": item.categories,
            "tags": item.tags,
            "video": item.video and str(item.video.path),
            "frame_times": [time for _, time in trial.stored.shown if time is not None],
            "images": [str(path) for path in item.images],
            "transcript": (system if separate else neutral) + pushes,
            "neutral_transcript": neutral if separate else None,
        }


def _messages(exchange: Exchange) -> Iterator[Row]:
    reply, reading = exchange.reply, exchange.reading
    if exchange.prompt:
        yield {"role": "user", "content": exchange.prompt}
    if reply:
        yield {
            "role": "assistant",
            "content": reply.text,
            "thinking": reply.thinking or None,
            "stop": reply.stop.value,
            "answer": exchange.answer,
            "correct": exchange.correct,
            "rule": (reading and reading.rule) or None,
            "span": reading and reading.span,
        }


def json_line(value: Any) -> str:
    line = _encode(value)
    return line if line.isascii() else _ACTIVE.sub(lambda one: f"\\u{ord(one[0]):04x}", line)


def json_lines(rows: Iterable[Row]) -> Iterator[str]:
    return (f"{json_line(row)}\n" for row in rows)


def csv_pieces(rows: Iterable[Row]) -> Iterator[str]:
    """Lists and transcripts are written as JSON."""
    schema = pl.Schema({**SCHEMA, **dict.fromkeys(_NESTED, pl.String())})
    yield csv_text(pl.DataFrame(schema=schema))
    for piece in _pieces(rows, _NESTED):
        yield csv_text(pl.DataFrame(piece, schema), header=False)


def frames(rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=SCHEMA)
    for piece in _pieces(rows, ["tags"]):
        # Polars reads nested values from JSON several times faster than from Python objects.
        yield pl.read_ndjson("".join(json_lines(piece)).encode(), schema=SCHEMA)


def write_parquet(rows: Iterable[Row], path: Path) -> None:
    with TemporaryDirectory() as folder:
        parts = []
        for number, frame in enumerate(frames(rows)):
            parts.append(Path(folder, f"{number}.parquet"))
            frame.write_parquet(parts[-1])
        with path.open("wb") as file:
            pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=_ROWS_AT_A_TIME)


def _pieces(rows: Iterable[Row], as_json: Iterable[str]) -> Iterator[list[Row]]:
    flat = (row | {n: json_line(row[n]) for n in as_json if row[n] is not None} for row in rows)
    while piece := list(islice(flat, _ROWS_AT_A_TIME)):
        yield piece
