"""Running a coroutine from ordinary code, so that Ctrl-C and SIGTERM stop it cleanly."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


def run_until_interrupted(work: Coroutine[Any, Any, Result]) -> Result:
    """A first signal cancels the work, and a second stops waiting for it to wind down.

    Either way this raises KeyboardInterrupt.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def drive() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(asyncio.wait_for(task, None))

    def report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A second signal abandons tasks on purpose, and each would print a traceback.
        if signals.count < 2:
            loop.default_exception_handler(context)

    signals = _Signals(lambda: loop.is_closed() or loop.call_soon_threadsafe(task.cancel))
    loop.set_exception_handler(report)
    with signals.handled():
        try:
            if not _inside_event_loop():
                return drive()
            # A notebook's own loop already runs in this thread.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(drive).result()
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


@dataclass
class _Signals:
    cancel: Callable[[], object]
    count: int = 0

    @contextmanager
    def handled(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)  # None is one that C code set.

    def _handle(self, *_: object) -> None:
        self.count += 1
        if self.count > 1:
            raise KeyboardInterrupt
        self.cancel()


def _inside_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
