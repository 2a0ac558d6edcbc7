"""Running a coroutine from ordinary code, so that Ctrl-C and SIGTERM stop it cleanly."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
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

    with _on_signal(lambda: loop.is_closed() or loop.call_soon_threadsafe(task.cancel)):
        try:
            if not _inside_event_loop():
                return drive()
            # A notebook's own loop already runs in this thread.
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(drive).result()
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


@contextmanager
def _on_signal(cancel: Callable[[], object]) -> Iterator[None]:
    signalled = False

    def handle(*_: object) -> None:
        nonlocal signalled
        if signalled:
            raise KeyboardInterrupt
        signalled = True
        cancel()

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)  # None is one that C code set.


def _inside_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
