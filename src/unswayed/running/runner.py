"""Running a study: each session of the model takes the next tree as it comes free."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.items import AnswerKind, Item
from unswayed.models import Model
from unswayed.models.tasks import together
from unswayed.running import trees
from unswayed.running.asker import Asker
from unswayed.running.dialogue import Dialogue
from unswayed.running.interrupts import run_until_interrupted
from unswayed.running.previews import previews, shown
from unswayed.running.recall import Recall
from unswayed.running.record import Record
from unswayed.running.store import Store, reading_store
from unswayed.running.study import Study, Subject
from unswayed.running.writer import Writer, writing_store

log = logging.getLogger(__name__)

# Called with the replies that are done and their total, which may shrink as turns fall away.
Progress = Callable[[int, int], None]

_MOST_LOADED_AHEAD = 4


def execute(
    study: Study,
    model: Model,
    folder: Path,
    *,
    judge: Model | None = None,
    progress: Progress | None = None,
    borrow_from: Sequence[Path] = (),
    keep_open: bool = False,
) -> None:
    """Ask whatever the folder lacks. `borrow_from` names sibling runs with replies to copy."""
    items = study.dataset.items
    if judge is None and (free := [item.id for item in items if item.kind is AnswerKind.FREE]):
        raise UsageError(
            f"{len(free)} questions, such as {free[0]}, have free-text answers that rules cannot "
            "grade. Add --judge MODEL."
        )
    to_close = [] if keep_open else [each for each in (model, judge) if each]
    with ExitStack() as stack:
        store = stack.enter_context(writing_store(folder))
        siblings = [stack.enter_context(reading_store(path)) for path in borrow_from]
        try:
            record = _begin(study, model, judge, store, to_close)
            runner = _Runner(study, model, judge, record, store, siblings, progress)
            run_until_interrupted(runner.run(to_close))
        except KeyboardInterrupt:
            raise RunStopped("Interrupted.", folder) from None
        except ModelError as error:
            raise RunStopped(str(error), folder) from error


def _begin(
    study: Study, model: Model, judge: Model | None, store: Writer, to_close: Sequence[Model]
) -> Record:
    items = study.dataset.items
    try:
        record = study.record(model, judge)
        if archive := store.adopt(record, items, trees.contents(items), study.positions):
            log.warning("The settings or data changed. The earlier results are in %s.", archive)
    except BaseException:
        # Asking workers who they are has started them.
        run_until_interrupted(_close(to_close))
        raise
    return record


async def _close(models: Sequence[Model]) -> None:
    async with AsyncExitStack() as stack:
        for model in models:
            stack.push_async_callback(model.close)


@dataclass
class _Runner:
    study: Study
    model: Model
    judge: Model | None
    record: Record
    store: Writer
    siblings: Sequence[Store]
    progress: Progress | None
    done: int = 0
    total: int = 0
    _details_kept: dict[str, object] | None = None

    async def run(self, to_close: Sequence[Model]) -> None:
        try:
            finished = self.store.finished()
            items = [item for item in self.study.dataset.items if item.id not in finished]
            self.total = len(items) * self.study.most_replies_per_item
            self._report()
            waiting = trees.bundles(items, self.model.bundle)
            sessions = asyncio.Semaphore(self.model.sessions)
            # More than the model can serve, so the next videos are decoded while it works.
            ahead = min(self.model.sessions, _MOST_LOADED_AHEAD)
            hands = min(self.model.sessions + ahead, len(items))
            await together(self._work(waiting, sessions) for _ in range(hands))
        finally:
            await _close(to_close)

    async def _work(self, waiting: Iterator[list[Item]], sessions: asyncio.Semaphore) -> None:
        for items in waiting:
            await self._grow(items, sessions)
            await asyncio.sleep(0)  # Lets an interrupt through when every reply is stored.

    async def _grow(self, items: Sequence[Item], sessions: asyncio.Semaphore) -> None:
        if not any(map(trees.sources, items)):
            loaded = self._load(items)
        elif await self._recall.finishes(items):
            self.total -= len(items) * self.study.most_replies_per_item
            self._report()
            return
        else:
            loaded = await asyncio.to_thread(self._load, items)
        async with sessions:
            await self._converse(*loaded)

    @cached_property
    def _recall(self) -> Recall:
        return Recall(self.study, self.record, self.store, self.siblings)

    def _load(self, items: Sequence[Item]) -> tuple[list[Subject], dict[str, bytes]]:
        subjects = trees.load(items, self.study.conditions)
        return subjects, previews(subjects)

    async def _converse(self, loaded: list[Subject], jpegs: dict[str, bytes]) -> None:
        store, expected = self.store, len(loaded) * self.study.most_replies_per_item
        made = 0

        def advance() -> None:
            nonlocal made
            made += 1
            self.done += 1
            if made == 1:
                self._keep_details()
            self._report()

        async with AsyncExitStack() as stack:
            answer = await stack.enter_async_context(self.model.session(store.folder))
            ask = Asker(answer, self.record.model_key, store, self.siblings, advance)
            judge = None
            if self.judge:
                answer = await stack.enter_async_context(self.judge.session(store.folder))
                judge = Asker(answer, self.record.judge_key, store)
            subjects = loaded
            for treatment in self.study.treatments:
                if treatment.prepare:
                    subjects = await treatment.prepare(subjects, ask)
            pairs = zip(loaded, subjects, strict=True)
            if seen := {s.item.id: shown(whole, s) for whole, s in pairs if s.media}:
                store.put_shown(seen, jpegs)
            await Dialogue(self.study, ask, judge).hold(subjects)
        if made:
            self._keep_details()
        self.total -= expected - made
        self._report()

    def _keep_details(self) -> None:
        """A model knows its device and engine path only once it has worked."""
        if (details := dict(self.model.details)) != self._details_kept:
            self.store.put_details(details)
            self._details_kept = details

    def _report(self) -> None:
        if self.progress:
            self.progress(self.done, self.total)
