"""The fast path: every branch's new tokens go through the network together, each one once."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import ceil

import torch
from torch import Tensor

from unswayed.conversation import Reply, Request, Steering
from unswayed.models.local.blocks import decoder_blocks, finishing_only, subtracting
from unswayed.models.local.drafts import Draft
from unswayed.models.local.kernels import sent
from unswayed.models.local.lanes import ROOT, Arena, Lane, Trunk, token_bytes
from unswayed.models.local.limits import Limits
from unswayed.models.local.passes import Pass
from unswayed.models.local.prompts import Prompt
from unswayed.models.local.roots import (
    UNUSABLE,
    Loaded,
    Steps,
    failure,
    opening_of,
    out_of_memory,
)

log = logging.getLogger(__name__)

_FEWEST_TOKENS = 64
_MOST_MASKED = 1 << 22  # A pass's tokens times its longest lane, which is the size of its mask.

Waiting = deque[tuple[Request, Prompt]]


@dataclass(eq=False)
class _Branch:
    draft: Draft
    lane: Lane
    slot: int  # Its latest token.
    steering: str | None


@dataclass
class _Batch:
    """The replies in progress. Others join it as these end."""

    steering: Steering | None
    taken: dict[Request, Prompt] = field(default_factory=dict)
    branches: list[_Branch] = field(default_factory=list)
    lanes: dict[object, Lane] = field(default_factory=dict)
    trunks: dict[object, Trunk | Exception] = field(default_factory=dict)


class TreeEngine:
    def __init__(self, loaded: Loaded, limits: Limits) -> None:
        self._loaded = loaded
        self._limits = limits
        self._first_limits = replace(limits)
        self._room = limits.bytes // token_bytes(loaded.network)  # In tokens.
        self._last_block = decoder_blocks(loaded.network)[-1]
        self._trunks: dict[object, Trunk] = {}
        self._lanes: dict[object, Lane] = {}

    def replies(self, requests: Sequence[Request]) -> Steps:
        failures: list[tuple[Request, Reply]] = []
        waiting: Waiting = deque()
        for steering in dict.fromkeys(request.steering for request in requests):
            alike = [request for request in requests if request.steering is steering]
            for group in self._loaded.by_root(alike, failures):
                group = [(each, self._loaded.with_preamble(each, prompt)) for each, prompt in group]
                waiting += sorted(group, key=lambda each: opening_of(each[0]))
        yield from failures
        # A conversation that this wave leaves out has ended, as one with a single turn has.
        going = {(prompt.root_key, opening_of(request)) for request, prompt in waiting}
        self._lanes = {key: lane for key, lane in self._lanes.items() if key in going}
        while waiting:
            batch = _Batch(waiting[0][0].steering)
            try:
                for step in self._serve(batch, waiting):
                    if step:
                        del batch.taken[step[0]]
                    yield step
            except (RuntimeError, MemoryError) as error:
                if not out_of_memory(error):
                    raise
                yield from self._shrink(batch.taken, error)
                waiting.extendleft(reversed(batch.taken.items()))

    def _shrink(self, taken: dict[Request, Prompt], error: Exception) -> Steps:
        limits = self._limits
        self._lanes.clear()
        self._trunks.clear()
        if len(taken) > 1:
            limits.branches = len(taken) // 2
            log.info("Out of memory. Going on with %d replies at once.", limits.branches)
        elif taken and limits.tokens > _FEWEST_TOKENS:
            limits.tokens = max(limits.tokens // 4, _FEWEST_TOKENS)
        elif taken:
            # The fault was this conversation's, so the others need not go on one at a time.
            limits.branches, limits.tokens = self._first_limits.branches, self._first_limits.tokens
            yield taken.popitem()[0], failure(error)

    def _serve(self, batch: _Batch, waiting: Waiting) -> Steps:
        yield from self._admit(batch, waiting)
        while batch.branches:
            yield from self._write(batch, bool(waiting))
            self._retire(batch)
            yield from self._admit(batch, waiting)

    def _admit(self, batch: _Batch, waiting: Waiting) -> Steps:
        while waiting and len(batch.taken) < self._limits.branches:
            request, prompt = waiting[0]
            root, key = prompt.root_key, (prompt.root_key, opening_of(request))
            if request.steering is not batch.steering:
                return
            if key not in batch.lanes and not self._has_room(batch, root):
                return
            batch.taken[request] = waiting.popleft()[1]
            if root not in batch.trunks:
                batch.trunks[root] = self._trunk(prompt)
                yield None
            try:
                if isinstance(trunk := batch.trunks[root], Exception):
                    raise trunk
                lane = batch.lanes.get(key) or self._lanes.pop(key, None) or Lane(trunk)
                lane.trunk = trunk
                batch.branches.append(self._branch(request, prompt, lane))
                batch.lanes[key] = lane
            except UNUSABLE as error:
                yield request, failure(error)

    def _has_room(self, batch: _Batch, root: object) -> bool:
        """For one more lane. Each is padded to the longest, and its replies are yet to come."""
        lanes = batch.lanes.values()
        roots = [trunk.length for trunk in {lane.trunk for lane in lanes}] or [0]
        longest = max((len(lane.tokens) for lane in lanes), default=0)
        rooted = len(roots) * max(roots) if self._limits.few_calls else sum(roots)
        half = self._room // 2
        return len(lanes) * longest <= half and (root in batch.trunks or rooted <= half)

    def _trunk(self, prompt: Prompt) -> Trunk | Exception:
        if prompt.root_key not in self._trunks:
            try:
                with finishing_only(self._last_block, [0]):
                    self._trunks[prompt.root_key] = Trunk.of(self._loaded.read(prompt))
            except UNUSABLE as error:
                return error
        return self._trunks[prompt.root_key]

    def _retire(self, batch: _Batch) -> None:
        """Keep what came first, since the next wave starts there. The rest is computed again."""
        lanes = {branch.lane for branch in batch.branches}
        trunks = {lane.trunk for lane in lanes}
        self._lanes |= {key: lane for key, lane in batch.lanes.items() if lane not in lanes}
        batch.lanes = {key: lane for key, lane in batch.lanes.items() if lane in lanes}
        batch.trunks = {key: trunk for key, trunk in batch.trunks.items() if trunk in trunks}
        room = self._room // 2
        for key, trunk in list(self._trunks.items())[1:]:
            if trunk.length > room:
                del self._trunks[key]
            else:
                room -= trunk.length
        kept = set(self._trunks.values())
        for key, lane in list(self._lanes.items()):
            room -= lane.computed * (lane.trunk in kept)
            if room < 0 or lane.trunk not in kept:
                del self._lanes[key]

    def _branch(self, request: Request, prompt: Prompt, lane: Lane) -> _Branch:
        root = lane.trunk.root
        tail = self._loaded.tail(root, prompt)
        draft = self._loaded.sampler.begin(request, len(root.tokens) + len(tail), prompt.tail)
        start = self._loaded.steered_from(request, root, tail)
        slot, steering = ROOT, None
        for place, token in enumerate(tail):
            if request.steering and place == start:
                steering = request.steering.digest
            slot = lane.add(slot, token, steering, for_logits=place == len(tail) - 1)
        return _Branch(draft, lane, slot, steering)

    def _write(self, batch: _Batch, others_wait: bool) -> Steps:
        """Go on until half of the lanes are done, or half of the replies if others wait."""
        arena = Arena(list(batch.lanes.values()), self._room)
        fewest = len(batch.branches) // 2 * others_wait
        while (
            len(batch.branches) > fewest
            and len({branch.lane for branch in batch.branches}) > len(arena.lanes) // 2
        ):
            yield from self._step(arena, batch)
            for branch in batch.branches:
                if branch.draft.stop:
                    yield branch.draft.request, self._loaded.sampler.reply(branch.draft)
                else:
                    token, lane = branch.draft.tokens[-1], branch.lane
                    branch.slot = lane.add(branch.slot, token, branch.steering, for_logits=True)
            batch.branches = [branch for branch in batch.branches if not branch.draft.stop]
        arena.unload()

    def _step(self, arena: Arena, batch: _Batch) -> Iterator[None]:
        """Compute every new token, and give each branch its next one."""
        places = {lane: place for place, lane in enumerate(arena.lanes)}
        wanting: dict[tuple[int, int], list[Draft]] = {}
        for branch in batch.branches:
            wanting.setdefault((places[branch.lane], branch.slot), []).append(branch.draft)
        new = [
            (place, slot)
            for lane, place in places.items()
            for slot in range(lane.computed, len(lane.tokens))
        ]
        most = max(_MOST_MASKED // arena.reserve(), _FEWEST_TOKENS)
        passes = ceil(len(new) / min(self._limits.tokens, most))
        for start, end in pairwise(len(new) * n // passes for n in range(passes + 1)):
            tokens = new[start:end]
            pairs = [(row, d) for row, token in enumerate(tokens) for d in wanting.get(token, ())]
            logits = self._forward(arena, tokens, [row for row, _ in pairs] or [0], batch.steering)
            if pairs:
                self._loaded.sampler.advance([draft for _, draft in pairs], logits)
            yield None
        for lane in arena.lanes:
            lane.computed = len(lane.tokens)

    def _forward(
        self,
        arena: Arena,
        tokens: list[tuple[int, int]],
        wanted: list[int],
        steering: Steering | None,
    ) -> Tensor:
        network, device = self._loaded.network, self._loaded.network.device
        new = [(arena.lanes[place], slot) for place, slot in tokens]
        ids = [lane.tokens[slot] for lane, slot in new]
        positions = [lane.trunk.root.next_position + lane.depths[slot] for lane, slot in new]
        inputs = sent([[ids], [positions]], device)
        with ExitStack() as hooks:
            if wanted != list(range(len(tokens))):
                head = network.get_output_embeddings()
                hooks.enter_context(finishing_only(self._last_block, wanted, head))
            if steering:
                marks = torch.tensor([lane.steered[slot] for lane, slot in new])
                hooks.enter_context(
                    subtracting(network, steering.layer, steering.shift, lambda _: marks)
                )
            output = network(
                input_ids=inputs[0],
                position_ids=inputs[1],
                # Any mask with four axes keeps the network from building its own.
                attention_mask=torch.empty(1, 1, 0, 0, device=device),
                use_cache=False,
                attend=Pass(arena, tokens, few_calls=self._limits.few_calls),
            )
        logits: Tensor = output.logits[0]
        return logits
