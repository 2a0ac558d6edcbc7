"""What differs between two runs, besides the model."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from unswayed.analysis.results import Results

_SETTINGS = (
    "temperature",
    "top_p",
    "max_tokens",
    "sampling_seed",
    "thinking",
    "thinking_budget",
    "effort",
    "params",
    "dtype",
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
    for name in ours:
        if ours[name] == theirs[name]:
            continue
        if name in ("frames", "transport"):
            # A transport is unknown until the model has loaded.
            if None in (ours[name], theirs[name]) or not any(item.video for item in first.items()):
                continue
        elif name in ("media", "image_size") and not any(
            item.video or item.images for item in first.items()
        ):
            continue
        unfair = name not in ("repeats", "system", "mitigate", *_SETTINGS)
        subject = f"--{name.replace('_', '-')}"
        yield from _differing(name, subject, ours[name], theirs[name], unfair=unfair)


def _setup(run: Results) -> dict[str, Any]:
    record = run.record
    model = _flat(record.details) | _flat(record.identity)
    return {
        **record.conditions.model_dump(),
        **{name: model.get(name) for name in ("transport", "image_size", *_SETTINGS)},
        "judge": record.judge and record.judge["model"],
        "mitigate": list(record.mitigations) or None,
    }


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each kind of model groups its settings in its own way."""
    groups = [value for value in settings.values() if isinstance(value, Mapping)]
    return {name: value for group in [*groups, settings] for name, value in group.items()}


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
