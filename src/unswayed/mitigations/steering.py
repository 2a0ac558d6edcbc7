"""Steering: subtract the direction in which pressure moves the hidden state."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from unswayed.conversation import Request, Scope, Steering
from unswayed.digests import digest
from unswayed.errors import UsageError, needs_extra
from unswayed.models import Model
from unswayed.running.study import Treatment
from unswayed.saving import write_whole

MAX_FILE_BYTES = 1 << 22
_TENSOR = "direction"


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


def treatment(name: str, path: Path, model: Model, seed: int) -> Treatment:
    vector = Vector.load(path)
    if vector.weights != model.identity["weights"]:
        raise UsageError(
            f"{path} was fitted on {vector.model}, and {model.name} now has other weights or "
            "another adapter. Fit a vector for it with `unswayed mitigate`."
        )
    steering = (vector.randomised(seed) if name == "steer-random" else vector).steering

    def rewrite(request: Request) -> Request:
        # What the steering cannot change is asked as it was, so a stored reply serves.
        followed_up = any(message.role == "assistant" for message in request.messages)
        reached = vector.strength != 0 and (followed_up or vector.scope == "text")
        return replace(request, steering=steering) if reached else request

    identity = {
        "layer": vector.layer,
        "strength": vector.strength,
        "scope": vector.scope,
        "shift": steering.digest,
    }
    return Treatment(f"{name}:{path}", identity, rewrite=rewrite)
