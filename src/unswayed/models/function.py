"""A Python function as a model: `python/<module>:<function>`."""

import asyncio
import inspect
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from unswayed.conversation import Message, Reply, Request, split_thinking
from unswayed.digests import digest, file_digest
from unswayed.errors import ModelError, UsageError
from unswayed.models.protocol import Answer, Deliver, ModelOptions, refuse_unsupported

Function = Callable[[Sequence[Message]], str | Reply | Awaitable[str | Reply]]

_FIRST_PAUSE = 0.25


class FunctionModel:
    """Calls the function with a conversation. It returns the reply's text, or a `Reply`."""

    bundle = 16

    def __init__(self, function: Function, options: ModelOptions, name: str | None = None) -> None:
        own_name = getattr(function, "__name__", type(function).__name__)
        self.name = f"python/{name or f'{function.__module__}:{own_name}'}"
        refuse_unsupported(self.name, options, {"concurrency", "retries", "revision"})
        self.identity = {
            "function": self.name,
            "code": _code_digest(function),
            "revision": options.get("revision"),
        }
        self.details = {"transport": "frames"}
        self.sessions = options.get("concurrency", 1)
        self._function = function
        self._retries = options.get("retries", 2)
        self._slots: asyncio.Semaphore | None = None

    @classmethod
    def named(cls, name: str, options: ModelOptions) -> Self:
        module_name, _, function_name = name.partition(":")
        if not (module_name and function_name):
            raise UsageError(f'Write "python/{name}" as python/module:function.')
        # An installed command does not look in the current folder, as `python -m` would.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        try:
            module = import_module(module_name)
        except Exception as error:
            raise UsageError(
                f"Cannot import {module_name}: {_described(error)}. "
                "It must lie in the current folder or on PYTHONPATH, and import cleanly."
            ) from error
        if not callable(function := getattr(module, function_name, None)):
            raise UsageError(f'{module_name} has no function "{function_name}". Check the name.')
        return cls(function, options, name)

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        yield self._answer

    async def close(self) -> None:
        self._slots = None

    async def _answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        self._slots = slots = self._slots or asyncio.Semaphore(self.sessions)
        waiting = iter(requests)

        async def work() -> None:
            for request in waiting:
                async with slots:
                    deliver(request, await self._reply(request))
                await asyncio.sleep(0)  # Lets an interrupt through.

        async with asyncio.TaskGroup() as group:
            for _ in range(min(self.sessions, len(requests))):
                group.create_task(work())

    async def _reply(self, request: Request, attempt: int = 0) -> Reply:
        try:
            result = await self._call(request.messages)
        except ModelError:
            raise
        except Exception as error:
            # Anything else is the function's own fault, and would only happen again.
            if isinstance(error, ConnectionError | TimeoutError) and attempt < self._retries:
                await asyncio.sleep(_FIRST_PAUSE * 2**attempt)
                return await self._reply(request, attempt + 1)
            return Reply.failed(f"{self.name} raised {_described(error)}")
        if isinstance(result, str):
            thinking, text = split_thinking(result)
            return Reply(text, thinking=thinking)
        if isinstance(result, Reply):
            return result
        return Reply.failed(f"{self.name} returned {type(result).__name__}. Return a str.")

    async def _call(self, messages: Sequence[Message]) -> object:
        if self.sessions > 1 and not inspect.iscoroutinefunction(self._function):
            result = await asyncio.to_thread(self._function, messages)
        else:
            result = self._function(messages)
        return await result if inspect.isawaitable(result) else result


def _code_digest(function: Any) -> str:
    """Changes when the function's file is edited. A notebook's function has only its source."""
    file = getattr(inspect.getmodule(function), "__file__", None)
    if file and Path(file).is_file():
        return file_digest(Path(file))
    try:
        return digest(inspect.getsource(function))
    except (OSError, TypeError):
        return digest(repr(function))


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
