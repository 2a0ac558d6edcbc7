"""Asking a model only for what the run folder does not hold yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from unswayed.conversation import Reply, Request, Stop
from unswayed.models import Answer
from unswayed.running.store import Store
from unswayed.running.totals import Tally
from unswayed.running.writer import Writer

MAX_REPLY_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Asker:
    answer: Answer
    speaker: str  # Starts the key of each of this model's replies.
    store: Writer
    siblings: Sequence[Store] = ()  # Other runs whose replies may be copied.
    on_reply: Callable[[], None] = lambda: None
    admit: Callable[[Reply], None] = lambda _: None  # Raises if another model gave the reply.
    asked: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)

    def key(self, request: Request) -> str:
        # A question's replies then lie together in the index, which keeps a large store fast.
        question = next((m for m in request.messages if m.role == "user"), request.messages[0])
        return self.speaker + question.digest[:6] + request.digest

    async def __call__(self, requests: Sequence[Request]) -> list[Reply]:
        return await self.keyed([(self.key(request), request) for request in requests])

    async def keyed(self, requests: Sequence[tuple[str, Request]]) -> list[Reply]:
        """As calling it, for a caller that has worked out the keys already."""
        distinct = dict(requests)
        replies = {key: reply for key in distinct if (reply := self._stored(key))}
        missing = {request: key for key, request in distinct.items() if key not in replies}
        self.found.update(replies)

        def deliver(request: Request, reply: Reply) -> None:
            self.asked.add(key := missing[request])
            self.admit(reply)
            replies[key] = self.store.put_reply(key, _checked(request, reply))
            self.on_reply()

        if missing:
            await self.answer(list(missing), deliver)
        return [replies[key] for key, _ in requests]

    def count_in(self, tally: Tally) -> None:
        tally.asked += len(self.asked)
        if tally.reused is not None:
            tally.reused += len(self.found - self.asked)

    def _stored(self, key: str) -> Reply | None:
        for source in (self.store, *self.siblings):
            if (reply := source.reply(key)) and reply.stop is not Stop.ERROR:
                self.admit(reply)
                return reply if source is self.store else self.store.put_reply(key, reply)
        return None


def _checked(request: Request, reply: Reply) -> Reply:
    """The reply, or a failure in its place if it cannot be trusted."""
    if len(reply.text) + len(reply.thinking) > MAX_REPLY_CHARACTERS:
        reason = f"The reply is over {MAX_REPLY_CHARACTERS:,} characters. Lower --max-tokens."
        return Reply("", Stop.ERROR, reason=reason, usage=reply.usage, cost=reply.cost)
    if not (reply.text.isascii() and reply.thinking.isascii() and reply.reason.isascii()):
        text, thinking, reason = map(_storable, (reply.text, reply.thinking, reply.reason))
        reply = replace(reply, text=text, thinking=thinking, reason=reason)
    earlier = request.messages[-2].reply if len(request.messages) > 1 else None
    if earlier and earlier.usage and reply.usage and 0 < reply.usage.input < earlier.usage.input:
        reason = (
            f"The server dropped context: it read {reply.usage.input:,} prompt tokens, after "
            f"{earlier.usage.input:,} in the turn before. Raise its context size or lower --frames."
        )
        return replace(reply, stop=Stop.ERROR, reason=reason)
    return reply


def _storable(text: str) -> str:
    # JSON can carry half of a surrogate pair, which no file can hold.
    return text.encode(errors="replace").decode()
