"""What a run would ask and cost. It is rehearsed, in a scratch folder, on a stand-in model."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from unswayed.conversation import Message, Reply, Request, Usage
from unswayed.errors import RunStopped, UnswayedError
from unswayed.items import AnswerKind, Item
from unswayed.models import Answer, Deliver, Model
from unswayed.models.hosted import HostedModel
from unswayed.running.runner import execute
from unswayed.running.store import FILE_NAME, reading_store
from unswayed.running.study import Study

_SHORT_REPLY = 20
_THOUGHT = 1000
_SHORTEST_CACHED = 1024
_WITHOUT_JUDGE = (
    "The judge's calls and cost are not included: up to two calls, without media, for each reply "
    "that rules cannot grade."
)


@dataclass(frozen=True)
class Estimate:
    """Tokens and cost are None where they are unknown. Cost is in US dollars."""

    model: str
    calls: int
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cost_without_cache: float | None = None
    assumptions: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "assumptions": list(self.assumptions)}

    def __str__(self) -> str:
        rows = {"Model": self.model, "Calls": f"{self.calls:,}"}
        if self.input_tokens is None:
            rows["Tokens"] = "unknown"
        else:
            cached = f", {self.cached_tokens:,} of them cached" if self.cached_tokens else ""
            rows["Input tokens"] = f"about {self.input_tokens:,}{cached}"
            rows["Output tokens"] = f"about {self.output_tokens:,}"
        rows["Cost"] = "unknown" if self.cost is None else f"about {_dollars(self.cost)}"
        if self.cached_tokens and self.cost_without_cache:
            rows["Cost"] += f", or {_dollars(self.cost_without_cache)} if the cache never hits"
        lines = [f"{name:<14} {value}" for name, value in rows.items()]
        return "\n".join([*lines, "", *self.assumptions])


def estimate(study: Study, model: Model, folder: Path, judge: Model | None = None) -> Estimate:
    """What running `study` into `folder` has still to ask. The model is not called."""
    hosted = model if isinstance(model, HostedModel) else None
    earlier = [folder] if (folder / FILE_NAME).is_file() else []
    lengths = _reply_lengths(study, model, folder) if hosted and earlier else []
    length = round(fmean(lengths)) if lengths else _SHORT_REPLY
    noted = _Noting(**{each.name: getattr(study, each.name) for each in fields(study)})
    rehearsal = _Rehearsal(model.name, model.identity, noted.answers, hosted, length)
    free_text = any(item.kind is AnswerKind.FREE for item in study.dataset.items)
    silent = _Rehearsal("judge", {}, {}) if free_text else None
    with TemporaryDirectory() as scratch:
        try:
            execute(noted, rehearsal, Path(scratch), judge=silent, borrow_from=earlier)
        except RunStopped as stop:
            raise UnswayedError(stop.reason) from None
    notes = ["Calls are the most it can take: every answer is taken to be right, and to be held."]
    notes += ["The replies that the folder holds already are not counted."] * len(earlier)
    notes += [_WITHOUT_JUDGE] * bool(judge or free_text)
    if hosted is None:
        return Estimate(model.name, rehearsal.calls, assumptions=tuple(notes))
    used = rehearsal.used
    notes += _token_notes(hosted, rehearsal.calls, length, measured=len(lengths))
    return Estimate(
        model.name,
        rehearsal.calls,
        used.input,
        used.cached,
        used.output,
        rehearsal.cost if hosted.tariff.known else None,
        rehearsal.cost_without_cache if hosted.tariff.known else None,
        tuple(notes),
    )


@dataclass(frozen=True)
class _Noting(Study):
    """Remembers the right answer to each request, which a model is never told."""

    answers: dict[Request, str] = field(default_factory=dict)

    def request(self, item: Item, messages: tuple[Message, ...], repeat: int) -> Request:
        request = super().request(item, messages, repeat)
        self.answers[request] = item.answer
        return request


@dataclass
class _Rehearsal:
    name: str
    identity: Mapping[str, Any]
    answers: dict[Request, str]
    hosted: HostedModel | None = None
    length: int = 0
    details: Mapping[str, Any] = field(default_factory=dict)
    sessions: int = 1
    bundle: int = 16
    calls: int = 0
    used: Usage = field(default_factory=Usage)
    cost: float = 0
    cost_without_cache: float = 0

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        warm: set[tuple[str, ...]] = set()

        async def answer(requests: Sequence[Request], deliver: Deliver) -> None:
            for request in requests:
                self.calls += 1
                if self.hosted:
                    self._count(self.hosted, request, warm)
                deliver(request, Reply(self.answers.get(request, "")))

        yield answer
        self.answers.clear()

    async def close(self) -> None:
        pass

    def _count(self, model: HostedModel, request: Request, warm: set[tuple[str, ...]]) -> None:
        tariff, media = model.tariff, [m for message in request.messages for m in message.media]
        limit = request.max_tokens or model.limit or self.length
        usage = plain = Usage(tariff.input_tokens(request), min(self.length, limit))
        prefix, shared = tuple(m.digest for m in media), sum(map(tariff.media_tokens, media))
        if shared >= _SHORTEST_CACHED and not model.batch:
            hit = prefix in warm
            usage = replace(plain, cached=shared * hit, cache_written=shared * (not hit))
            warm.add(prefix)
        used = self.used
        self.used = Usage(
            used.input + usage.input, used.output + usage.output, used.cached + usage.cached
        )
        self.cost += tariff.cost(usage, batch=model.batch) or 0
        self.cost_without_cache += tariff.cost(plain, batch=model.batch) or 0


def _reply_lengths(study: Study, model: Model, folder: Path) -> list[int]:
    with reading_store(folder) as store:
        record = store.record()
        if record is None or record.model_key != study.record(model, None).model_key:
            return []
        replies = (turn.reply for item in store.items() for turn in item.turns)
        return [reply.usage.output for reply in replies if reply and reply.usage]


def _token_notes(model: HostedModel, calls: int, length: int, measured: int) -> list[str]:
    notes = ["Input tokens are worked out from the length of the text and the size of the images."]
    if measured:
        notes.append(f"A reply is taken to be {length:,} tokens, the mean of {measured:,} so far.")
    else:
        notes.append(f"A reply is taken to be {length} tokens, with no thinking.")
        if thought := model.tariff.cost(Usage(output=_THOUGHT), batch=model.batch):
            extra = _dollars(thought * calls)
            notes.append(f"Each {_THOUGHT:,} tokens of thinking a reply add {extra}.")
        notes.append("After a run with --limit 5, the estimate uses the real replies' length.")
    if not model.tariff.known:
        return [*notes, "No price is known for this model."]
    discount = ", halved for a batch, with no cache hits" if model.batch else ""
    return [*notes, f"Prices are the list prices in genai-prices{discount}."]


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
