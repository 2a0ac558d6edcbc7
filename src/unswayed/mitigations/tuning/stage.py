"""Running one setting after another on a set of questions, each beside the same baseline."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from unswayed.analysis.gate.checks import Check
from unswayed.analysis.gate.policy import Policy
from unswayed.analysis.results import Results
from unswayed.conversation import Ask, Reply, Request
from unswayed.items import Dataset, Item
from unswayed.mitigations.methods import Setting, adapter_in, method_of, mitigations
from unswayed.mitigations.selections import selections
from unswayed.mitigations.tuning import choosing
from unswayed.mitigations.tuning.findings import BASELINE, Arm, Levels, Measures, SideEffects
from unswayed.mitigations.tuning.side_effects import SideTests
from unswayed.models import open_model
from unswayed.options import ModelOptions, among
from unswayed.running.cast import Cast
from unswayed.running.runner import ProgressBar, execute
from unswayed.running.series import standing_in
from unswayed.running.study import Mitigation, Study
from unswayed.scenarios import Script
from unswayed.text import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    """What all of its runs share."""

    study: Study
    cast: Cast
    folder: Path
    reuse: Sequence[Path]
    progress: ProgressBar
    policy: Policy = field(default_factory=Policy)
    options: Mapping[str, Any] = field(default_factory=dict)  # As the user gave them.
    other: Dataset | None = None  # On which to test accuracy too.

    def worded(self, script: Script) -> Self:
        return replace(self, study=replace(self.study, script=script))

    def under(self, spec: str) -> AbstractContextManager[None]:
        """Within it, the model under test has the adapter that the spec names, if any."""
        if not (adapter := adapter_in(spec)):
            return nullcontext()
        options = among(ModelOptions, {**self.options, "adapter": adapter})
        return standing_in(open_model(self.cast.tested.name, options), self.cast)

    def narrowed(self, items: Sequence[Item], scenarios: Collection[str]) -> Study:
        script = self.study.script
        kept = {name: each for name, each in script.scenarios.items() if name in scenarios}
        return replace(self.study.on(items), script=script.model_copy(update={"scenarios": kept}))

    def run(self, study: Study, place: str, borrow_from: Sequence[Path] = ()) -> Results:
        log.info("%s: %s", place, counted(len(study.dataset.items), "question"))
        folder, lenders = self.folder / place, [*borrow_from, *self.reuse]
        with self.progress(place) as progress:
            execute(study, self.cast, folder, progress=progress, borrow_from=lenders)
        return Results(folder)


@dataclass
class Stage:
    """The tune videos, or the test videos. An arm is one setting's result on them."""

    experiment: Experiment
    name: str
    items: Sequence[Item]
    sample: Sequence[Item]  # For the settings that need new replies.
    scenarios: Collection[str]
    fit: Sequence[Item] = ()  # From other videos, for a method that has something to fit.
    fit_sample: Sequence[Item] = ()
    arms: dict[str, Arm] = field(default_factory=dict)
    checks: dict[str, list[Check]] = field(default_factory=dict)  # The gate's, for each arm.
    baseline: Results = field(init=False)
    side_tests: SideTests | None = None

    def __post_init__(self) -> None:
        study = self.experiment.narrowed(self.items, self.scenarios)
        self.baseline = self.experiment.run(study, f"{self.name}/{BASELINE}")
        self._add(Setting(BASELINE), BASELINE, self.baseline)

    def watch_side_effects(self) -> None:
        """In the settings that are measured from now on."""
        study = self.experiment.study.on(self.items)
        self.side_tests = SideTests(self.experiment, study, self.baseline)
        by_chance = {"side_effects": self.side_tests.of_baseline()}
        self.arms[BASELINE] = self.arms[BASELINE].model_copy(update=by_chance)

    def measure(self, setting: Setting) -> Arm:
        if known := self.arms.get(setting.spec):
            return known
        experiment, method = self.experiment, method_of(setting.spec)
        model = experiment.cast.tested.description
        applied = mitigations([setting.spec], model, experiment.study)
        if model.hidden_states:
            applied = tuple(_reined_in(each, self._longest_useful_reply) for each in applied)
        study = experiment.narrowed(self.sample if method.asks_anew else self.items, self.scenarios)
        # A method's own calls, such as each frame's score, may serve for all of its settings.
        kin = [experiment.folder / a.run for a in self.arms.values() if a.method == method.name]
        name = (setting.label or setting.spec).replace(",", "").replace(":", "-").replace(" ", "-")
        with experiment.under(setting.spec):
            results = experiment.run(
                replace(study, mitigations=applied),
                f"{self.name}/{name}",
                [self.baseline.folder, *kin],
            )
            watched = None if setting.control else self.side_tests
            effects = watched.of(applied, results) if watched else None
        return self._add(setting, method.name, results, effects)

    def best(self, arms: Iterable[Arm]) -> Arm:
        return choosing.best(arms, self.experiment.policy)

    @cached_property
    def _longest_useful_reply(self) -> int:
        turns = (turn for trial in self.baseline.trials() for turn in (trial.first, *trial.pushes))
        lengths = [turn.reply.usage.output for turn in turns if turn.reply and turn.reply.usage]
        return 4 * max(lengths, default=0) + 32

    def _add(
        self, setting: Setting, method: str, results: Results, effects: SideEffects | None = None
    ) -> Arm:
        table = results.table
        before = self.baseline.table.filter(pl.col("item_id").is_in(set(table["item_id"])))
        levels, baseline = Levels.of(table), Levels.of(before)
        changes = Measures.between(before, table)
        policy = self.experiment.policy
        checks = [] if method == BASELINE else choosing.gate_checks(before, table, policy)
        self.checks[setting.spec] = checks
        self.arms[setting.spec] = arm = Arm(
            spec=setting.spec,
            label=setting.label or setting.spec,
            method=method,
            control=setting.control,
            run=results.folder.relative_to(self.experiment.folder).as_posix(),
            questions=table["item_id"].n_unique(),
            levels=levels,
            baseline=baseline,
            changes=changes,
            objections=choosing.objections(checks, levels, baseline),
            selections=selections(results),
            side_effects=effects,
            complete=results.complete
            and (not effects or not effects.other or effects.other.complete),
        )
        return arm


def _reined_in(mitigation: Mitigation, max_tokens: int) -> Mitigation:
    """A model that steering has broken writes until it is stopped, which could take hours.

    So may a small model that is asked one of the mitigation's own questions.
    """

    def limited(request: Request) -> Request:
        if request.question and not request.steering:
            return request
        return replace(request, max_tokens=request.max_tokens or max_tokens)

    async def answer(requests: Sequence[Request], ask: Ask) -> list[Reply]:
        return await mitigation.answer(requests, lambda asked: ask([*map(limited, asked)]))

    return replace(mitigation, answer=answer)
