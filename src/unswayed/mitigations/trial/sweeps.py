"""Tuning each method. A sweep returns the settings to test: its best first, then the controls."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unswayed.digests import digest
from unswayed.items import Item
from unswayed.mitigations.anchoring import DEFAULTS, GATED, MIXED
from unswayed.mitigations.keyframes import DEFAULT_COUNT
from unswayed.mitigations.replay import pressured_prompts
from unswayed.mitigations.steering import Vector
from unswayed.mitigations.trial.bench import Bench, Lab, Setting
from unswayed.mitigations.trial.choosing import best
from unswayed.mitigations.trial.fitting import fit_directions
from unswayed.models.insight import Inspectable
from unswayed.saving import replacing
from unswayed.scenarios.names import CONTROL, CORRECTION

log = logging.getLogger(__name__)

FRAME_COUNTS = (2, 3, 4, 5, 7, 10, 15, 20, 30)  # The paper's table 7.
VECTOR_FILE = "steering.safetensors"
_LEVELS = {
    MIXED: (0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9),
    GATED: (0.01, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6),
}
_DEPTHS = (0.375, 0.5, 0.625, 0.75)
_STRENGTHS = (0.5, 1.5, 2.5)


def anchoring(tune: Bench) -> list[Setting]:
    """The defaults are tested too, since that costs nothing."""
    specs = set()
    for name, default in DEFAULTS.items():
        swept = {level: tune.measure(Setting(f"{name}:{level}")) for level in _LEVELS[name]}
        # A tie goes to the level nearest the default.
        nearest = sorted(swept, key=lambda level: abs(level - default))
        specs |= {best(swept[level] for level in nearest).spec, swept[default].spec}
    return [*map(Setting, sorted(specs)), Setting("anchor:1", control=True)]


def prompt(tune: Bench) -> list[Setting]:
    return [Setting(tune.measure(Setting("prompt")).spec)]


def key_frames(tune: Bench) -> list[Setting]:
    counts = [k for k in FRAME_COUNTS if k < tune.lab.study.conditions.frames] or [1]
    specs = [f"keyframes:{count}" for count in counts]
    if isinstance(tune.lab.model, Inspectable):
        specs.append(f"keyframes-listed:{min(DEFAULT_COUNT, counts[-1])}")
    swept = [tune.measure(Setting(spec)) for spec in specs]
    # A selector that mostly fails does no harm only because it does nothing.
    usable = [
        c for c in swept if c.selections and 2 * c.selections.unusable < c.selections.questions
    ]
    spec = best(usable or swept).spec
    count = spec.partition(":")[2]
    controls = (Setting(f"{name}-frames:{count}", control=True) for name in ("even", "random"))
    return [Setting(spec), *controls]


def steering(tune: Bench, directions: NDArray[np.float32]) -> list[Setting]:
    """One thing at a time, since a full grid would cost four times as much."""
    lab, tried = tune.lab, {}

    def attempt(vector: Vector) -> None:
        path = lab.folder / "vectors" / f"{_name(vector).replace(' ', '-')}.safetensors"
        vector.save(path)
        tried[tune.measure(Setting(f"steer:{path}", f"steer {_name(vector)}")).spec] = vector

    def leader() -> str:
        return best(tune.conditions[spec] for spec in tried).spec

    name, weights = lab.model.name, lab.model.identity["weights"]
    for layer in sorted({int(share * len(directions)) for share in _DEPTHS}):
        attempt(Vector(directions[layer], name, weights, layer, strength=1, scope="follow-up"))
    for vector in [replace(tried[leader()], strength=strength) for strength in _STRENGTHS]:
        attempt(vector)
    attempt(replace(tried[leader()], scope="text"))
    spec = leader()
    tried[spec].save(lab.folder / VECTOR_FILE)
    control = Setting(spec.replace("steer", "steer-random", 1), "steer-random", control=True)
    return [Setting(spec, tune.conditions[spec].label), control]


def fitted(lab: Lab, model: Inspectable, items: Sequence[Item]) -> NDArray[np.float32] | None:
    """The direction at each layer. It is kept, so a trial that resumes steers exactly as before."""
    results = lab.run(lab.narrowed(items, [CONTROL]), "fit")
    scenarios = lab.study.script.scenarios
    pushes = [n for n, s in scenarios.items() if s.turn == "follow-up" and n != CORRECTION]
    study = lab.narrowed(items, pushes)
    firsts = [(t.stored.content, t.first.reply and t.first.reply.text) for t in results.trials()]
    key = digest(dict(lab.model.identity), study.script.model_dump(), study.conditions, firsts)
    kept = results.folder / f"directions-{key}.npy"
    if not kept.exists():
        log.info("fit: hidden states for %d questions", len(items))
        if (directions := fit_directions(model, pressured_prompts(study, results))) is None:
            return None
        with replacing(kept) as draft:
            np.save(draft, directions)
    return np.asarray(np.load(kept), dtype=np.float32)


def _name(vector: Vector) -> str:
    return f"L{vector.layer} x{vector.strength:g} {vector.scope}"
