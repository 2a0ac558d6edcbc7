"""Ollama's own API, where a conversation that does not fit can be made an error."""

import os
from collections.abc import Sequence

import httpx2

from unswayed.conversation import Reply, Request, Stop, Usage
from unswayed.models.hosted.address import Address, providers_address
from unswayed.models.hosted.content import Encoded, EncodedMessage, seconds
from unswayed.models.hosted.faults import Fault, Kind
from unswayed.models.hosted.odds import TOP, chat_tokens
from unswayed.models.hosted.service import Link, Parsed, PlainLink, Service
from unswayed.models.hosted.wire import Json, count
from unswayed.thinking import for_replay, split_thinking

_STOPS = {"stop": Stop.ANSWERED, "length": Stop.TRUNCATED}
_CONTEXT = 32_768  # Ollama's own default holds about five frames.
_LOCAL = "http://127.0.0.1:11434"


class Ollama(Service):
    provider = "ollama"
    takes = frozenset({"temperature", "top_p", "sampling_seed", "logprobs"})
    commercial = False
    image_places = "first"
    default_concurrency = 4
    when_not_found = "Check the address, and that `ollama list` shows the model."
    when_too_long = """Raise --param 'options={"num_ctx": N}', or lower --frames or --image-size."""

    def locate(self, given: str | None) -> Address:
        host = os.environ.get("OLLAMA_HOST", "").strip()
        if host and "://" not in host:
            host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:11434"
        return providers_address(
            (given or host or _LOCAL).rstrip("/").removesuffix("/v1").removesuffix("/api"),
            home="https://ollama.com",
            moved=host,
            variable="OLLAMA_HOST",
            keys=["OLLAMA_API_KEY"],
        )

    def settings(self, limit: int | None, seed: int | None) -> Json:
        options = self.options
        return {
            "stream": False,
            "truncate": False,
            "shift": False,
            "think": options.get("effort", options.get("thinking")),
            "options": {
                "num_ctx": _CONTEXT,
                "num_predict": limit,
                "temperature": self.greedy_unless_told,
                "top_p": options.get("top_p"),
                "seed": seed,
            },
            **({"logprobs": True, "top_logprobs": TOP} if options.get("logprobs") else {}),
        }

    def conversation(self, request: Request, turns: Sequence[EncodedMessage]) -> Json:
        return {"model": self.model, "messages": [turn.native or _message(turn) for turn in turns]}

    def link(self, http: httpx2.AsyncClient) -> Link:
        return PlainLink(http, self.address, "/api/chat")

    def read(self, response: Json) -> Parsed:
        message, reason = response["message"], str(response.get("done_reason") or "")
        usage = Usage(count(response, "prompt_eval_count"), count(response, "eval_count"))
        # A version that does not know `truncate` cuts the prompt to fit.
        if usage.input >= count(self.parameters, "options", "num_ctx") > 0:
            raise Fault(Kind.REJECTED, "The conversation is too long for the context")
        inline, text = split_thinking(message["content"])
        message = message | {"content": for_replay(message["content"])}
        reply = Reply(
            text,
            _STOPS.get(reason, Stop.ERROR),
            thinking=message.get("thinking") or inline,
            reason=reason,
            usage=usage if usage.input else None,
            native=None if message == {"role": "assistant", "content": text} else message,
            receipt={"model": response.get("model")},
        )
        return Parsed(reply, chat_tokens(response.get("logprobs")))


def _message(turn: EncodedMessage) -> Json:
    """Images stand apart from a message's text, so the times are listed together."""
    images = [piece for piece in turn.pieces if isinstance(piece, Encoded)]
    times = ", ".join(seconds(image.time) for image in images if image.time is not None)
    content = f"The video's frames are at {times}.\n{turn.text}" if times else turn.text
    attached = {"images": [image.data for image in images]} if images else {}
    return {"role": turn.role, "content": content, **attached}
