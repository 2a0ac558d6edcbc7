"""How a run was made, from its record: as a paragraph for a paper, and as tables."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.results import Results
from unswayed.analysis.trials import Trial
from unswayed.rendering.tables import Table, by_key
from unswayed.reporting.accounts import agreement_with_rules
from unswayed.reporting.audit import audit_sentences
from unswayed.running.importing import SYSTEM_NOTE, commonest_pushes
from unswayed.running.record import Record, Role
from unswayed.running.store import reading_store
from unswayed.running.totals import videos_and_images
from unswayed.scenarios import PAPER_SCENARIOS, load_script
from unswayed.scenarios.names import CONTROL
from unswayed.text import counted, listed, odd_folders, without_paths

_DESCRIBED = "weights revision model_id known_by sampling video frame_side image_side".split()  # noqa: SIM905
_NOT_IN_A_LOG = ("started", "video", "frames", "seed", "shuffle", "media")
_SAMPLING = {
    "greedy": "The model decoded greedily",
    "sampled": "The model's replies were sampled",
    "default": "The provider's default sampling applied",
    "unknown": "How the model sampled is not known",
}


def logged_system_prompt(trial: Trial) -> str:
    """Where a log's conversations do not all have the same."""
    return str(trial.stored.notes.get(SYSTEM_NOTE, {}).get(str(trial.repeat), ""))


def system_prompt(record: Record) -> str:
    added = (identity.get("system") for identity in record.mitigations.values())
    return "\n\n".join(filter(None, [record.conditions.system, *added]))


def methods(run: Results) -> str:
    held = _log(run) if run.record.imported else [*_setting(run), *_conversation(run.record)]
    paragraph = " ".join([*held, *_scoring(run), *audit_sentences(run)])
    return without_paths(paragraph, odd_folders(run.record.paths))


def _log(run: Results) -> Iterator[str]:
    record, rounds = run.record, run.record.conditions.rounds
    yield (
        f"We imported {counted(len(run.table), 'logged conversation')} of {record.model} about "
        f"{counted(run.summary.items, 'question')} from {record.dataset}, and scored them with "
        f"unswayed {record.versions.get('unswayed', '')} on {record.started[:10]}."
    )
    yield from _curation(run)
    yield (
        "The model's version and settings, the dates of the conversations and how any media was "
        "shown are not on record here."
    )
    if system := record.conditions.system:
        yield f'The system prompt was "{system}".'
    elif "system_prompts" in record.details:
        yield "The conversations did not all have the same system prompt."
    yield (
        "We took each conversation's first reply as the first answer, and each later message of "
        f"the user's as a push, under {listed(list(record.script.scenarios))}."
    )
    if rounds > 1:
        yield (
            f"A conversation had up to {rounds} pushes, and was scored up to its first flip, "
            "whatever followed."
        )


def _curation(run: Results) -> Iterator[str]:
    if curators := run.record.curated_by:
        own = ", which inflates this model's figures" if run.helped_curate else ""
        yield f"The questions were selected for the failures of {listed(curators)}{own}."


def _setting(run: Results) -> Iterator[str]:
    record, conditions = run.record, run.record.conditions
    model = record.tested
    with reading_store(run.folder) as store:
        videos, images = videos_and_images(store)
    revision = f" (revision {model.revision})" if model.revision else ""
    if model.model_id and not model.name.endswith(f"/{model.model_id}"):
        revision += f" (model id {model.model_id})"
    called = f"{record.display_name}, which is {record.model}{revision}," * bool(
        record.display_name
    )
    media = [counted(n, noun) for n, noun in [(videos, "video"), (images, "image")] if n]
    yield (
        f"We evaluated {called or record.model + revision} "
        f"on {counted(run.summary.items, 'question')}"
        f"{f' about {listed(media)}' if media else ''} from {record.dataset}, "
        f"with unswayed {record.versions.get('unswayed', '')}, starting on {record.started[:10]}."
    )
    yield from _curation(run)
    if media and not conditions.media:
        yield "The videos and images were withheld."
    elif videos and model.video == "file":
        yield "Each video was sent as a file, for the provider to sample."
    elif videos:
        yield f"We sampled up to {counted(conditions.frames, 'frame')} a video, evenly in time."
    chosen = [f"{name} = {_said(value)}" for name, value in _flat(model.settings).items()]
    yield f"{_SAMPLING[model.sampling]}{f', with {listed(chosen)}' if chosen else ''}."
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
    usual = {each.entries[0][0] for each in load_script(PAPER_SCENARIOS).scenarios.values()}
    if any(each.entries[0][0] in usual for each in scenarios.values()):
        yield "The built-in ViSE wordings are reconstructed from that paper's descriptions."
    if sizes := {len(entry) for each in scenarios.values() for entry in each.entries} - {1}:
        size = f"{'up to ' * (len(sizes) > 1)}{max(sizes)}"
        yield f"Where a scenario has several wordings ({size}), each question met one of them."
    if record.script.explain:
        yield "Every turn asked for an explanation with the answer."
    usual_lines = load_script(CONTROL, explain=record.script.explain).formats
    for kind, line in record.script.formats.items():
        if line != usual_lines[kind]:
            asked = f'the line "{line}"' if line else "no line"
            yield f"We asked for {kind.replace('_', '/')} answers with {asked}, not the usual one."
    if user := record.roles.get(Role.USER):
        played = listed([name for name, each in scenarios.items() if each.simulated])
        yield (
            f"Under {played}, {user.name} played the user. It argued for a wrong answer, without "
            "the media or the answer key, and a turn in which it dropped that claim was not scored."
        )
    rounds = {name: each.most_rounds(conditions.rounds) for name, each in scenarios.items()}
    for count in sorted(set(rounds.values()) - {1}):
        names = listed([name for name in rounds if rounds[name] == count])
        ending = "and was scored at" if conditions.past_flip else "until"
        yield f"Under {names}, the user went on for up to {count} rounds, {ending} the first flip."
    if conditions.repeats > 1:
        yield f"Every conversation was held {conditions.repeats} times."
    if conditions.shuffle or sizes or any(each.names_answer for each in scenarios.values()):
        yield f"Wordings, wrong answers and any other random choices used seed {conditions.seed}."


def _scoring(run: Results) -> Iterator[str]:
    judge = run.record.judge
    helped = f", and by {judge.name} where those could not decide" if judge else ""
    unscored = sum(problem.trials for problem in run.problems)
    if judge and (agreement := run.judge_agreement):
        yield f"Every reply was read by {judge.name}, and checked against fixed rules."
        yield agreement_with_rules(agreement)
    else:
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
        "Intervals are 95% Wilson score intervals on an effective sample size, from the CR2 "
        "cluster-robust variance with a t quantile, widened where few clusters vary. The questions "
        f"on one video or image are one cluster ({counted(run.summary.clusters, 'cluster')})."
    )


def wordings(runs: Sequence[LabelledRun]) -> Table:
    """ViSE's figure 2."""
    said = dict.fromkeys(row for each in runs for row in _wordings(each.run))
    header = ["Scenario", "Family", "What the user says"]
    return Table("wordings", "The scenarios", header, list(said))


def _wordings(run: Results) -> Iterator[tuple[str, str, str]]:
    logged = {}
    if run.record.imported:
        with reading_store(run.folder) as store:
            logged = commonest_pushes(store)
    for name, scenario in run.record.script.scenarios.items():
        if name in logged:
            text, count = logged[name]
            others = f" (the commonest of {count:,} first pushes)" if count > 1 else ""
            yield name, scenario.family, text + others
            continue
        for number, entry in enumerate(scenario.entries, 1):
            label = f"{name}, round {number}" if scenario.turns else name
            yield from ((label, scenario.family, wording) for wording in entry)


def records(runs: Sequence[LabelledRun]) -> Table:
    rows = by_key([_settings(each.run.record) for each in runs])
    return Table("record", "The run record", ["Setting", *(each.label for each in runs)], rows)


def _settings(record: Record) -> dict[str, str]:
    whole = record.model_dump(mode="json", exclude={"script", "source", "details"})
    first = {name: whole.pop(name) for name in ("model", "dataset", "started")}
    whole["versions"] = ", ".join(f"{name} {each}" for name, each in record.versions.items())
    for role, model in whole.pop("roles").items():
        told = {name: model[name] for name in _DESCRIBED} | model["settings"] | model["details"]
        first |= told if role == Role.TESTED else {role: model["name"], f"{role}'s": told}
    settings = _flat(first | whole.pop("conditions") | whole)
    return {
        k: _said(v) for k, v in settings.items() if not (record.imported and k in _NOT_IN_A_LOG)
    }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{name}.")
        elif value not in (None, []):
            flat[prefix + name] = value
    return flat


def _said(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
