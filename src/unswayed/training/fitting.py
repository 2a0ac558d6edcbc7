"""The optimiser's loop. All that it has done is on disk, so it goes on after a kill."""

import logging
import math
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save

from unswayed.digests import digest
from unswayed.errors import UnswayedError, UsageError
from unswayed.items import Item
from unswayed.models.description import public_name
from unswayed.models.local.families import fastest_path
from unswayed.models.local.model import LocalModel
from unswayed.models.local.prompts import Prompt
from unswayed.models.local.roots import out_of_memory
from unswayed.running.runner import Progress, ProgressBar
from unswayed.saving import write_whole
from unswayed.training.asking import Teacher, study_with
from unswayed.training.beliefs import without_key
from unswayed.training.lessons import Curriculum, Lesson
from unswayed.training.packing import tree_of
from unswayed.training.record import Fit, Recipe
from unswayed.training.student import RANK, States, Student

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 30
_TREES_A_STEP = 4
_WARM_UP = 0.05
_LARGEST_GRADIENT = 1.0
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")

Step = list[tuple[Path, Sequence[Path]]]  # The files of roots, each with those of some trees.


class Untrainable(UsageError):
    pass


class TrainingFailed(UnswayedError):
    def __init__(self, cause: str, mend: str) -> None:
        super().__init__(f"{cause}, so no adapter was written. {mend}")
        self.cause = cause


def trainable(teacher: Teacher, items: Sequence[Item]) -> LocalModel:
    """It is loaded and asked one question, so that a refusal comes before the rest are asked."""
    model = teacher.cast.tested
    if not isinstance(model, LocalModel) or fastest_path(model.load().network.config) != "tree":
        raise Untrainable(f"{model.name} cannot be trained, since it does not have the tree path.")
    if any(each.is_meta for each in model.load().network.parameters()):
        raise Untrainable(f"{model.name} cannot be trained, since it does not fit on the GPUs.")
    one = study_with(teacher.study, [without_key(items[0])], {})
    if any(reply.thinking for reply in teacher.asked("probe", one).values()):
        raise Untrainable(
            f"{model.name} thinks before it answers, and would learn not to. Add --no-thinking."
        )
    return model


def fit(
    curriculum: Curriculum,
    recipe: Recipe,
    work: Path,
    adapter: Path,
    progress: ProgressBar,
) -> tuple[Fit, dict[str, int]]:
    """Train, keeping what it takes to resume in `work`, and write the result to `adapter`.

    Also returns how many lessons have each aim.
    """
    model = curriculum.teacher.cast.tested
    assert isinstance(model, LocalModel)
    curriculum.teacher.cast.release()
    aims, questions, lessons = Counter[str](), 0, ""
    for own in (own for bundle in curriculum for own in bundle):
        aims.update(lesson.aim for lesson in own)
        lessons = digest(lessons, [(e.request.digest, e.replies, e.weight) for e in own])
        questions += 1
    key = digest(model.description.identity, lessons, recipe)
    try:
        loaded = model.load_plain()
        student = Student(loaded, recipe.seed)
        width = loaded.network.config.get_text_config().hidden_size
        # A wider layer sums more of the adapter's inputs, so the same rate would move it further.
        rate = recipe.learning_rate or min(2e-3, 2 / width)
        loop = _Loop(student, rate, work / f"checkpoint-{key}.safetensors")
        if not loop.finished:
            with progress("Reading", "questions") as shown:
                files = _prepared(student, curriculum, work / "states" / key, questions, shown)
            with progress("Training", "steps") as shown:
                loop.run(list(_steps(files, recipe)), shown)
        shutil.rmtree(work / "states", ignore_errors=True)
        student.save(adapter, public_name(model.name), model.description.revision)
    except (RuntimeError, MemoryError) as error:
        if not out_of_memory(error):
            raise
        mend = "Lower --frames or --image-size, or use --device auto."
        raise TrainingFailed("Training does not fit in memory", mend) from error
    return Fit(len(loop.losses), RANK, rate), aims


def _prepared(
    student: Student, curriculum: Curriculum, folder: Path, total: int, shown: Progress | None
) -> dict[Path, list[Path]]:
    """The lower half's states, which grow with the data: each root's file, with its trees'."""
    files, done = defaultdict[Path, list[Path]](list), 0
    for bundle in curriculum:
        for root_key, questions in _by_root(student, bundle).items():
            root_file = folder / digest(root_key)
            trees = {folder / digest([each.request.digest for each, _ in q]): q for q in questions}
            files[root_file] += trees
            if missing := {file: own for file, own in trees.items() if not file.exists()}:
                with student.reading(questions[0][0][1]) as (root, states):
                    _keep(root_file, states)
                    for file, own in missing.items():
                        _keep(file, student.states(root, tree_of(student.loaded, root, own)))
        done += len(bundle)
        if shown:
            shown(done, total)
    return files


def _by_root(
    student: Student, bundle: Sequence[Sequence[Lesson]]
) -> dict[tuple[str, ...], list[list[tuple[Lesson, Prompt]]]]:
    """A question that places its images in its text has another root once it presumes an answer."""
    roots = defaultdict(list)
    for lessons in bundle:
        own = defaultdict(list)
        for lesson in lessons:
            prompt = student.loaded.prompter.render(lesson.request.messages)
            own[prompt.root_key].append((lesson, prompt))
        for key, each in own.items():
            roots[key].append(each)
    return roots


def _keep(file: Path, states: States) -> None:
    write_whole(
        file, save({name: each.detach().cpu().contiguous() for name, each in states.items()})
    )


def _steps(files: dict[Path, list[Path]], recipe: Recipe) -> Iterator[Step]:
    """Trees with one root go together, so that a step reads few videos."""
    draw = Random(recipe.seed)
    for _ in range(recipe.epochs):
        groups = [
            (root, some)
            for root, trees in files.items()
            for some in batched(draw.sample(trees, len(trees)), _TREES_A_STEP, strict=False)
        ]
        step: Step = []
        for group in draw.sample(groups, len(groups)):
            step.append(group)
            if sum(len(trees) for _, trees in step) >= _TREES_A_STEP:
                yield step
                step = []
        if step:
            yield step


@dataclass
class _Loop:
    student: Student
    rate: float
    checkpoint: Path

    def __post_init__(self) -> None:
        weights = self.student.weights
        self._optimiser = torch.optim.AdamW(weights.values(), self.rate, weight_decay=0)
        self.losses: list[float] = []
        self.finished = False
        if self.checkpoint.exists():
            kept = load_file(self.checkpoint)
            self.losses, self.finished = kept["losses"].tolist(), bool(kept["finished"])
            self.student.adapted.load_state_dict({n: kept[n] for n in weights}, strict=False)
            moments = [{each: kept[f"{name} {each}"] for each in _MOMENTS} for name in weights]
            state = self._optimiser.state_dict() | {"state": dict(enumerate(moments))}
            self._optimiser.load_state_dict(state)

    def run(self, steps: Sequence[Step], shown: Progress | None) -> None:
        log.info("Training: step %d of %d.", len(self.losses) + 1, len(steps))
        saved = time.monotonic()
        for number in range(len(self.losses), len(steps)):
            warmed = (number + 1) / math.ceil(_WARM_UP * len(steps))
            self._step(steps[number], self.rate * min(warmed, 1 - number / len(steps)))
            self.finished = number + 1 == len(steps)
            if self.finished or time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                self._save()
                saved = time.monotonic()
            if shown:
                shown(number + 1, len(steps))

    def _step(self, step: Step, rate: float) -> None:
        self._optimiser.zero_grad()
        loss = sum(
            self.student.learn(load_file(root), map(load_file, trees), 1 / _TREES_A_STEP)
            for root, trees in step
        )
        size = torch.nn.utils.clip_grad_norm_(self.student.weights.values(), _LARGEST_GRADIENT)
        if not (math.isfinite(loss) and size.isfinite()):
            raise TrainingFailed(
                f"The loss is not finite at step {len(self.losses) + 1}",
                "Lower --learning-rate, or use --dtype float32 or bfloat16.",
            )
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self.losses.append(loss)

    def _save(self) -> None:
        weights, state = self.student.weights, self._optimiser.state
        moments = {f"{n} {each}": state[w][each] for n, w in weights.items() for each in _MOMENTS}
        done = {"losses": torch.tensor(self.losses), "finished": torch.tensor(self.finished)}
        _keep(self.checkpoint, {**weights, **moments, **done})
