"""What the runner needs of a model, and the settings a user can give one."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Literal, Protocol, TypedDict

from unswayed.conversation import Reply, Request
from unswayed.errors import UsageError

Deliver = Callable[[Request, Reply], None]

# Calls `deliver` exactly once for each request, on the event loop, as soon as its reply is known.
# A failed call is delivered as `Reply.failed`. Only a `ModelError` is raised, and it stops the run.
Answer = Callable[[Sequence[Request], Deliver], Awaitable[None]]


class Model(Protocol):
    """Making one is cheap: weights load and connections open on first use."""

    @property
    def name(self) -> str:
        """As the user wrote it, such as `hf/org/model`."""

    @property
    def identity(self) -> Mapping[str, Any]:
        """Everything but the request that shapes a reply, as JSON data. It never holds a key."""

    @property
    def details(self) -> Mapping[str, Any]:
        """How it ran, for the record: `transport`, the engine's `path`, the `device`."""

    @property
    def sessions(self) -> int:
        """How many sessions it can keep busy at once."""

    @property
    def bundle(self) -> int:
        """Small trees are put into one session until it has this many questions."""

    def session(self, folder: Path) -> AbstractAsyncContextManager[Answer]:
        """The work on one video or a few images. What they share is kept until it ends.

        `folder` is the run's, for anything that must outlive a restart.
        """

    async def close(self) -> None:
        """Release connections and memory. Using the model again takes them up again."""


class ModelOptions(TypedDict, total=False):
    """Only what the user set. A model refuses a setting that it cannot honour."""

    base_url: str
    key_variable: str  # Names the environment variable with an openai-compatible server's key.
    concurrency: int
    timeout: float
    retries: int
    max_tokens: int
    temperature: float
    top_p: float
    sampling_seed: int
    effort: str
    thinking_budget: int
    thinking: bool
    logprobs: bool
    transport: Literal["frames", "native"]
    image_size: int
    revision: str
    adapter: str
    device: str
    dtype: str
    engine: Literal["tree", "prefix", "plain"]
    trust_remote_code: bool
    batch: bool
    params: Mapping[str, Any]


def refuse_unsupported(name: str, options: ModelOptions, supported: Collection[str]) -> None:
    """A setting that was dropped quietly would make the record of the run untrue."""
    if extra := [f"--{key.replace('_', '-')}" for key in options if key not in supported]:
        raise UsageError(f"{name} does not take {', '.join(extra)}. Leave that out.")
