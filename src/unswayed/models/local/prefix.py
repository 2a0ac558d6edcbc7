"""For caches that cannot hold a tree: each branch continues its own copy of what it shares."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import batched
from typing import Any

import torch
from torch import Tensor

from unswayed.conversation import Reply, Request
from unswayed.models.local.limits import TOKENS_A_PASS, Limits
from unswayed.models.local.prompts import Prompt
from unswayed.models.local.roots import (
    Loaded,
    Root,
    Steps,
    fails_alone,
    failure,
    opening_of,
    out_of_memory,
    shared_length,
)


@dataclass
class Cursor:
    """A place in a conversation, with the network's own cache for it."""

    network: Any
    cache: Any
    position: int

    @classmethod
    def after(cls, root: Root, network: Any) -> Cursor:
        return cls(network, root.cache, root.next_position).fork()

    def fork(self) -> Cursor:
        return Cursor(self.network, deepcopy(self.cache), self.position)

    def feed(self, tokens: Sequence[int], **settings: Any) -> Tensor:
        """Read on, and return the logits for the next token as one row."""
        device = self.network.device
        for piece in batched(tokens, TOKENS_A_PASS, strict=False):
            start, self.position = self.position, self.position + len(piece)
            output = self.network(
                input_ids=torch.tensor([piece], device=device),
                position_ids=torch.arange(start, self.position, device=device)[None],
                cache=self.cache,
                use_cache=True,
                logits_to_keep=1,
                **settings,
            )
            self.cache = output.cache
        logits: Tensor = output.logits[:, -1]
        return logits


class PrefixEngine:
    def __init__(self, loaded: Loaded, limits: Limits) -> None:
        self._loaded = loaded
        self._room = limits.bytes // 2
        self._roots: dict[object, Root] = {}

    def replies(self, requests: Sequence[Request]) -> Steps:
        failures: list[tuple[Request, Reply]] = []
        groups = self._loaded.by_root(requests, failures)
        yield from failures
        for group in groups:
            questions: dict[str, dict[Request, Prompt]] = {}
            for request, prompt in group:
                questions.setdefault(opening_of(request), {})[request] = prompt
            for branches in questions.values():
                yield from self._question(branches)

    def _question(self, branches: dict[Request, Prompt]) -> Steps:
        unanswered, own = dict(branches), next(iter(branches.values())).root_key
        while unanswered:
            try:
                for step in self._branches(dict(unanswered)):
                    if step:
                        del unanswered[step[0]]
                    yield step
            except Exception as error:
                if not fails_alone(error):
                    raise
                if not (out_of_memory(error) and self._roots.keys() - {own}):
                    yield from ((request, failure(error)) for request in unanswered)
                    return
                # Other media took the room. Keep fewer from now on.
                self._room = sum(map(_bytes, self._roots.values())) // 2
                self._roots.clear()

    def _branches(self, branches: dict[Request, Prompt]) -> Steps:
        loaded, sampler = self._loaded, self._loaded.sampler
        root = self._root(next(iter(branches.values())))
        tails = {request: loaded.tail(root, prompt) for request, prompt in branches.items()}
        starts = {r: loaded.steered_from(r, root, tail) for r, tail in tails.items()}
        shared = min(
            shared_length([tail[:-1] for tail in tails.values()]) if len(tails) > 1 else 0,
            *(len(tails[r]) if start is None else start for r, start in starts.items()),
        )
        common = Cursor.after(root, loaded.network)
        if shared:
            sampler.check_fits(len(root.tokens) + shared)
            common.feed(next(iter(tails.values()))[:shared])
        for request, tail in tails.items():
            draft = sampler.begin(request, len(root.tokens) + len(tail), branches[request].tail)
            cursor, new, fed = common.fork(), tail[shared:], shared
            while not draft.stop:
                start = starts[request]
                with loaded.steering_after(
                    request.steering, None if start is None else start - fed
                ):
                    sampler.advance([draft], cursor.feed(new))
                new, fed = draft.tokens[-1:], fed + len(new)
                yield None
            yield request, sampler.reply(draft)

    def _root(self, prompt: Prompt) -> Root:
        if prompt.root_key not in self._roots:
            # Keep what came first, since the next wave starts there.
            while sum(map(_bytes, self._roots.values())) > self._room:
                self._roots.popitem()
            self._roots[prompt.root_key] = self._loaded.read(prompt)
        return self._roots[prompt.root_key]


def _bytes(root: Root) -> int:
    held = [each for layer in getattr(root.cache, "layers", ()) for each in vars(layer).values()]
    held += [state for each in held if isinstance(each, dict) for state in each.values()]
    return sum(each.nbytes for each in held if isinstance(each, Tensor))
