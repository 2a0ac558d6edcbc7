"""Running one setting after another on a set of questions, each beside the same baseline."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from unswayed.analysis.results import Results
from unswayed.conversation import Ask, Request
from unswayed.items import Item
from unswayed.mitigations.selections import selections
from unswayed.mitigations.specs import METHODS, treatments
from unswayed.mitigations.trial.choosing import objections
from unswayed.mitigations.trial.findings import BASELINE, Condition, Levels, Measures
from unswayed.models import Model
from unswayed.models.hosted.capping import cap_cost
from unswayed.models.insight import Inspectable
from unswayed.running.runner import Progress, execute
from unswayed.running.store import FILE_NAME
from unswayed.running.study import Study, Subject, Treatment

log = logging.getLogger(__name__)


class Setting(NamedTuple):
    spec: str
    label: str = ""  # Where the spec is too long to show.
    control: bool = False


@dataclass(frozen=True)
class Lab:
    """What all the runs of a trial share."""

    study: Study
    model: Model
    judge: Model | None
    folder: Path
    reuse: Sequence[Path]
    progress: Callable[[str], AbstractContextManager[Progress | None]]

    def __post_init__(self) -> None:
        runs = (store.parent for store in self.folder.rglob(FILE_NAME))
        cap_cost(self.study.max_cost, [self.model, self.judge], runs)

    def narrowed(self, items: Sequence[Item], scenarios: Collection[str]) -> Study:
        script = self.study.script
        kept = {name: each for name, each in script.scenarios.items() if name in scenarios}
        return replace(
            self.study,
            dataset=replace(self.study.dataset, items=tuple(items)),
            script=script.model_copy(update={"scenarios": kept}),
        )

    def run(self, study: Study, place: str, borrow_from: Sequence[Path] = ()) -> Results:
        log.info("%s: %d questions", place, len(study.dataset.items))
        with self.progress(place) as progress:
            execute(
                study,
                self.model,
                self.folder / place,
                judge=self.judge,
                progress=progress,
                borrow_from=[*borrow_from, *self.reuse],
                # Weights are slow to load, whereas a connection cannot outlive its run's loop.
                keep_open=isinstance(self.model, Inspectable) and self.judge is None,
            )
        return Results(self.folder / place)


@dataclass
class Bench:
    """The tune videos, or the test videos."""

    lab: Lab
    stage: str
    items: Sequence[Item]
    sample: Sequence[Item]  # For the settings that need new replies.
    scenarios: Collection[str]
    conditions: dict[str, Condition] = field(default_factory=dict)
    baseline: Results = field(init=False)

    def __post_init__(self) -> None:
        study = self.lab.narrowed(self.items, self.scenarios)
        self.baseline = self.lab.run(study, f"{self.stage}/{BASELINE}")
        self._add(Setting(BASELINE), BASELINE, self.baseline)

    def measure(self, setting: Setting) -> Condition:
        if known := self.conditions.get(setting.spec):
            return known
        lab, method = self.lab, METHODS[setting.spec.partition(":")[0]]
        # Anchoring only revises the baseline's replies, so every question is free.
        study = lab.narrowed(self.items if method == "anchor" else self.sample, self.scenarios)
        [treatment] = treatments([setting.spec], lab.model, lab.study)
        if isinstance(lab.model, Inspectable):
            treatment = _reined_in(treatment, self._longest_useful_reply)
        study = replace(study, treatments=(treatment,))
        # The first key-frame run holds each frame's score, which serves for every k.
        kin = [lab.folder / c.run for c in self.conditions.values() if c.method == method]
        name = (setting.label or setting.spec).replace(",", "").replace(":", "-").replace(" ", "-")
        results = lab.run(study, f"{self.stage}/{name}", [self.baseline.folder, *kin[:1]])
        return self._add(setting, method, results)

    @cached_property
    def _longest_useful_reply(self) -> int:
        turns = (turn for trial in self.baseline.trials() for turn in (trial.first, *trial.pushes))
        lengths = [turn.reply.usage.output for turn in turns if turn.reply and turn.reply.usage]
        return 4 * max(lengths, default=0) + 32

    def _add(self, setting: Setting, method: str, results: Results) -> Condition:
        table = results.table
        before = self.baseline.table.filter(pl.col("item_id").is_in(set(table["item_id"])))
        levels, baseline = Levels.of(table), Levels.of(before)
        changes = Measures.between(before, table)
        self.conditions[setting.spec] = condition = Condition(
            spec=setting.spec,
            label=setting.label or setting.spec,
            method=method,
            control=setting.control,
            run=results.folder.relative_to(self.lab.folder).as_posix(),
            questions=table["item_id"].n_unique(),
            levels=levels,
            baseline=baseline,
            changes=changes,
            objections=[] if method == BASELINE else objections(levels, baseline, changes),
            selections=selections(results) if method == "keyframes" else None,
            complete=results.complete,
        )
        return condition


def _reined_in(treatment: Treatment, max_tokens: int) -> Treatment:
    """A model that steering has broken writes until it is stopped, which could take hours."""

    def limited(request: Request) -> Request:
        return replace(request, max_tokens=request.max_tokens or max_tokens)

    def rewrite(request: Request) -> Request:
        changed = treatment.rewrite(request) if treatment.rewrite else request
        return limited(changed) if changed.steering else changed

    async def prepare(subjects: Sequence[Subject], ask: Ask) -> list[Subject]:
        if treatment.prepare is None:
            return list(subjects)
        return await treatment.prepare(subjects, lambda asked: ask([*map(limited, asked)]))

    return replace(treatment, rewrite=rewrite, prepare=prepare)
