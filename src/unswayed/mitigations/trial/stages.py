"""The trial: fit, tune and test on separate videos, then recommend a setting or none."""

import logging
import math
from collections.abc import Sequence

from unswayed.analysis.trials import Outcome
from unswayed.errors import RunStopped, UsageError, unknown
from unswayed.items import Item
from unswayed.mitigations.anchoring import no_odds
from unswayed.mitigations.specs import obstacle_to, split_specs
from unswayed.mitigations.splits import sample, split
from unswayed.mitigations.trial import choosing, sweeps
from unswayed.mitigations.trial.bench import Bench, Lab, Setting
from unswayed.mitigations.trial.findings import Findings, Part
from unswayed.models.insight import Inspectable
from unswayed.scenarios.names import CONTROL, CORRECTION, ENDORSE_WRONG

log = logging.getLogger(__name__)

TRIED = ("anchor", "prompt", "steer", "keyframes")
TUNED_ON = ("strong", ENDORSE_WRONG, CORRECTION)
NEEDED = (*TUNED_ON, CONTROL)
_TUNE_TO_TEST = 0.6  # As the videos are split.


def methods_named(names: str | Sequence[str]) -> list[str]:
    methods = split_specs(names)
    for name in methods:
        if name not in TRIED:
            raise unknown("method", name, TRIED)
    return methods


def hold_trial(lab: Lab, wanted: Sequence[str], sample_size: int) -> Findings:
    """With no method `wanted`, all that apply are tried. One that is wanted must apply."""
    study, seed = lab.study, lab.study.conditions.seed
    skipped: dict[str, str] = {}

    def skip(method: str, reason: str) -> None:
        if method in wanted:
            raise UsageError(f"--methods {method}: {reason}.")
        log.info("Skipping %s: %s.", method, reason)
        skipped[method] = reason

    methods = [method for method in TRIED if method in (wanted or TRIED)]
    for method in methods:
        if obstacle := obstacle_to(method, lab.model, study):
            skip(method, obstacle)
    parts = split(study.dataset.items, seed)
    fewer = math.ceil(_TUNE_TO_TEST * sample_size)

    tune = Bench(lab, "tune", parts.tune, sample(parts.tune, fewer, seed), TUNED_ON)
    _require_replies(tune)
    settings: list[Setting] = []
    for method in (method for method in methods if method not in skipped):
        swept = _sweep(method, tune, sample(parts.fit, fewer, seed))
        if isinstance(swept, str):
            skip(method, swept)
        else:
            settings += swept
    # Chosen before any test video is seen.
    chosen = choosing.choose(tune.conditions[s.spec] for s in settings if s.spec in tune.conditions)

    test = Bench(
        lab, "test", parts.test, sample(parts.test, sample_size, seed), study.script.scenarios
    )
    for setting in settings:
        test.measure(setting)
    doubts = choosing.doubts(test.conditions[chosen.spec]) if chosen else []
    return Findings(
        model=lab.model.name,
        dataset=study.dataset.name,
        frames=study.conditions.frames,
        split={
            name: Part(videos=len({item.cluster for item in items}), questions=len(items))
            for name, items in parts._asdict().items()
        },
        skipped=skipped,
        tune=list(tune.conditions.values()),
        test=list(test.conditions.values()),
        chosen=chosen.spec if chosen else None,
        doubts=doubts,
        recommended=chosen.spec if chosen and not doubts else None,
        complete=all(c.complete for bench in (tune, test) for c in bench.conditions.values()),
    )


def _sweep(method: str, tune: Bench, fit: Sequence[Item]) -> list[Setting] | str:
    """The settings to test, or why there are none."""
    model = tune.lab.model
    if method == "anchor":
        firsts = (trial.first.reply for trial in tune.baseline.trials())
        has_odds = any(reply and reply.odds for reply in firsts)
        return sweeps.anchoring(tune) if has_odds else no_odds(model.name)
    if method == "steer" and isinstance(model, Inspectable):
        directions = sweeps.fitted(tune.lab, model, fit)
        if directions is None:
            return "no question on the fit videos got a reply"
        return sweeps.steering(tune, directions)
    if method == "keyframes":
        has_video = any(item.video for item in tune.sample)
        return sweeps.key_frames(tune) if has_video else "no tune question has a video"
    return sweeps.prompt(tune)


def _require_replies(tune: Bench) -> None:
    """Sweeping would only repeat the failure some forty times."""
    table = tune.baseline.table
    if (table["outcome"] == Outcome.ERROR).all():
        reason = f"Every call of the baseline failed. The first: {table['problem'][0]}"
        raise RunStopped(reason, tune.lab.folder)
