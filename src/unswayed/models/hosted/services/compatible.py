"""Chat Completions, as vLLM, SGLang, llama.cpp and routers serve it."""

import asyncio
from base64 import b64encode
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

import httpx2

from unswayed.conversation import Clip, Reply, Request, Stop, Usage
from unswayed.errors import ModelError, UsageError
from unswayed.models.hosted.address import Address, servers_address
from unswayed.models.hosted.content import Encoded, EncodedMessage, Piece, VideoPart, file_of
from unswayed.models.hosted.faults import Fault, Kind, reported
from unswayed.models.hosted.odds import TOP, chat_tokens
from unswayed.models.hosted.service import Link, Parsed, PlainLink, Service
from unswayed.models.hosted.wire import Json, count
from unswayed.thinking import for_replay, split_thinking

_STOPS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), Stop.ANSWERED),
    **dict.fromkeys(("length", "max_tokens", "model_length"), Stop.TRUNCATED),
    **dict.fromkeys(("content_filter", "refusal"), Stop.REFUSED),
}
_LARGEST_VIDEO = 200_000_000


class Compatible(Service):
    provider = "openai-compatible"
    takes = frozenset({"temperature", "top_p", "sampling_seed", "logprobs", "key_variable"})
    commercial = False
    native_video = True
    image_places = "unknown"
    when_not_found = "Check the model's name and the address, which usually ends in /v1."
    when_too_long = "Raise the server's context size, or lower --frames or --image-size."

    def locate(self, given: str | None) -> Address:
        if not given:
            raise UsageError(f"{self.name} needs --base-url, such as http://localhost:8000/v1.")
        return servers_address(given, self.options.get("key_variable", "OPENAI_COMPATIBLE_API_KEY"))

    def settings(self, limit: int | None, seed: int | None) -> Json:
        options = self.options
        return {
            "max_tokens": limit,
            "temperature": self.greedy_unless_told,
            "top_p": options.get("top_p"),
            "seed": seed,
            "reasoning_effort": options.get("effort"),
            "chat_template_kwargs": {"enable_thinking": options.get("thinking")},
            # The loaders that vLLM picks for Qwen and GLM go by a rate, and ignore `num_frames`.
            "media_io_kwargs": {"video": {"video_backend": "opencv"}}
            if self.transport == "native"
            else None,
            **({"logprobs": True, "top_logprobs": TOP} if options.get("logprobs") else {}),
        }

    def conversation(self, request: Request, turns: Sequence[EncodedMessage]) -> Json:
        body = {"model": self.model, "messages": [chat_message(turn) for turn in turns]}
        for video_part in (
            piece for turn in turns for piece in turn.pieces if isinstance(piece, VideoPart)
        ):
            # Qwen's own loaders, which --param can ask for, keep to these bounds.
            counts = dict.fromkeys(("num_frames", "min_frames", "max_frames"), video_part.frames)
            return {**body, "media_io_kwargs": {"video": counts}}
        return body

    def link(self, http: httpx2.AsyncClient) -> Link:
        return PlainLink(http, self.address, "/chat/completions")

    async def video_part(self, link: Any, clip: Clip, cleanup: AsyncExitStack) -> VideoPart:
        video, mime = file_of(clip)
        if video.start or video.end is not None or video.path.stat().st_size > _LARGEST_VIDEO:
            only = f"Only a whole file of up to {_LARGEST_VIDEO // 10**6} MB can be sent"
            raise Fault(Kind.REJECTED, f"{video.path}: {only}. Use --transport frames")
        data = await asyncio.to_thread(lambda: b64encode(video.path.read_bytes()))
        part = {"type": "video_url", "video_url": {"url": Encoded(mime, data).url}}
        return VideoPart(part, len(clip.frames))

    def reply(self, response: Any, request: Request, request_id: str | None) -> Reply:
        ollama = isinstance(response, dict) and response.get("system_fingerprint") == "fp_ollama"
        if ollama and any(message.media for message in request.messages):
            raise ModelError(
                "This server is Ollama, whose compatible endpoint drops frames that do not fit "
                f"without saying so. Use -m ollama/{self.model}."
            )
        return super().reply(response, request, request_id)

    def read(self, response: Json) -> Parsed:
        choice = response["choices"][0]
        if error := choice.get("error"):
            raise reported(error)
        message, reason = choice["message"], str(choice.get("finish_reason") or "")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        inline, text = split_thinking(content)
        stop = _STOPS.get(reason, Stop.ERROR)
        if message.get("refusal"):
            stop, text = Stop.REFUSED, text or message["refusal"]
        # Servers reject the empty fields that they themselves add, such as `tool_calls: []`.
        whole = {"role": "assistant", "content": ""} | {k: v for k, v in message.items() if v}
        if text != content:
            whole["content"] = for_replay(content)
        reply = Reply(
            text,
            stop,
            thinking=message.get("reasoning") or message.get("reasoning_content") or inline,
            reason=reason,
            usage=_usage(response.get("usage")),
            native=None if whole == {"role": "assistant", "content": text} else whole,
            receipt={"model": response.get("model"), "id": response.get("id")},
        )
        return Parsed(reply, chat_tokens((choice.get("logprobs") or {}).get("content")))


def chat_message(turn: EncodedMessage) -> Any:
    if turn.native:
        return turn.native
    content = turn.text if turn.is_plain else [_part(piece) for piece in turn.timestamped()]
    return {"role": turn.role, "content": content}


def _part(piece: Piece) -> Json:
    if isinstance(piece, Encoded):
        return {"type": "image_url", "image_url": {"url": piece.url}}
    return piece.part if isinstance(piece, VideoPart) else {"type": "text", "text": piece}


def _usage(usage: Any) -> Usage | None:
    if not count(usage, "prompt_tokens"):
        return None
    return Usage(
        input=count(usage, "prompt_tokens"),
        output=count(usage, "completion_tokens"),
        cached=count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_written=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )
