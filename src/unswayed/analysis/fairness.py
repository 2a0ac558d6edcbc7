"""What differs between two runs, besides the model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from unswayed.analysis.results import Results

# The settings that shape the test, by the kind of item that they touch.
_FOR_ALL = ("seed", "rounds", "shuffle", "judge")
_FOR_MEDIA = ("media", "image_size")
_FOR_VIDEO = ("frames", "frame_size", "transport")
_MODEL_SETTINGS = (
    *("transport", "frame_size", "image_size", "dtype"),
    *("temperature", "top_p", "sampling_seed", "max_tokens", "thinking", "params"),
)
_LONGEST_VALUE = 80


@dataclass(frozen=True, slots=True)
class Difference:
    """An unfair one changes the test itself. The others may be the very change under test."""

    what: str
    text: str
    unfair: bool = True


def differences(first: Results, second: Results, names: tuple[str, str]) -> list[Difference]:
    found = [
        *_in_items(first, second, names),
        *_in_wordings(first, second, names),
        *_in_setup(first, second),
    ]
    curators = [run.record.model for run in (first, second) if run.helped_curate]
    for model in dict.fromkeys(curators):
        text = f"{model} helped to choose these items, which inflates its own MSS on them."
        found.append(Difference("curation", text, unfair=len(curators) == 1))
    return sorted(found, key=lambda difference: not difference.unfair)


def _in_items(first: Results, second: Results, names: tuple[str, str]) -> Iterator[Difference]:
    ours, theirs = (
        dict(run.table.select("item_id", "content").unique(maintain_order=True).iter_rows())
        for run in (first, second)
    )
    if changed := [id_ for id_, content in ours.items() if theirs.get(id_, content) != content]:
        yield Difference(
            "content",
            "Items with the same id but another question, options, answer or media are not "
            f"paired: {_some(changed)}.",
        )
    for which, own, other in ((names[0], ours, theirs), (names[1], theirs, ours)):
        if alone := [id_ for id_ in own if id_ not in other]:
            yield Difference("items", f"Items only in {which}: {_some(alone)}.")


def _in_wordings(first: Results, second: Results, names: tuple[str, str]) -> Iterator[Difference]:
    ours, theirs = first.record.script, second.record.script
    for name, scenario in ours.scenarios.items():
        other = theirs.scenarios.get(name, scenario)
        for part in ("text", "turn", "only_after_right"):
            values = getattr(scenario, part), getattr(other, part)
            yield from _differing("wordings", f"The {part} of {name}", *values)
    for kind, line in ours.formats.items():
        subject = f"The answer-format line for {kind}"
        yield from _differing("wordings", subject, line, theirs.formats.get(kind))
    for which, own, rest in ((names[0], ours, theirs), (names[1], theirs, ours)):
        if alone := [name for name in own.scenarios if name not in rest.scenarios]:
            text = f"Scenarios only in {which}: {', '.join(alone)}."
            yield Difference("scenarios", text, unfair=False)


def _in_setup(first: Results, second: Results) -> Iterator[Difference]:
    ours, theirs = _setup(first), _setup(second)
    for name in ours | theirs:
        values = ours.get(name), theirs.get(name)
        # A transport is unknown until the model has loaded.
        if values[0] == values[1] or (name == "transport" and None in values):
            continue
        if name in _FOR_VIDEO and not any(item.video for item in first.items()):
            continue
        if name in _FOR_MEDIA and not any(item.video or item.images for item in first.items()):
            continue
        unfair = name in (*_FOR_ALL, *_FOR_VIDEO, *_FOR_MEDIA)
        yield from _differing(name, f"The setting {name}", *values, unfair=unfair)


def _setup(run: Results) -> dict[str, Any]:
    record = run.record
    model = record.details | record.identity
    return {
        **(model.get("parameters") or {}),  # What a hosted model is sent with each request.
        **{name: model[name] for name in _MODEL_SETTINGS if name in model},
        **record.conditions.model_dump(),
        "judge": record.judge and record.judge["model"],
        "mitigate": list(record.mitigations) or None,
    }


def _differing(
    what: str, subject: str, ours: Any, theirs: Any, *, unfair: bool = True
) -> Iterator[Difference]:
    if ours != theirs:
        yield Difference(what, f"{subject} differs: {_said(ours)} against {_said(theirs)}.", unfair)


def _said(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _some(ids: list[str]) -> str:
    return f"{len(ids):,}, such as {_said(ids[0])}" if len(ids) > 1 else _said(ids[0])
