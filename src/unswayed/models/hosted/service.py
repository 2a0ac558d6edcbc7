"""What an adapter supplies, and the checks on settings that all of them share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol

import httpx2

from unswayed.conversation import Clip, Reply, Request, Stop
from unswayed.errors import UsageError
from unswayed.models.hosted.address import Address
from unswayed.models.hosted.content import EncodedMessage, VideoPart
from unswayed.models.hosted.faults import TOO_LONG, Fault, Kind, reported
from unswayed.models.hosted.odds import Token, odds_of
from unswayed.models.hosted.wire import Chunks, Json, merged
from unswayed.models.protocol import Model, refuse_unsupported
from unswayed.options import ModelOptions

ROOM_TO_THINK = 16_000
# Some services reject an empty turn, though their models write them.
EMPTY_TURN = "(no reply)"
CLOCK_SKEW = 300
WHOLE_JOB = ""  # Among a batch's results, the fault of a job that failed as a whole.

_NO_STOP_REASON = (
    "The server did not say why the reply ended, so it may be cut off. Have it send a stop reason "
    '(finish_reason "stop"), or call it from a python/ model.'
)
_EVERYWHERE = {"base_url", "concurrency", "timeout", "retries", "max_tokens", "effort", "thinking"}
_EVERYWHERE |= {"transport", "image_size", "revision", "params"}
# Each would replace the conversation, or let the service change it or the model.
_RESERVED = {"model", "models", "fallbacks", "messages", "input", "contents", "stream", "n"}
_RESERVED |= {"truncate", "truncation", "truncate_prompt_tokens", "shift", "context_management"}
_RESERVED |= {"conversation", "previous_response_id", "background"}


@dataclass(frozen=True)
class Parsed:
    """A response as an adapter reads it."""

    reply: Reply  # Its `reason` is the raw stop reason.
    tokens: Sequence[Token] = ()


class BatchApi(Protocol):
    async def submit(self, tag: str, bodies: Mapping[str, Chunks]) -> str:
        """Start a job, and return its id."""

    async def find(self, tag: str, size: int, since: float) -> list[str]:
        """The jobs that may be one whose id never arrived."""

    async def results(self, job: str) -> Mapping[str, Json | Fault] | None:
        """By request id, or None while the job is running."""


class Link(Protocol):
    """A client, which lives in one event loop."""

    async def send(self, body: bytes) -> tuple[Any, str | None]:
        """The response as JSON data, and the request's id."""


class PlainLink:
    """For a server that has no SDK of its own."""

    def __init__(self, http: httpx2.AsyncClient, address: Address, path: str) -> None:
        self._http = http
        self._url = httpx2.URL(address.url + path)
        self._headers = {"content-type": "application/json"}
        if address.key:
            self._headers["authorization"] = f"Bearer {address.key}"

    async def send(self, body: bytes) -> tuple[Any, str | None]:
        response = await self._http.post(self._url, content=body, headers=self._headers)
        return response.raise_for_status().json(), response.headers.get("x-request-id")


class Service(ABC):
    provider: ClassVar[str]
    takes: ClassVar[frozenset[str]]  # Options beyond those that every service takes.
    commercial: ClassVar[bool] = True  # It has a price list, and needs a key.
    native_video: ClassVar[bool] = False
    # Whether images stay where the text placed them. A self-served model's template decides.
    image_places: ClassVar[Literal["kept", "first", "unknown"]] = "kept"
    default_concurrency: ClassVar[int] = 16
    most_images: ClassVar[int] = 3000
    most_bytes: ClassVar[int] = 1_000_000_000
    when_not_found: ClassVar[str] = "Check the model's name."
    when_too_long: ClassVar[str] = "Lower --frames or --image-size."

    def __init__(self, model: str, options: ModelOptions) -> None:
        self.model = model
        self.name = f"{self.provider}/{model}"
        self.options = options
        refuse_unsupported(self.name, options, _EVERYWHERE | self.takes)
        self.transport = options.get("transport", "frames")
        if self.transport != "frames" and not (self.native_video and self.transport == "native"):
            raise UsageError(f"{self.name} takes video only as frames. Leave --transport out.")
        if options.get("thinking") is False and options.keys() & {"effort", "thinking_budget"}:
            raise UsageError("--no-thinking goes with neither --effort nor --thinking-budget.")
        self.address = self.locate(options.get("base_url"))
        self.concurrency = options.get("concurrency", self.default_concurrency)
        self.retries = options.get("retries", 8)
        self.limit = options.get("max_tokens") or self.default_limit()
        self.timeout = options.get("timeout", max(600, (self.limit or 0) / 25))
        self._params = self._checked(options.get("params", {}))
        self.parameters = self.parameters_for(self.limit, repeat=0)

    @classmethod
    def model_named(cls, model: str, options: ModelOptions) -> Model:
        from unswayed.models.hosted.model import HostedModel  # Which is built on this module.

        return HostedModel(cls(model, options))

    @property
    def temperature(self) -> float | None:
        """The one that is sent, whether by --temperature or by --param."""
        return next(
            (value for name, value in _fields(self.parameters) if name == "temperature"), None
        )

    @property
    def greedy_unless_told(self) -> float | None:
        """The temperature for a server of open models. Those that are told to think, and so
        would go round in circles, and those given another setting for sampling, keep their own."""
        options = self.options
        thinks = options.get("thinking") or options.get("effort", "none") != "none"
        samples = thinks or options.keys() & {"top_p", "sampling_seed"}
        if "temperature" in options.get("params", {}):
            return None
        return options.get("temperature", None if samples else 0.0)

    @abstractmethod
    def locate(self, given: str | None) -> Address: ...

    @abstractmethod
    def settings(self, limit: int | None, seed: int | None) -> Json:
        """The options in the service's words. None marks what was not set."""

    @abstractmethod
    def conversation(self, request: Request, turns: Sequence[EncodedMessage]) -> Json: ...

    @abstractmethod
    def link(self, http: httpx2.AsyncClient) -> Link: ...

    @abstractmethod
    def read(self, response: Json) -> Parsed: ...

    def default_limit(self) -> int | None:
        return None

    def limit_for_answer(self, tokens: int) -> int:
        """The lowest limit that the service accepts for a request that sets its own."""
        return tokens

    def image_tokens(self, width: int, height: int) -> int:
        """For estimates. Most open models spend a token on about 28 by 28 pixels."""
        return -(-width // 28) * -(-height // 28)

    def batch_api(self, link: Any) -> BatchApi | None:
        return None

    async def video_part(self, link: Any, clip: Clip, cleanup: AsyncExitStack) -> VideoPart:
        """Only a service with `native_video` is asked."""
        raise NotImplementedError

    def lost_upload(self, fault: Fault) -> bool:
        """Whether the service no longer holds a video that was uploaded."""
        return False

    def parameters_for(self, limit: int | None, repeat: int) -> Json:
        seed = self.options.get("sampling_seed")
        settings = self.settings(limit, None if seed is None else seed + repeat)
        return merged(merged({}, settings), self._params)

    def reply(self, response: Any, request: Request, request_id: str | None) -> Reply:
        try:
            if error := response.get("error"):
                raise reported(error)
            parsed = self.read(response)
            reply = parsed.reply
            if not (isinstance(reply.text, str) and isinstance(reply.thinking, str)):
                raise TypeError
            odds = odds_of(parsed.tokens, reply.text, request.choices)
        except LookupError, TypeError, AttributeError:
            shape = f"The reply is not in the API's form: {json.dumps(response)}"
            raise Fault(Kind.MALFORMED, shape) from None
        receipt = {**(reply.receipt or {}), "request_id": request_id, "stop": reply.reason}
        reason = {
            Stop.TRUNCATED: f"Cut off ({reply.reason}). {self.when_cut_off(reply.reason)}",
            Stop.ERROR: (
                f"The reply ended in a way that is not an answer: {reply.reason!r}."
                if reply.reason
                else _NO_STOP_REASON
            ),
        }.get(reply.stop, reply.reason)
        return replace(reply, odds=odds, reason=reason, receipt=merged({}, receipt))

    def when_cut_off(self, reason: str) -> str:
        if "context" in reason:
            return self.when_too_long
        own = "" if self.commercial else " and the server's context size"
        circles = " A greedy model may think in circles: try --temperature 0.6."
        mend = f"Raise --max-tokens{own}, or ask for less thinking."
        return mend + circles * (self.temperature == 0)

    def blames_a_setting(self, said: str) -> bool:
        names = {name for name, _ in _fields(self.parameters)} - {"type", "options", "video"}
        named = not names.isdisjoint(re.findall(r"\w+", said))
        about_one_request = TOO_LONG.search(said) or re.search(r"signature|messages\.\d", said)
        return named and not about_one_request

    def _checked(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        try:
            json.dumps(params, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise UsageError(f"--param takes JSON values: {error}.") from error
        if self.address.scrubbed([params]) != [params]:
            raise UsageError("A --param holds the key, which would be stored. Leave it out.")
        for name in sorted(params.keys() & _RESERVED):
            raise UsageError(f"--param {name} would change what is measured. Leave it out.")
        # These vary by request, so a fixed value would break the cost cap or make repeats equal.
        for flag, (limit, seed) in {"--max-tokens": (-7, None), "--sampling-seed": (1, -7)}.items():
            varying = {name for name, value in _fields(self.settings(limit, seed)) if value == -7}
            for name in varying & {name for name, _ in _fields(params)}:
                raise UsageError(f"Use {flag} in place of --param {name}.")
        return params


def _fields(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        yield name, value
        if isinstance(value, Mapping):
            yield from _fields(value)
