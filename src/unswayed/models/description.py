"""What a model says of itself. A run's record keeps it, and all that comes later reads it there."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Sampling = Literal["greedy", "sampled", "default", "unknown"]  # `default` is the provider's own.
# What tells it from another model of its name. `provider` is the model id in a provider's replies.
# A function's `code` and a server's `name` stay the same when the weights behind them change.
KnownBy = Literal["weights", "revision", "provider", "code", "name"]
# What the last command found of the replies that a folder held already.
Standing = Literal["current", "unconfirmed", "replaced"]


class Description(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str  # As the user wrote it, such as hf/org/model.
    short_name: str  # The same whichever way the model is reached, where that can be told.
    identity: dict[str, Any]  # All but the request that shapes a reply. It is only a cache key.

    # What it can do.
    logprobs: bool | None = None  # None where only its replies can tell.
    hidden_states: bool = False
    billing: Literal["free", "priced", "unknown"] = "unknown"

    # What it is shown.
    video: Literal["frames", "file"] = "frames"  # From a file, the provider chooses the frames.
    frame_side: int | None = None  # Larger ones are scaled down to this many pixels.
    image_side: int | None = None

    # How it chooses its words.
    sampling: Sampling = "unknown"
    settings: dict[str, Any] = {}  # In the backend's own words, for people to read.

    # Which weights answer.
    weights: str | None = None  # A hash of their files.
    revision: str | None = None
    known_by: KnownBy = "name"
    model_id: str | None = None  # As its replies give it. The runner fills in this and the next.
    standing: Standing = "current"

    details: dict[str, Any] = {}  # How it ran, such as the engine's path and the device.


def sampling_at(temperature: float | None) -> Sampling:
    return "default" if temperature is None else "sampled" if temperature else "greedy"


def public_name(model: str) -> str:
    """A Hub id, or a folder's name. Where that folder lies is nobody else's business."""
    name = model.removeprefix("hf/")
    return folder.resolve().name if (folder := Path(name).expanduser()).is_dir() else name
