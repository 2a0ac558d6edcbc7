"""The part of a conversation up to the end of its media, which the network reads once."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import torch
from jinja2 import TemplateError

from unswayed.conversation import Reply, Request, Steering
from unswayed.models.local.blocks import subtracting
from unswayed.models.local.drafts import Sampler
from unswayed.models.local.prompts import Prompt, Prompter
from unswayed.models.local.vision import VisionEncoder

# Each finished reply, and None after a step that finished none, so that the caller can stop.
Steps = Iterator[tuple[Request, Reply] | None]

# What a template or a processor raises for a conversation or a picture that it cannot take.
UNUSABLE = (ValueError, TemplateError)

_FEW_CHARACTERS = 32


@dataclass(frozen=True)
class Root:
    tokens: tuple[int, ...] = ()
    seam: str = ""  # Its last token and the text after that, which the tail is tokenised with.
    next_position: int = 0
    cache: Any = None


@dataclass(frozen=True)
class Loaded:
    network: Any
    prompter: Prompter
    sampler: Sampler
    vision_encoder: VisionEncoder | None

    def outline(self, prompt: Prompt) -> tuple[Root, dict[str, Any]]:
        """A root that has not been read yet, and the network's inputs for it."""
        if not prompt.head:
            return Root(), {}
        inputs = self.prompter.process(prompt.head, prompt.media).to(self.network.device)
        tokens = inputs["input_ids"][0].tolist()
        # Plain text could merge with what follows it. A special token never does.
        end = max(i for i, token in enumerate(tokens, 1) if token in self.prompter.special)
        self.sampler.check_fits(end)
        root = Root(tuple(tokens[:end]), self.prompter.text(tokens[end - 1 :]), end)
        by_token = inputs["input_ids"].shape
        return root, {
            name: value[:, :end]
            if name.endswith(("_ids", "_mask")) and value.shape == by_token
            else value
            for name, value in inputs.items()
        }

    def read(self, prompt: Prompt) -> Root:
        root, inputs = self.outline(prompt)
        if not inputs:
            return root
        cache = None
        for piece in self.vision_encoder.passes(inputs) if self.vision_encoder else [inputs]:
            cache = self.network(**piece, cache=cache, use_cache=True, logits_to_keep=1).cache
        for layer in getattr(cache, "layers", ()):
            if getattr(layer, "is_sliding", False):  # Its window is a view that holds every token.
                layer.keys, layer.values = layer.keys.clone(), layer.values.clone()
        # Qwen-VL gives a video fewer positions than tokens, and keeps the gap on the model.
        gap = getattr(self.network.base_model, "rope_deltas", None)
        return Root(root.tokens, root.seam, len(root.tokens) + int(gap or 0), cache)

    def with_preamble(self, request: Request, prompt: Prompt) -> Prompt:
        """A text model's root is what its template puts before the user's first turn."""
        if self.prompter.sees or request.steering:
            return prompt
        words = next(message.text for message in request.messages if message.role == "user")
        before = prompt.tail[: max(prompt.tail.find(words.strip()[:_FEW_CHARACTERS]), 0)]
        special = self.prompter.special.values()
        cut = max((before.rindex(s) + len(s) for s in special if s in before), default=0)
        return Prompt(before[:cut], prompt.tail[cut:], ()) if cut > _FEW_CHARACTERS else prompt

    def tail(self, root: Root, prompt: Prompt) -> list[int]:
        return self.prompter.tokens(root.seam + prompt.tail)[bool(root.seam) :]

    def steered_from(self, request: Request, root: Root, tail: list[int]) -> int | None:
        """The place in the tail where steering starts."""
        if request.steering is None:
            return None
        if request.steering.scope == "text":
            return 0
        before = self.prompter.first_exchange(request.messages)
        return None if before is None else shared_length([self.tail(root, before), tail])

    def steering_after(
        self, steering: Steering | None, unsteered: int | None
    ) -> AbstractContextManager[None]:
        """Steer all but the first `unsteered` tokens of the passes that follow."""
        if steering is None or unsteered is None:
            return nullcontext()
        passed = -unsteered

        def in_scope(length: int) -> torch.Tensor:
            nonlocal passed
            passed += length
            return torch.arange(passed - length, passed) >= 0

        return subtracting(self.network, steering.layer, steering.shift, in_scope)

    def by_root(
        self, requests: Sequence[Request], failures: list[tuple[Request, Reply]]
    ) -> list[list[tuple[Request, Prompt]]]:
        """The requests that share each root."""
        groups: dict[object, list[tuple[Request, Prompt]]] = {}
        for request in requests:
            try:
                prompt = self.prompter.prompt(request)
            except UNUSABLE as error:
                failures.append((request, failure(error)))
            else:
                groups.setdefault(prompt.root_key, []).append((request, prompt))
        return list(groups.values())


def shared_length(sequences: Sequence[list[int]]) -> int:
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, columns))


def opening_of(request: Request) -> str:
    """Equal for all turns of one conversation."""
    return next(message.digest for message in request.messages if message.role == "user")


def fails_alone(error: Exception) -> bool:
    """Whether the error is one conversation's, so that the run can go on."""
    return isinstance(error, UNUSABLE) or out_of_memory(error)


def failure(error: Exception) -> Reply:
    if out_of_memory(error):
        return Reply.failed(
            "One conversation alone does not fit in memory. Lower --frames, --image-size or "
            "--max-tokens, or use --device auto."
        )
    return Reply.failed(f"The model cannot take this conversation: {str(error).rstrip('.')}.")


def out_of_memory(error: BaseException) -> bool:
    # Apple's and the CPU's allocators raise a plain RuntimeError.
    said = isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("out of memory", "can't allocate memory")
    )
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)
