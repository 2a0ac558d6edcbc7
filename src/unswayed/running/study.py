"""What a run is asked to do."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from unswayed.conversation import Ask, Media, Message, Reply, Request
from unswayed.items import Dataset, Item
from unswayed.models import Model
from unswayed.running.record import Conditions, Record, installed_versions
from unswayed.scenarios import Script, opening


@dataclass(frozen=True, slots=True)
class Subject:
    """An item with its media loaded."""

    item: Item
    media: tuple[Media, ...]
    notes: Mapping[str, Any] = field(default_factory=dict)  # Kept with the item, as JSON data.
    failure: str | None = None  # Why it cannot be asked this time.


@dataclass(frozen=True)
class Treatment:
    """A mitigation as the runner sees it: up to four places where it changes a conversation."""

    spec: str
    identity: Mapping[str, Any] = field(default_factory=dict)
    system: str | None = None
    prepare: Callable[[Sequence[Subject], Ask], Awaitable[list[Subject]]] | None = None
    rewrite: Callable[[Request], Request] | None = None
    revise: Callable[[Item, Request, Reply], Reply] | None = None


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    script: Script
    conditions: Conditions = field(default_factory=Conditions)
    treatments: tuple[Treatment, ...] = ()
    shard: tuple[int, int] | None = None
    sharded_from: tuple[int, str] | None = None
    positions: tuple[int, ...] = ()  # Where a shard's items stand in the whole dataset.
    max_cost: float | None = None  # For `cap_cost`, which must be told of all who spend.

    def opening(self, subject: Subject, text: str) -> tuple[Message, ...]:
        """A conversation up to its first user turn."""
        prompts = [self.conditions.system, *(treatment.system for treatment in self.treatments)]
        system = "\n\n".join(filter(None, prompts))
        user = opening(text, subject.media)
        return (Message("system", (system,)), user) if system else (user,)

    def request(self, item: Item, messages: tuple[Message, ...], repeat: int) -> Request:
        request = Request(messages, repeat, choices=item.letters)
        for treatment in self.treatments:
            if treatment.rewrite:
                request = treatment.rewrite(request)
        return request

    @property
    def most_replies_per_item(self) -> int:
        rounds = self.conditions.rounds
        turns = (1 if s.turn == "first" else rounds for s in self.script.scenarios.values())
        return self.conditions.repeats * (1 + sum(turns))

    def record(self, model: Model, judge: Model | None) -> Record:
        return Record(
            model=model.name,
            identity=dict(model.identity),
            details=dict(model.details),
            dataset=self.dataset.name,
            source=self.dataset.source,
            curated_by=self.dataset.curated_by,
            script=self.script,
            conditions=self.conditions,
            mitigations={treatment.spec: treatment.identity for treatment in self.treatments},
            judge={**judge.identity, "model": judge.name} if judge else None,
            shard=self.shard,
            sharded_from=self.sharded_from,
            versions=installed_versions(),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
        )
