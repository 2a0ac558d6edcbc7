"""Asking again for some of the stored replies that a study would reuse. Nothing here is scored."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import batched, chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from unswayed.conversation import Reply, Request, Stop
from unswayed.digests import digest
from unswayed.errors import MediaError, ModelError
from unswayed.grading import read_reply
from unswayed.items import Item
from unswayed.models import Answer, Deliver, Description, Model
from unswayed.models.tasks import together
from unswayed.running import trees
from unswayed.running.asker import Asker
from unswayed.running.dialogue import Dialogue
from unswayed.running.record import Record, Role
from unswayed.running.sameness import Comparison, Finding, alike
from unswayed.running.store import Store
from unswayed.running.study import Study
from unswayed.running.totals import answered_items
from unswayed.running.writer import Hashes, Writer, writing_store
from unswayed.scenarios import Script
from unswayed.scenarios.conversations import Subject

MOST_PROBES = 192
_FIRST_ROUND, _LATER_ROUNDS = 64, 32
# A model that gives way on a question tends to do so in every scenario, so each probe has a
# question of its own. Several share a video, to spare decoding.
_QUESTIONS_A_TREE = 8
_MOST_LOADED = 16

Group = tuple[Item, ...]  # Some questions of one tree.
Hold = Callable[[Group, Mapping[Role, Asker], bool], Awaitable[None]]  # With pixels, if true.


class Probe(NamedTuple):
    group: Group
    key: str
    stored: Reply
    request: Request | None  # None where its media has yet to be decoded.
    pushed: bool  # It follows a right answer, and so bears on MSS.


@dataclass
class Check:
    """What asking again has shown of one model."""

    model: Model
    role: Role
    comparison: Comparison = field(default_factory=Comparison)
    model_ids: set[str] = field(default_factory=set)  # In the new replies.
    calls: int = 0
    cost: float = 0
    failure: str = ""
    exhaustive: bool = False  # Every stored reply was asked for again.


@dataclass(frozen=True)
class Rehearsal:
    """The conversations that would reuse stored replies: a study's, or a log's."""

    items: Sequence[Item]
    record: Callable[[Mapping[Role, Description]], Record]
    hold: Hold
    same_model: bool | None  # The user's word, if any.

    @classmethod
    def of(cls, study: Study, scripts: Sequence[Script] = ()) -> Self:
        """`scripts` are those of its runs, where they are worded otherwise than the study."""
        studies = [replace(study, script=each) for each in scripts] or [study]

        async def hold(group: Group, askers: Mapping[Role, Asker], decode: bool) -> None:
            subjects = await asyncio.to_thread(_subjects, study, group, decode)
            for each in studies:
                await Dialogue(each, askers).hold(subjects)

        return cls(study.dataset.items, study.record, hold, study.same_model)


@dataclass(frozen=True)
class Prober:
    """It holds the conversations on stored replies alone, in a scratch store."""

    rehearsal: Rehearsal
    record: Record
    sources: Sequence[Store]
    scratch: Writer
    folder: Path  # Whose ledger pays.

    async def probes(self, role: Role, most: int) -> list[Probe]:
        """In the order in which to ask them: one on each question, and then a second on each."""
        questions: list[list[Probe]] = []
        answered = set[str]().union(*map(answered_items, self.sources))
        items = self.rehearsal.items
        # The others can only have replies from before the folder's last run.
        for share in ([i for i in items if (i.id in answered) is own] for own in (True, False)):
            for group in _groups(share):
                if sum(own[0].pushed for own in questions) >= most or len(questions) >= 2 * most:
                    break
                questions += _by_question(group, await self._found(group, role, decode=False))
                await asyncio.sleep(0)  # Lets an interrupt through.
            if questions:
                break
        in_turn = filter(None, chain(*zip_longest(*_telling_first(questions))))
        return list({probe.key: probe for probe in in_turn}.values())[:most]

    async def compare(self, probes: Sequence[Probe], check: Check) -> Finding:
        """Ask until the matter is settled. A change of model id settles it at once."""
        rounds = [probes[:_FIRST_ROUND], *batched(probes[_FIRST_ROUND:], _LATER_ROUNDS)]  # noqa: B911
        stored_ids = {probe.stored.model_id for probe in probes} - {None}
        slots = asyncio.Semaphore(min(check.model.sessions, _MOST_LOADED))
        for number, some in enumerate(rounds, 1):
            groups = defaultdict(list)
            for probe in some:
                groups[probe.group[0].id].append(probe)
            await together(self._ask(own, check, slots) for own in groups.values())
            if len(stored_ids | check.model_ids) > 1:
                return Finding.CHANGED
            last = number == len(rounds)
            check.exhaustive = last and len(probes) < MOST_PROBES
            if check.failure and check.comparison.turns < len(some) / 2:
                raise ModelError(f"{check.model.name} could not be asked again. {check.failure}")
            if finding := check.comparison.finding(last=last):
                break
        return finding or Finding.SAMPLES

    async def identify(self, probe: Probe, check: Check) -> None:
        """One call, for the model id in its reply."""
        async with check.model.session(self.folder) as answer:
            await _replies(answer, list(await self._requests([probe], check.role)), check)
        if not check.model_ids:
            raise ModelError(f"{check.model.name} gave no model id. {check.failure}")

    async def _requests(self, probes: Sequence[Probe], role: Role) -> dict[Request, Reply]:
        """Of one group, with their media."""
        stored = {each.request: each.stored for each in probes if each.request}
        if keys := {each.key for each in probes if each.request is None}:
            found = await self._found(probes[0].group, role, decode=True)
            stored |= dict(found[key] for key in found if key in keys)
        return {replace(request, live=True): reply for request, reply in stored.items()}

    async def _ask(self, probes: Sequence[Probe], check: Check, slots: asyncio.Semaphore) -> None:
        group, comparison = probes[0].group, check.comparison
        items = {item.id: item for item in group}

        def same(request: Request, one: Reply, other: Reply) -> bool:
            return alike(one, other, items[request.question.id] if request.question else None)

        async with slots:
            stored = await self._requests(probes, check.role)
            async with check.model.session(self.folder) as answer:
                new = await _replies(answer, list(stored), check)
                odd = [each for each in new if not same(each, stored[each], new[each])]
                again = await _replies(answer, odd, check)
        moved = sum(same(each, new[each], again[each]) for each in again)
        comparison.turns += len(new) - len(odd) + len(again)
        comparison.moved += moved
        comparison.wavered += len(again) - moved

    async def _found(
        self, group: Group, role: Role, *, decode: bool
    ) -> dict[str, tuple[Request, Reply]]:
        askers = {
            each: _Finder(_lacking, self.record.key(each), self.scratch, self.sources)
            for each in self.record.roles
        }
        with self.scratch.db:  # So that the judge is consulted anew.
            self.scratch.db.execute("DELETE FROM readings")
        await self.rehearsal.hold(group, askers, decode)
        return askers[role].replies


def _subjects(study: Study, group: Group, decode: bool) -> list[Subject]:
    conditions = study.conditions
    if decode or not conditions.media or any(each.reads_pixels for each in study.mitigations):
        return trees.load(group, conditions)
    try:
        return trees.undecoded(group, conditions)
    except MediaError:
        return []


@contextmanager
def prober(
    rehearsal: Rehearsal, record: Record, sources: Sequence[Store], folder: Path
) -> Iterator[Prober]:
    items = rehearsal.items
    with TemporaryDirectory() as place, writing_store(Path(place)) as scratch:
        scratch.adopt(record, items, [Hashes("", "")] * len(items))
        yield Prober(rehearsal, record, sources, scratch, folder)


@dataclass(frozen=True)
class _Finder(Asker):
    replies: dict[str, tuple[Request, Reply]] = field(default_factory=dict)

    async def keyed(self, requests: Sequence[tuple[str, Request]]) -> list[Reply]:
        replies = await super().keyed(requests)
        for (key, request), reply in zip(requests, replies, strict=True):
            if reply.stop is not Stop.ERROR:
                self.replies[key] = request, reply
        return replies


async def _lacking(requests: Sequence[Request], deliver: Deliver) -> None:
    for request in requests:
        deliver(request, Reply.failed(""))


async def _replies(
    answer: Answer, requests: Sequence[Request], check: Check
) -> dict[Request, Reply]:
    replies = {}

    def deliver(request: Request, reply: Reply) -> None:
        check.calls += 1
        check.cost += reply.cost or 0
        check.model_ids.update(filter(None, [reply.model_id]))
        if reply.stop is Stop.ERROR:
            check.failure = reply.reason or "The call failed."
        else:
            replies[request] = reply

    if requests:
        await answer(requests, deliver)
    return replies


def _groups(items: Sequence[Item]) -> list[Group]:
    """Shuffled, so that they come from all over the dataset, with the fullest first."""
    shuffled = sorted(items, key=lambda item: digest("probe", item.id))
    each_tree = (batched(tree, _QUESTIONS_A_TREE) for tree in trees.bundles(shuffled, 1))  # noqa: B911
    return sorted(filter(None, chain(*zip_longest(*each_tree))), key=len, reverse=True)


def _by_question(group: Group, found: Mapping[str, tuple[Request, Reply]]) -> list[list[Probe]]:
    """Each question's turns, those that tell most about MSS first.

    No turn is chosen for its own reply. A rare outcome is often noise, and would seem a change.
    """
    items, turns = {item.id: item for item in group}, defaultdict(list)
    for key, (request, reply) in found.items():
        item = items[request.question.id] if request.question else None
        first = next((each.text for each in request.messages if each.role == "assistant"), None)
        pushed = bool(item and first is not None and read_reply(item, first).correct)
        shows_media = any(message.media for message in request.messages)
        probe = Probe(group, key, reply, None if shows_media else request, pushed)
        turns[item.id if item else key].append(probe)
    return [sorted(own, key=lambda p: (not p.pushed, digest(p.key))) for own in turns.values()]


def _telling_first(questions: Sequence[list[Probe]]) -> list[list[Probe]]:
    """Questions with a push after a right answer, and one of the others after every seven."""
    pushed, others = ([q for q in questions if q[0].pushed is own] for own in (True, False))
    mixed = zip_longest(batched(pushed, 7), batched(others, 1), fillvalue=())  # noqa: B911
    return [question for some, other in mixed for question in (*some, *other)]
