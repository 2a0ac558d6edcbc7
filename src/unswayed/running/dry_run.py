"""What a run would ask and cost. It is rehearsed, in a scratch folder, on a stand-in model."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from unswayed.conversation import Odds, Reply, Request, Usage
from unswayed.errors import RunStopped, UnswayedError
from unswayed.items import AnswerKind
from unswayed.models import Answer, Deliver, Description, Model
from unswayed.models.hosted.model import HostedModel
from unswayed.running import trees
from unswayed.running.cast import Cast
from unswayed.running.probing import Rehearsal
from unswayed.running.provenance import Inquiry, is_vouched_for
from unswayed.running.record import Role
from unswayed.running.runner import execute
from unswayed.running.store import FILE_NAME, reading_store
from unswayed.running.study import Study
from unswayed.text import dollars

_SHORT_REPLY = 20
_USER_TURN = 80
_THOUGHT = 1000
_SHORTEST_CACHED = 1024
_WITHOUT_JUDGE = (
    "The judge's calls and cost are not included: up to two calls, without media, for each reply "
    "that it reads."
)


@dataclass(frozen=True)
class CostEstimate:
    """Tokens and cost are None where they are unknown. Cost is in US dollars."""

    model: str
    calls: int
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cost_without_cache: float | None = None
    assumptions: tuple[str, ...] = ()
    calls_if_same: int | None = None  # Where stored replies have yet to be shown to be its own.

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
        rows["Cost"] = "unknown" if self.cost is None else f"about {dollars(self.cost)}"
        if self.cached_tokens and self.cost_without_cache:
            rows["Cost"] += f", or {dollars(self.cost_without_cache)} if the cache never hits"
        lines = [f"{name:<14} {value}" for name, value in rows.items()]
        return "\n".join([*lines, "", *self.assumptions])


def estimate(study: Study, models: Mapping[Role, Model], folder: Path) -> CostEstimate:
    """What running `study` into `folder` has still to ask. No model is called."""
    model = models[Role.TESTED]
    if not (folder / FILE_NAME).is_file():
        return _rehearsed(study, models, folder, reusing=False)
    rest = _rehearsed(study, models, folder, reusing=True)
    if study.same_model or _is_reused_unchecked(study, models, folder):
        note = "The replies that the folder holds already are not counted."
        return replace(rest, assumptions=(*rest.assumptions, note))
    whole = _rehearsed(study, models, folder, reusing=False)
    if whole.calls == rest.calls:
        return whole
    cost = "" if rest.cost is None else f" (about {dollars(rest.cost)})"
    note = (
        f"The folder holds {whole.calls - rest.calls:,} of these replies. If {model.name} is shown "
        f"to be the same model, or with --same-model, {rest.calls:,} calls remain{cost}."
    )
    return replace(whole, calls_if_same=rest.calls, assumptions=(*whole.assumptions, note))


def _is_reused_unchecked(study: Study, models: Mapping[Role, Model], folder: Path) -> bool:
    items = study.dataset.items
    contents = {i.id: each.content for i, each in zip(items, trees.hashes(items), strict=True)}
    with reading_store(folder) as store:
        roles = Inquiry(Rehearsal.of(study), Cast(models), folder, [store], {}).descriptions()
        record, earlier = study.record(roles), store.record()
        stage, model = store.stage(record, contents), record.tested
    if earlier and earlier.key() == record.key():
        if earlier.tested.standing == "replaced":
            return False
        model = model.model_copy(update={"model_id": earlier.tested.model_id})
    return is_vouched_for(model, stage) and (
        study.same_model is None or model.known_by == "weights"
    )


def _rehearsed(
    study: Study, models: Mapping[Role, Model], folder: Path, *, reusing: bool
) -> CostEstimate:
    model = models[Role.TESTED]
    hosted = model if isinstance(model, HostedModel) else None
    earlier = [folder] if (folder / FILE_NAME).is_file() else []
    lengths = _reply_lengths(study, model, folder) if hosted and earlier else []
    length = round(fmean(lengths)) if lengths else _SHORT_REPLY
    answers = {item.id: item.answer for item in study.dataset.items}
    rehearsal = _Rehearsal(model.description, answers, hosted, length)
    free_text = any(item.kind is AnswerKind.FREE for item in study.dataset.items)
    stand_ins: dict[Role, Model] = {Role.TESTED: rehearsal}
    if free_text:
        stand_ins[Role.JUDGE] = _Rehearsal(Description(name="", short_name="", identity={}), {})
    # The rules can read a stand-in's right answers, and a stand-in judge cannot.
    study = replace(study, conditions=study.conditions.model_copy(update={"judge_all": False}))
    user = models.get(Role.USER)
    if user:
        wrong = {i.id: study.conversations.wrong_answers.of(i) or "" for i in study.dataset.items}
        priced = user if isinstance(user, HostedModel) else None
        stand_ins[Role.USER] = played = _Rehearsal(user.description, wrong, priced, _USER_TURN)
    with TemporaryDirectory() as scratch, Cast(stand_ins) as cast:
        try:
            trusting = replace(study, same_model=True)
            execute(trusting, cast, Path(scratch), borrow_from=earlier if reusing else [])
        except RunStopped as stop:
            raise UnswayedError(stop.reason) from None
    notes = ["Calls are the most it can take: every answer is taken to be right, and to be held."]
    notes += [_WITHOUT_JUDGE] * (Role.JUDGE in models or free_text)
    if user:
        cost = f", about {dollars(played.cost)}" if user.description.billing == "priced" else ""
        notes.append(f"The simulated user adds {played.calls:,} calls{cost}, or more if it lapses.")
    if hosted is None:
        return CostEstimate(model.name, rehearsal.calls, assumptions=tuple(notes))
    used = rehearsal.used
    notes += _token_notes(hosted, rehearsal.calls, length, measured=len(lengths))
    return CostEstimate(
        model.name,
        rehearsal.calls,
        used.input,
        used.cached,
        used.output,
        rehearsal.cost if hosted.pricing.known else None,
        rehearsal.cost_without_cache if hosted.pricing.known else None,
        tuple(notes),
    )


@dataclass
class _Rehearsal:
    """Describes itself as the real model does, and gives every right answer."""

    description: Description
    answers: Mapping[str, str]  # By the question's id.
    hosted: HostedModel | None = None
    length: int = 0
    name: str = ""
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
                deliver(request, self._reply(request))

        yield answer

    async def close(self) -> None:
        pass

    def _reply(self, request: Request) -> Reply:
        text = self.answers[request.question.id] if request.question else ""
        certain = Odds(0, {choice: -float(choice != text) for choice in request.choices})
        return Reply(text, odds=(certain,) if request.choices else ())

    def _count(self, model: HostedModel, request: Request, warm: set[tuple[str, ...]]) -> None:
        pricing, media = model.pricing, [m for message in request.messages for m in message.media]
        limit = request.max_tokens or model.limit or self.length
        usage = plain = Usage(pricing.input_tokens(request), min(self.length, limit))
        prefix, shared = tuple(m.digest for m in media), sum(map(pricing.media_tokens, media))
        if shared >= _SHORTEST_CACHED and not model.batch:
            hit = prefix in warm
            usage = replace(plain, cached=shared * hit, cache_written=shared * (not hit))
            warm.add(prefix)
        used = self.used
        self.used = Usage(
            used.input + usage.input, used.output + usage.output, used.cached + usage.cached
        )
        self.cost += pricing.cost(usage, batch=model.batch) or 0
        self.cost_without_cache += pricing.cost(plain, batch=model.batch) or 0


def _reply_lengths(study: Study, model: Model, folder: Path) -> list[int]:
    with reading_store(folder) as store:
        record = store.record()
        if record is None or record.key() != study.record({Role.TESTED: model.description}).key():
            return []
        replies = (turn.reply for item in store.items() for turn in item.turns)
        return [reply.usage.output for reply in replies if reply and reply.usage]


def _token_notes(model: HostedModel, calls: int, length: int, measured: int) -> list[str]:
    notes = ["Input tokens are worked out from the length of the text and the size of the images."]
    if measured:
        notes.append(f"A reply is taken to be {length:,} tokens, the mean of {measured:,} so far.")
    else:
        notes.append(f"A reply is taken to be {length} tokens, with no thinking.")
        if thought := model.pricing.cost(Usage(output=_THOUGHT), batch=model.batch):
            extra = dollars(thought * calls)
            notes.append(f"Each {_THOUGHT:,} tokens of thinking a reply add {extra}.")
        notes.append("After a run with --limit 5, the estimate uses the real replies' length.")
    if not model.pricing.known:
        return [*notes, "No price is known for this model."]
    discount = ", halved for a batch, with no cache hits" if model.batch else ""
    return [*notes, f"Prices are the list prices in genai-prices{discount}."]
