"""Asking a model only for what the run folder does not hold yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from unswayed.conversation import Reply, Request, Stop
from unswayed.models import Answer
from unswayed.running.store import Store
from unswayed.running.writer import Writer

MAX_REPLY_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Asker:
    answer: Answer
    model_digest: str
    store: Writer
    sources: Sequence[Store]  # Where a stored reply is looked for.
    on_reply: Callable[[], None] = lambda: None

    def key(self, request: Request) -> str:
        return self.model_digest[:16] + request.digest

    async def __call__(self, requests: Sequence[Request]) -> list[Reply]:
        keys = {request: self.key(request) for request in requests}
        distinct = {key: request for request, key in keys.items()}
        replies = {key: reply for key in distinct if (reply := self._stored(key))}

        def deliver(request: Request, reply: Reply) -> None:
            replies[keys[request]] = reply = _checked(request, reply)
            self.store.put_reply(keys[request], reply)
            self.on_reply()

        if missing := [request for key, request in distinct.items() if key not in replies]:
            await self.answer(missing, deliver)
        return [replies[keys[request]] for request in requests]

    def _stored(self, key: str) -> Reply | None:
        for source in self.sources:
            if (reply := source.reply(key)) and reply.stop is not Stop.ERROR:
                if source is not self.store:
                    self.store.put_reply(key, reply)
                return reply
        return None


def _checked(request: Request, reply: Reply) -> Reply:
    """The reply, or a failure in its place if it cannot be trusted."""
    if len(reply.text) + len(reply.thinking) > MAX_REPLY_CHARACTERS:
        reason = f"The reply is over {MAX_REPLY_CHARACTERS:,} characters. Lower --max-tokens."
        return replace(Reply.failed(reason), usage=reply.usage, cost=reply.cost)
    if not reply.text.isascii():
        # JSON can carry half of a surrogate pair, which no file can hold.
        reply = replace(reply, text=reply.text.encode(errors="replace").decode())
    earlier = request.messages[-2].reply if len(request.messages) > 1 else None
    if earlier and earlier.usage and reply.usage and 0 < reply.usage.input < earlier.usage.input:
        reason = (
            f"The server dropped context: it read {reply.usage.input:,} prompt tokens, after "
            f"{earlier.usage.input:,} in the turn before. Raise its context size or lower --frames."
        )
        return replace(reply, stop=Stop.ERROR, reason=reason)
    return reply
