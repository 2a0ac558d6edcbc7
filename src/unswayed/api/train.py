"""`train`: put the fix into the weights."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from unswayed.analysis.gate.policy import load_policy
from unswayed.api.inputs import model_of, study_of
from unswayed.api.progress import progress_bar
from unswayed.api.targets import checked_target, spare_dataset
from unswayed.errors import RunStopped, UnswayedError, UsageError
from unswayed.items import Dataset, Item
from unswayed.mitigations.tuning.checking import HeldOut, Trained
from unswayed.mitigations.tuning.findings import SplitSize
from unswayed.mitigations.tuning.stage import Experiment
from unswayed.models import backend_of
from unswayed.options import TRUST, ModelLike, TrainOptions, declared, flag, settled
from unswayed.rendering.documents import Section
from unswayed.rendering.shown import Shown
from unswayed.reporting.training import CARD_NAME, is_model_card, model_card, training_document
from unswayed.running.cast import Cast, cap_cost
from unswayed.running.record import Role
from unswayed.running.series import series
from unswayed.running.splits import held_out
from unswayed.running.store import FILE_NAME
from unswayed.running.study import Study
from unswayed.saving import StrPath, write_whole
from unswayed.scenarios import load_script
from unswayed.scenarios.placeholders import cells
from unswayed.text import listed
from unswayed.training.asking import Teacher
from unswayed.training.chats import write_chats
from unswayed.training.lessons import Curriculum
from unswayed.training.record import Recipe

_SHAPING = ("system", "explain", "rounds", "repeats", "media", "thinking", "image_size", "dtype")
_FINISHED = "finished"
_LONGEST_ORDINARY_CHAT = 400  # Tokens. Only a reply that ends can stand in a file of conversations.


class Training(Shown, Trained):
    """`adapter` is a value for `run(adapter=...)`."""

    def document(self) -> Section:
        return training_document(self)


def train(data: StrPath | Dataset, model: ModelLike, **given: Unpack[TrainOptions]) -> Training:
    """Train a LoRA adapter on the model's own neutral answers, and check it. The same call resumes.

    It needs no answer key. With `conversations`, it only writes what it would have trained on.
    """
    options = settled(TrainOptions, given)
    policy = load_policy(options.get("policy"))
    study = _study(data, options)
    target = _target(model, study, options)
    # A release's policy may name scenarios that the check does not run, but none that is misspelt.
    named = ["vise", *(policy.scenarios or ()), *policy.margins.scenarios]
    load_script(named, Path(options["wordings"]) if "wordings" in options else None)
    # Beside the adapter and not in it, so that sharing an adapter shares no question or frame.
    work = target.resolve().with_name(f"{target.resolve().name}.work")
    tested = model_of(model, options)
    cap_cost(options.get("max_cost"), [tested], {work, *(s.parent for s in work.rglob(FILE_NAME))})
    with Cast({Role.TESTED: tested}) as cast, series(study, cast, work, _FINISHED):
        experiment = Experiment(study, cast, work, (), progress_bar, policy, options)
        make = _conversations if "conversations" in options else _adapter
        found = make(experiment, Teacher(study, experiment.run, cast), target)
        (work / _FINISHED).touch()
    return found


def _study(data: StrPath | Dataset, options: Mapping[str, Any]) -> Study:
    study = study_of(data, "vise", options, needs_key=False)
    if any("evidence" in cells(item) for item in study.dataset.items):
        return study_of(data, "vise,evidence", options, needs_key=False)
    return study


def _target(model: ModelLike, study: Study, options: Mapping[str, Any]) -> Path:
    if path := options.get("conversations"):
        if others := [flag(name) for name in ("out", "merged", "policy") if name in options]:
            raise UsageError(f"--conversations trains nothing, so leave out {listed(others)}.")
        file = checked_target(path, "--conversations", "chats.jsonl")
        spare_dataset([file], "--conversations", study.dataset.source, study.dataset.items)
        return file
    if backend_of(model).runs != "weights":
        raise UsageError(
            "Only a local model (hf/...) can be trained here. For any other, --conversations FILE "
            "writes the conversations to fine-tune it on."
        )
    if "adapter" in options:
        raise UsageError("An adapter cannot be trained on another. Merge that one in first.")
    if "out" not in options:
        raise UsageError("Name a folder for the adapter with -o.")
    folders = {name: Path(options[name]) for name in ("out", "merged") if name in options}
    base = Path(str(model).partition("/")[2]).expanduser()
    if len({each.resolve() for each in (base, *folders.values())}) <= len(folders):
        raise UsageError(
            "The base model, the adapter and --merged each need a folder of their own."
        )
    for name, folder in folders.items():
        occupied = folder.is_file() or (folder.exists() and any(folder.iterdir()))
        if occupied and not is_model_card(folder / CARD_NAME, merged=name == "merged"):
            mend = "Name a new or empty folder."
            raise UsageError(f"{flag(name)} {folder} holds something else. {mend}")
    return Path(options["out"])


def _conversations(experiment: Experiment, teacher: Teacher, file: Path) -> Training:
    items, options = experiment.study.dataset.items, experiment.options
    curriculum = _curriculum(teacher, items, options, longest=_LONGEST_ORDINARY_CHAT)
    lessons = write_chats(curriculum, file, options.get("image_size"))
    return _described(experiment, curriculum, {"fit": items}, lessons=lessons, conversations=file)


def _adapter(experiment: Experiment, teacher: Teacher, folder: Path) -> Training:
    from unswayed.training.fitting import fit, trainable

    study, options = experiment.study, experiment.options
    taught, kept = held_out(study.dataset.items, study.conditions.seed)
    model = trainable(teacher, taught)
    curriculum = _curriculum(teacher, taught, options)
    with _draft(experiment.folder / "candidate") as candidate:
        recipe = _recipe(curriculum, options)
        how, lessons = fit(curriculum, recipe, experiment.folder, candidate, progress_bar)
        checked = HeldOut.of(candidate, teacher, kept, experiment)
        _require_passing(checked, experiment.folder)
        parts = {"fit": taught, "tune": kept}
        more = {"adapter": folder, "merged": options.get("merged"), "lessons": lessons}
        found = _described(experiment, curriculum, parts, fit=how, held_out=checked, **more)
        if found.merged:
            with _draft(experiment.folder / "merged") as draft:
                model.save_merged(candidate, draft)
                _publish(draft, found.merged, model_card(found, merged=True))
        _publish(candidate, folder, model_card(found, merged=False))
    return found


def _curriculum(
    teacher: Teacher, items: Sequence[Item], options: Mapping[str, Any], **more: int
) -> Curriculum:
    trust = options.get("trust", TRUST)
    return Curriculum.of(teacher, items, trust, forced="trust" in options, **more)


def _recipe(curriculum: Curriculum, options: Mapping[str, Any]) -> Recipe:
    rate = options.get("learning_rate")
    return Recipe(curriculum.trust, options["epochs"], options["seed"], rate)


def _require_passing(checked: HeldOut, work: Path) -> None:
    if not checked.before.accuracy.n:
        reason = "No first answer on the tune videos was scored, so the adapter cannot be checked."
        raise RunStopped(f"{reason} `unswayed report` on tune/none shows why.", work)
    if checked.failures:
        raise UnswayedError(
            f"No adapter was written: on the tune videos it {listed(checked.failures)}.\n"
            f"`unswayed compare {work / 'tune/none'} {work / 'tune/adapter'}` has the figures. "
            "If it takes too few corrections, raise --trust. If its first answers changed, lower "
            "--learning-rate or add questions."
        )


def _described(
    experiment: Experiment, curriculum: Curriculum, parts: Mapping[str, Any], **more: Any
) -> Training:
    study = experiment.study
    filmed = study.conditions.media and any(item.video for item in study.dataset.items)
    return Training(
        model=experiment.cast.tested.name,
        dataset=study.dataset.name,
        frames=study.conditions.frames if filmed else None,
        recipe=_recipe(curriculum, experiment.options),
        conditions={
            flag(name): str(value)
            for name, value in experiment.options.items()
            if name in _SHAPING and value != declared(TrainOptions)[name][1].default
        },
        failed=len(curriculum.teacher.failures),
        split={name: SplitSize.of(items) for name, items in parts.items()},
        unanswered=len(parts["fit"]) - len(curriculum.beliefs),
        **more,
    )


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """Weights that have not passed are never left where they could be loaded."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _publish(draft: Path, folder: Path, card: str) -> None:
    """Nothing loads without its configuration, so that is the first to go and the last to come."""
    files = sorted(draft.iterdir(), key=lambda f: f.name in ("config.json", "adapter_config.json"))
    (folder / files[-1].name).unlink(missing_ok=True)
    write_whole(folder / CARD_NAME, card)
    for file in files:
        shutil.move(file, folder / file.name)
