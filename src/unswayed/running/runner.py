"""Running a study: each session of the model takes the next tree as it comes free."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from pathlib import Path

from unswayed.digests import digest
from unswayed.errors import ModelError, RunStopped, UsageError
from unswayed.items import AnswerKind, Item
from unswayed.models import Model
from unswayed.running import trees
from unswayed.running.asker import Asker
from unswayed.running.dialogue import Dialogue
from unswayed.running.interrupts import run_until_interrupted
from unswayed.running.store import Store, reading_store
from unswayed.running.study import Study, Subject
from unswayed.running.writer import Writer, writing_store

log = logging.getLogger(__name__)

# Called with the replies that are done and their total, which may shrink as turns fall away.
Progress = Callable[[int, int], None]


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
    record = study.record(model, judge)
    with ExitStack() as stack:
        store = stack.enter_context(writing_store(folder))
        if archive := store.adopt(record, items, trees.contents(items)):
            log.warning("The settings or data changed. The earlier results are in %s.", archive)
        siblings = [stack.enter_context(reading_store(path)) for path in borrow_from]
        finished = store.finished()
        waiting = [item for item in items if item.id not in finished]
        runner = _Runner(study, model, judge, store, [store, *siblings], progress)
        try:
            run_until_interrupted(runner.run(waiting, keep_open))
        except KeyboardInterrupt:
            raise RunStopped("Interrupted.", folder) from None
        except ModelError as error:
            raise RunStopped(str(error), folder) from error


@dataclass
class _Runner:
    study: Study
    model: Model
    judge: Model | None
    store: Writer
    sources: Sequence[Store]
    progress: Progress | None
    done: int = 0
    total: int = 0

    async def run(self, items: Sequence[Item], keep_open: bool) -> None:
        self.total = len(items) * self.study.most_replies_per_item
        self._report()
        waiting = trees.bundles(items, self.model.bundle)
        sessions = asyncio.Semaphore(self.model.sessions)
        try:
            async with asyncio.TaskGroup() as group:
                # One more than the model can serve, so the next video is decoded while it works.
                for _ in range(min(self.model.sessions + 1, len(items))):
                    group.create_task(self._work(waiting, sessions))
        except ExceptionGroup as failures:
            raise _first(failures) from None
        finally:
            for model in filter(None, [] if keep_open else [self.model, self.judge]):
                await model.close()

    async def _work(self, waiting: Iterator[list[Item]], sessions: asyncio.Semaphore) -> None:
        for items in waiting:
            if any(item.video or item.images for item in items):
                subjects, previews = await asyncio.to_thread(self._load, items)
            else:
                subjects, previews = self._load(items)
            async with sessions:
                await self._converse(subjects, previews)

    def _load(self, items: Sequence[Item]) -> tuple[list[Subject], dict[str, bytes]]:
        subjects = trees.load(items, self.study.conditions)
        return subjects, trees.previews(subjects)

    async def _converse(self, loaded: list[Subject], previews: dict[str, bytes]) -> None:
        expected = len(loaded) * self.study.most_replies_per_item

        def advance() -> None:
            nonlocal expected
            expected -= 1
            self.done += 1
            self._report()

        async with AsyncExitStack() as stack:
            answer = await stack.enter_async_context(self.model.session(self.store.folder))
            ask = Asker(answer, digest(self.model.identity), self.store, self.sources, advance)
            judge = None
            if self.judge:
                answer = await stack.enter_async_context(self.judge.session(self.store.folder))
                # Its readings are reused, not its replies: an unusable verdict is asked again.
                judge = Asker(answer, digest("judge", self.judge.identity), self.store, sources=())
            subjects = loaded
            for treatment in self.study.treatments:
                if treatment.prepare:
                    subjects = await treatment.prepare(subjects, ask)
            pairs = zip(loaded, subjects, strict=True)
            if shown := {s.item.id: trees.shown(whole, s) for whole, s in pairs if s.media}:
                self.store.put_shown(shown, previews)
            await Dialogue(self.study, ask, judge).hold(subjects)
        self.total -= expected
        self._report()

    def _report(self) -> None:
        if self.progress:
            self.progress(self.done, self.total)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
