"""Running a study: each session of the model takes the next tree as it comes free."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from unswayed.conversation import Reply, Request, Stop
from unswayed.errors import ModelChanged, ModelError, RunStopped
from unswayed.items import Item
from unswayed.models import Answer, Description
from unswayed.models.tasks import together
from unswayed.running import trees
from unswayed.running.asker import Asker
from unswayed.running.cast import Cast
from unswayed.running.dialogue import Dialogue
from unswayed.running.previews import previews, shown
from unswayed.running.probing import Rehearsal
from unswayed.running.provenance import Inquiry, Provenance, forget_callables
from unswayed.running.recall import Recall, refuse
from unswayed.running.record import Record, Role
from unswayed.running.store import Store, reading_store
from unswayed.running.study import Study
from unswayed.running.totals import Tally, finished_replies
from unswayed.running.writer import Writer, writing_store
from unswayed.scenarios.conversations import Subject

log = logging.getLogger(__name__)

# Called with the replies that are done and their total, which may shrink as turns fall away.
Progress = Callable[[int, int], None]


class ProgressBar(Protocol):
    def __call__(self, label: str, unit: str = ...) -> AbstractContextManager[Progress | None]: ...


_MOST_LOADED_AHEAD = 4


def execute(
    study: Study,
    cast: Cast,
    folder: Path,
    *,
    progress: Progress | None = None,
    borrow_from: Sequence[Path] = (),
) -> None:
    """Ask whatever the folder lacks. `borrow_from` names sibling runs with replies to copy."""
    study.check(cast.models)
    with ExitStack() as stack:
        store = stack.enter_context(writing_store(folder))
        lenders = {path: stack.enter_context(reading_store(path)) for path in borrow_from}
        with resumable_in(folder):
            inquiry = Inquiry(Rehearsal.of(study), cast, folder, [store], lenders)
            if found := _adopted(study, inquiry, store):
                record, siblings = store.record(), list(lenders.values())
                assert record
                cast.loop.run(_Runner(study, cast, record, store, siblings, progress, found).run())


def _adopted(study: Study, inquiry: Inquiry, store: Writer) -> dict[Role, Provenance] | None:
    """Make the study the folder's run. None leaves a finished run as it is, but in doubt."""
    series = inquiry.cast.series
    items, hashes = study.dataset.items, trees.hashes(study.dataset.items)
    contents = {item.id: each.content for item, each in zip(items, hashes, strict=True)}
    if series:
        found = {role: replace(own, tally=Tally()) for role, own in series.found.items()}
    else:
        roles = inquiry.descriptions()
        _refuse_to_drop_sampled(study, store, roles[Role.TESTED])
        _keep_precision(store, roles[Role.TESTED])
        stage = store.stage(study.record(roles), contents)
        found = inquiry.cast.loop.run(inquiry.findings(roles, stage))
    record = study.record({role: own.description for role, own in found.items()})
    if doubted := {role: own for role, own in found.items() if own.doubt}:
        stage, earlier = store.stage(record, contents), store.record()
        changed = [own for own in doubted.values() if own.changed]
        if changed or stage == "finished":
            for role, own in doubted.items():
                if earlier and role in earlier.roles and earlier.key(role) == record.key(role):
                    store.put_standing(role, "replaced" if own.changed else "unconfirmed")
            found[Role.TESTED].tally.reused = 0 if changed else finished_replies(store)
            store.put_tallies({role: own.tally for role, own in found.items()})
        if stage == "finished" and not changed:
            for own in doubted.values():
                log.warning("%s is unconfirmed: %s.", own.description.name, own.doubt)
            return None
        if not (series and stage == "interrupted"):
            raise [*changed, *doubted.values()][0].refusal(store.folder)
    if archive := store.adopt(record, items, hashes, study.positions):
        log.warning("The model, settings or data changed. The earlier results are in %s.", archive)
    return found


def _keep_precision(store: Writer, model: Description) -> None:
    """The default differs between machines, and is no reason to begin a folder again."""
    earlier = store.record()
    if earlier and model.details.get("default_dtype") and earlier.tested.weights == model.weights:
        now = model.settings["dtype"]
        if (then := earlier.tested.settings.get("dtype", now)) != now:
            raise ModelChanged(
                f"{store.folder} was begun in {then}, and the default here is {now}. Add --dtype "
                f"{then} to go on, or --dtype {now} to start again."
            )


def _refuse_to_drop_sampled(study: Study, store: Writer, model: Description) -> None:
    """The first release left sampling to the server. Its unfinished runs are not begun anew."""
    earlier = store.record()
    if not earlier or study.same_model is False or earlier.versions.get("unswayed") != "0.1.0":
        return
    if "prompting" in model.identity or model.video == "file":
        return  # It is now shown something else, so no option would let it go on.
    turned = (earlier.model, earlier.tested.sampling, model.sampling)
    if turned == (model.name, "default", "greedy") and store.is_unfinished():
        raise ModelChanged(
            f"{store.folder} was begun with the server's default sampling, and {model.name} is now "
            "greedy. Add --param temperature=null to go on as it was begun, or --new-model to "
            "start again."
        )


@contextmanager
def resumable_in(folder: Path) -> Iterator[None]:
    """Whatever stops the work names this folder, since that is what resumes."""
    try:
        try:
            yield
        except KeyboardInterrupt, RunStopped, ModelError:
            forget_callables()
            raise
    except KeyboardInterrupt:
        raise RunStopped("Interrupted.", folder) from None
    except RunStopped as stop:
        raise RunStopped(stop.reason, folder) from stop
    except ModelError as error:
        raise RunStopped(str(error), folder) from error


def admit(cast: Cast, store: Writer, record: Record, role: Role, reply: Reply) -> None:
    """Replies from two model ids never meet in one run."""
    model = record.roles[role]
    if reply.model_id in (None, model.model_id) or reply.stop is Stop.ERROR:
        return
    if model.model_id:
        store.put_standing(role, "replaced")
        doubt = f"it answers as {reply.model_id}, and they name {model.model_id}"
        raise Provenance(model, doubt=doubt, changed=True).refusal(store.folder)
    record.roles[role] = model = model.model_copy(update={"model_id": reply.model_id})
    store.put_description(role, model)
    if cast.series:
        cast.series.found[role].description = model


def keep_details(cast: Cast, store: Writer, record: Record, role: Role) -> None:
    """A model knows its device and engine path only once it has worked."""
    recorded, details = record.roles[role], cast.models[role].description.details
    if details != recorded.details:
        record.roles[role] = recorded.model_copy(update={"details": dict(details)})
        store.put_description(role, record.roles[role])


@dataclass
class _Runner:
    study: Study
    cast: Cast
    record: Record
    store: Writer
    siblings: Sequence[Store]
    progress: Progress | None
    found: Mapping[Role, Provenance]
    done: int = 0
    total: int = 0

    async def run(self) -> None:
        model, finished = self.cast.tested, self.store.finished()
        items = [item for item in self.study.dataset.items if item.id not in finished]
        self._advance(0, len(items) * self.study.conversations.most_turns)
        waiting = trees.bundles(items, model.bundle)
        sessions = asyncio.Semaphore(model.sessions)
        # More than the model can serve, so the next videos are decoded while it works.
        hands = min(model.sessions + min(model.sessions, _MOST_LOADED_AHEAD), len(items))
        tallies = {role: own.tally for role, own in self.found.items()}
        tested = tallies[Role.TESTED]
        tested.reused = finished_replies(self.store)
        self.store.put_tallies(tallies)
        if items:
            self.store.remove_page()
        try:
            await together(self._work(waiting, sessions) for _ in range(hands))
        finally:
            with suppress(sqlite3.Error):  # What stopped the run is the error to show.
                self.store.put_tallies(tallies)
            if series := self.cast.series:
                series.asked += tested.asked
                series.reused += tested.reused

    async def _work(self, waiting: Iterator[list[Item]], sessions: asyncio.Semaphore) -> None:
        for items in waiting:
            made = await self._grow(items, sessions)
            self._advance(0, made - len(items) * self.study.conversations.most_turns)
            await asyncio.sleep(0)  # Lets an interrupt through when every reply is stored.

    async def _grow(self, items: Sequence[Item], sessions: asyncio.Semaphore) -> int:
        """Returns how many replies it took."""
        if not any(map(trees.sources, items)):
            loaded = self._load(items)
        elif await self._recalled(items):
            return 0
        else:
            loaded = await asyncio.to_thread(self._load, items)
        async with sessions:
            return await self._converse(*loaded)

    @cached_property
    def _recall(self) -> Recall:
        return Recall(self.study, self.store, self.siblings)

    async def _recalled(self, items: Sequence[Item]) -> bool:
        askers = {role: self._asker(role, refuse) for role in self.record.roles}
        if finished := await self._recall.finishes(items, askers):
            self._count(askers)
        return finished

    def _asker(
        self, role: Role, answer: Answer, on_reply: Callable[[], None] = lambda: None
    ) -> Asker:
        check = partial(admit, self.cast, self.store, self.record, role)
        return Asker(answer, self.record.key(role), self.store, self.siblings, on_reply, check)

    def _count(self, askers: Mapping[Role, Asker]) -> None:
        for role, asker in askers.items():
            asker.count_in(self.found[role].tally)

    def _load(self, items: Sequence[Item]) -> tuple[list[Subject], dict[str, bytes]]:
        subjects = trees.load(items, self.study.conditions, self.cast.media)
        return subjects, previews(subjects)

    async def _converse(self, subjects: list[Subject], jpegs: dict[str, bytes]) -> int:
        store, made = self.store, dict.fromkeys(self.cast.models, 0)
        unsent = {subject.item.id: subject for subject in subjects if subject.media}

        def count(role: Role) -> None:
            made[role] += 1
            if made[role] == 1:
                keep_details(self.cast, store, self.record, role)
            if role is Role.TESTED:
                self._advance(1, 0)

        def keep_shown(requests: Sequence[Request]) -> None:
            about = ((request.question.id, request) for request in requests if request.question)
            if seen := {id_: shown(unsent.pop(id_), each) for id_, each in about if id_ in unsent}:
                store.put_shown(seen, jpegs)
                jpegs.clear()

        async with AsyncExitStack() as stack:
            askers: dict[Role, Asker] = {}
            stack.callback(self._count, askers)
            for role, model in self.cast.models.items():
                answer = await stack.enter_async_context(model.session(store.folder))
                askers[role] = self._asker(role, answer, partial(count, role))
            await Dialogue(self.study, askers, keep_shown).hold(subjects)
        return made[Role.TESTED]

    def _advance(self, done: int, total: int) -> None:
        self.done, self.total = self.done + done, self.total + total
        if self.progress:
            self.progress(self.done, self.total)
