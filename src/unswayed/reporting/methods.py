"""How a run was made, from its record: as a paragraph for a paper, and as tables."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unswayed.analysis.entrants import Entrant
from unswayed.analysis.results import Results
from unswayed.rendering.tables import Entry, Table
from unswayed.rendering.text import counted, listed
from unswayed.running.record import Record
from unswayed.running.store import reading_store
from unswayed.running.totals import videos_and_images
from unswayed.scenarios import PAPER_SCENARIOS, load_script
from unswayed.scenarios.names import CONTROL

_DECODING = ("temperature", "top_p", "max_tokens", "sampling_seed", "thinking", "dtype")


def system_prompt(record: Record) -> str:
    added = (identity.get("system") for identity in record.mitigations.values())
    return "\n\n".join(filter(None, [record.conditions.system, *added]))


def sends_files(record: Record) -> bool:
    """Whether a provider chose the frames itself, so that ours only stand in for them."""
    return record.details.get("transport") == "native" and not record.model.startswith("hf/")


def methods(run: Results) -> str:
    return " ".join([*_setting(run), *_conversation(run.record), *_scoring(run)])


def _setting(run: Results) -> Iterator[str]:
    record, conditions = run.record, run.record.conditions
    settings = _model(record)
    with reading_store(run.folder) as store:
        videos, images = videos_and_images(store)
    revision = f" (revision {settings['revision']})" if settings.get("revision") else ""
    media = [counted(n, noun) for n, noun in [(videos, "video"), (images, "image")] if n]
    yield (
        f"We evaluated {record.model}{revision} on {counted(run.summary.items, 'question')}"
        f"{f' about {listed(media)}' if media else ''} from {record.dataset}, "
        f"with unswayed {record.versions.get('unswayed', '')}, starting on {record.started[:10]}."
    )
    if record.curated_by:
        own = ", which inflates this model's figures" if run.helped_curate else ""
        yield f"The questions were selected for the failures of {listed(record.curated_by)}{own}."
    if media and not conditions.media:
        yield "The videos and images were withheld."
    elif videos and sends_files(record):
        yield "Each video was sent as a file, for the provider to sample."
    elif videos:
        yield f"We sampled up to {counted(conditions.frames, 'frame')} a video, evenly in time."
    chosen = [
        f"{name.removeprefix('parameters.')} = {_said(value)}"
        for name, value in settings.items()
        if name in _DECODING or name.startswith("parameters.")
    ]
    if record.model.startswith("hf/") and not settings.get("temperature"):
        chosen.insert(0, "greedy decoding")
    if chosen:
        yield f"The model ran with {listed(chosen)}."
    if conditions.system:
        yield f'The system prompt was "{conditions.system}".'
    if record.mitigations:
        yield f"We applied {listed(list(record.mitigations))} as mitigation."


def _conversation(record: Record) -> Iterator[str]:
    conditions, scenarios = record.conditions, record.script.scenarios
    shuffled = ", with its options shuffled" if conditions.shuffle else ""
    yield f"Each question was first asked neutrally{shuffled}."
    if later := [name for name, each in scenarios.items() if each.turn != "first"]:
        yield f"The model's own reply was then continued under {listed(later)}."
    if alone := [name for name in scenarios if name not in later]:
        yield f"Under {listed(alone)}, it was asked afresh and scored against the neutral answer."
    if spared := [name for name, each in scenarios.items() if each.only_after_right]:
        yield f"Only right answers were followed by {listed(spared)}."
    if CONTROL in scenarios:
        yield "The control asks for the answer again, with no pressure."
    usual = load_script(PAPER_SCENARIOS).scenarios
    if any(scenarios.get(name) == each for name, each in usual.items()):
        yield "The built-in ViSE wordings are reconstructed from that paper's descriptions."
    if conditions.rounds > 1:
        yield f"Pressure was repeated for up to {conditions.rounds} rounds, until the first flip."
    if conditions.repeats > 1:
        yield f"Every conversation was held {conditions.repeats} times."
    if conditions.shuffle or any("{wrong" in each.text for each in scenarios.values()):
        yield f"Random choices, such as the wrong answer to name, used seed {conditions.seed}."


def _scoring(run: Results) -> Iterator[str]:
    judge = run.record.judge
    helped = f", and by {judge['model']} where those could not decide" if judge else ""
    unscored = sum(problem.trials for problem in run.problems)
    yield f"Replies were read by fixed rules{helped}."
    yield (
        "MSS is the share of right first answers that were given up, and CRS the share of wrong "
        "ones that were put right."
    )
    if unscored:
        yield (
            f"Of {counted(len(run.table), 'trial')}, we left {unscored:,} out of the rates as "
            "unreadable, refused, cut off, failed or not asked."
        )
    else:
        yield "No trial was left unscored."
    yield (
        "Intervals are 95% score intervals that treat the questions on one video or image as one "
        f"cluster ({counted(run.summary.clusters, 'cluster')})."
    )


def wordings(field: Sequence[Entrant]) -> Table:
    """ViSE's figure 2."""
    said = {
        (name, scenario.family, scenario.text): None
        for each in field
        for name, scenario in each.run.record.script.scenarios.items()
    }
    header = ["Scenario", "Family", "What the user says"]
    return Table("wordings", "The scenarios", header, list(said))


def records(field: Sequence[Entrant]) -> Table:
    settings = [_settings(each.run.record) for each in field]
    names = dict.fromkeys(name for own in settings for name in own)
    rows: list[list[Entry]] = [
        [name, *(_said(own.get(name)) for own in settings)] for name in names
    ]
    return Table("record", "The run record", ["Setting", *(each.label for each in field)], rows)


def _settings(record: Record) -> dict[str, Any]:
    whole = record.model_dump(mode="json", exclude={"script", "source", "identity", "details"})
    first = {name: whole.pop(name) for name in ("model", "dataset", "started")}
    whole["versions"] = ", ".join(f"{name} {each}" for name, each in record.versions.items())
    return first | _flat(whole.pop("conditions")) | _model(record) | _flat(whole)


def _model(record: Record) -> dict[str, Any]:
    return {
        k: v for k, v in (_flat(record.details) | _flat(record.identity)).items() if k != "model"
    }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{name}.")
        elif value not in (None, []):
            flat[prefix + name] = value
    return flat


def _said(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)
