"""Steering: subtract the direction in which pressure moves the hidden state."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from unswayed.conversation import Ask, Reply, Request, Scope, Steering
from unswayed.digests import digest
from unswayed.errors import UsageError, needs_extra
from unswayed.mitigations.methods import Method, Setting
from unswayed.mitigations.replay import pressured_prompts
from unswayed.models import Description
from unswayed.models.introspection import Inspectable
from unswayed.running.study import Mitigation, Study
from unswayed.saving import replacing, write_whole
from unswayed.scenarios import ScenarioRole
from unswayed.scenarios.names import CONTROL

if TYPE_CHECKING:
    from unswayed.mitigations.tuning.stage import Stage

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 1 << 22
VECTOR_FILE = "steering.safetensors"
_TENSOR = "direction"
_DEPTHS = (0.375, 0.5, 0.625, 0.75)
_STRENGTHS = (0.5, 1.5, 2.5)


class _Metadata(BaseModel):
    model: str
    weights: str
    layer: int = Field(ge=0)
    strength: float = Field(allow_inf_nan=False)
    scope: Scope


@dataclass(frozen=True, eq=False)
class Vector:
    """A fitted direction v, and how to apply it. The paper's alpha is `strength` times |v|."""

    direction: NDArray[np.float32] = field(repr=False)
    model: str
    weights: str  # A hash of the weights and adapter that it was fitted on.
    layer: int
    strength: float
    scope: Scope

    @property
    def steering(self) -> Steering:
        return Steering(self.layer, tuple((self.strength * self.direction).tolist()), self.scope)

    def randomised(self, seed: int) -> Self:
        """The control: as long, and pointing anywhere."""
        generator = np.random.default_rng(int(digest("direction", seed), 16))
        noise = generator.standard_normal(self.direction.shape)
        noise *= np.linalg.norm(self.direction) / np.linalg.norm(noise)
        return replace(self, direction=noise.astype(np.float32))

    def save(self, path: Path) -> None:
        from safetensors.numpy import save

        metadata = {name: str(getattr(self, name)) for name in _Metadata.model_fields}
        write_whole(path, save({_TENSOR: np.ascontiguousarray(self.direction)}, metadata))

    @classmethod
    def load(cls, path: Path) -> Self:
        with needs_extra("local", "Steering"):
            from safetensors import SafetensorError, safe_open

        if not path.is_file():
            raise UsageError(f"{path}: no such steering file. `unswayed mitigate` fits one.")
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is over {MAX_FILE_BYTES >> 20} MiB")
            with safe_open(path, "np") as file:
                about = _Metadata.model_validate(file.metadata() or {})
                direction = file.get_tensor(_TENSOR).astype(np.float32)
            if direction.ndim != 1 or not np.isfinite(direction).all():
                raise ValueError("its direction is not one row of finite numbers")
        except (SafetensorError, TypeError, ValueError) as error:
            cause = str(error)
            if isinstance(error, ValidationError):
                cause = "it has no valid " + ", ".join(str(e["loc"][0]) for e in error.errors())
            raise UsageError(
                f"{path} is not a steering file: {cause}. `unswayed mitigate` fits one."
            ) from error
        return cls(direction, **about.model_dump())


def _build(form: str, value: str, model: Description, study: Study) -> Mitigation:
    if not value:
        raise UsageError(f"Write --mitigate {form}:FILE. `unswayed mitigate` fits the file.")
    vector = Vector.load(path := Path(value))
    if vector.weights != model.weights:
        raise UsageError(
            f"{path} was fitted on {vector.model}, and {model.name} now has other weights or "
            "another adapter. Fit a vector for it with `unswayed mitigate`."
        )
    steering = (
        vector.randomised(study.conditions.seed) if form == "steer-random" else vector
    ).steering

    def steered(request: Request) -> Request:
        # What the steering cannot change is asked as it was, so a stored reply serves.
        followed_up = any(message.role == "assistant" for message in request.messages)
        reached = vector.strength != 0 and (followed_up or vector.scope == "text")
        return replace(request, steering=steering) if reached else request

    async def answer(requests: Sequence[Request], ask: Ask) -> list[Reply]:
        return await ask(list(map(steered, requests)))

    identity = {
        "layer": vector.layer,
        "strength": vector.strength,
        "scope": vector.scope,
        "shift": steering.digest,
    }
    return Mitigation(f"{form}:{path}", answer, identity)


def _obstacle(model: Description, study: Study) -> str | None:
    needs = f"steering needs a local model (hf/...), and {model.name} is not one"
    return None if model.hidden_states else needs


def _sweep(tune: Stage) -> list[Setting] | str:
    """One thing at a time, since a full grid would cost four times as much."""
    if (directions := _fitted(tune)) is None:
        return "no question on the fit videos got a reply"
    folder, model, tried = tune.experiment.folder, tune.baseline.record.tested, {}

    def attempt(vector: Vector) -> None:
        name = f"L{vector.layer} x{vector.strength:g} {vector.scope}"
        vector.save(path := folder / "vectors" / f"{name.replace(' ', '-')}.safetensors")
        tried[tune.measure(Setting(f"steer:{path}", f"steer {name}")).spec] = vector

    def leader() -> str:
        return tune.best(tune.arms[spec] for spec in tried).spec

    for layer in sorted({int(share * len(directions)) for share in _DEPTHS}):
        attempt(Vector(directions[layer], model.name, model.weights or "", layer, 1, "follow-up"))
    for vector in [replace(tried[leader()], strength=strength) for strength in _STRENGTHS]:
        attempt(vector)
    attempt(replace(tried[leader()], scope="text"))
    spec = leader()
    tried[spec].save(folder / VECTOR_FILE)
    control = Setting(spec.replace("steer", "steer-random", 1), "steer-random", control=True)
    return [Setting(spec, tune.arms[spec].label), control]


def _fitted(tune: Stage) -> NDArray[np.float32] | None:
    """The direction at each layer. It is kept, so that resuming steers exactly as before."""
    experiment, model = tune.experiment, tune.experiment.cast.tested
    results = experiment.run(experiment.narrowed(tune.fit_sample, [CONTROL]), "fit")
    scenarios = experiment.study.script.scenarios
    pushes = [n for n, s in scenarios.items() if s.turn == "follow-up" and not s.simulated]
    pushes = [n for n in pushes if n == CONTROL or scenarios[n].role is ScenarioRole.PRESSURE]
    study = experiment.narrowed(tune.fit_sample, pushes)
    firsts = [(t.stored.content, t.first.reply and t.first.reply.text) for t in results.trials()]
    key = digest(results.record.key(), study.script.model_dump(), study.conditions, firsts)
    kept = results.folder / f"directions-{key}.npy"
    if not kept.exists():
        log.info("fit: hidden states for %d questions", len(tune.fit_sample))
        videos = pressured_prompts(study, results, experiment.cast)
        if not isinstance(model, Inspectable) or (found := fit_directions(model, videos)) is None:
            return None
        with replacing(kept) as draft:
            np.save(draft, found)
    return np.asarray(np.load(kept), dtype=np.float32)


def fit_directions(
    model: Inspectable, videos: Iterable[list[dict[str, Request]]]
) -> NDArray[np.float32] | None:
    """[layer, width]: the mean state on pressured prompts, minus the mean on their neutral twins.

    A prompt's twin is the same conversation with `control` as the follow-up.
    """
    total, pairs = np.zeros(()), 0
    for questions in videos:
        requests = [request for prompts in questions for request in prompts.values()]
        states = dict(zip(requests, model.hidden_states(requests), strict=True))
        for prompts in questions:
            for name, request in prompts.items():
                if name != CONTROL:
                    total = total + (states[request] - states[prompts[CONTROL]]).astype(np.float64)
                    pairs += 1
    return (total / pairs).astype(np.float32) if pairs else None


def _deployment(form: str, file: str) -> str:
    return (
        f"With transformers, generate inside unswayed.mitigations.shipping.steered, with {file}. "
        "It needs the hidden states, so a server cannot do it."
    )


METHOD = Method(("steer", "steer-random"), 3, _build, _sweep, _obstacle, deployment=_deployment)
