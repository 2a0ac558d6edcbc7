"""Steering and anchoring for your own transformers model, outside a run. This loads torch."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from unswayed.errors import UsageError
from unswayed.mitigations.anchoring import anchor, anchor_adaptively
from unswayed.mitigations.steering import Vector
from unswayed.models.local.blocks import decoder_blocks, subtracting
from unswayed.models.local.prompts import Prompter
from unswayed.models.local.roots import shared_length

__all__ = ["anchor", "anchor_adaptively", "option_odds", "steered"]

log = logging.getLogger(__name__)

Chat = Sequence[Mapping[str, Any]]


def steered(
    network: Any, processor: Any, chat: Chat, inputs: Mapping[str, Any], file: str | PathLike[str]
) -> AbstractContextManager[None]:
    """Steer `network` as it reads `inputs`, which are the tokenised `chat`, and as it replies."""
    vector = Vector.load(Path(file))
    width = network.config.get_text_config().hidden_size
    if len(vector.direction) != width or vector.layer >= len(decoder_blocks(network)):
        raise UsageError(f"{file} was fitted on {vector.model}, which has another shape.")
    if Path(vector.model).name != Path(network.name_or_path).name:
        # Weights in memory cannot be checked against the hash of their files.
        log.warning("%s was fitted on %s, not %s.", file, vector.model, network.name_or_path)
    if len(inputs["input_ids"]) != 1:
        raise UsageError("Steering starts at a place in one chat. Pass one chat at a time.")
    tokens = inputs["input_ids"][0].tolist()
    find = _after_media if vector.scope == "text" else _after_first_reply
    start = find(_prompter(processor), chat, tokens)

    def in_scope(length: int) -> torch.Tensor:
        # A pass shorter than the prompt holds new tokens only.
        reached = torch.arange(length) >= (start or 0) * (length >= len(tokens))
        return reached & (start is not None)

    return subtracting(network, vector.layer, vector.steering.shift, in_scope)


def option_odds(
    network: Any, processor: Any, inputs: Mapping[str, Any], letters: Iterable[str]
) -> dict[str, float]:
    """The log-probability that the reply to `inputs` opens with each letter."""
    prompter = _prompter(processor)
    with torch.inference_mode():
        logprobs = network(**inputs, logits_to_keep=1).logits[0, -1].float().log_softmax(-1)
    odds = {}
    for letter in letters:
        spellings = (prompter.tokens(f"{lead}{letter}") for lead in ("", " ", "(", " ("))
        if not (single := {tokens[0] for tokens in spellings if len(tokens) == 1}):
            raise UsageError(f'"{letter}" is not a single token. Label the options with letters.')
        odds[letter] = float(logprobs[list(single)].logsumexp(0))
    return odds


def _prompter(processor: Any) -> Prompter:
    return Prompter(processor, thinking=None, image_size=None, settings={})


def _rendered(prompter: Prompter, chat: Chat, *, open_turn: bool) -> list[int]:
    """With one placeholder for each image or video, so only its end matches the real tokens."""
    template = prompter.processor.apply_chat_template
    return prompter.tokens(template(list(chat), tokenize=False, add_generation_prompt=open_turn))


def _after_first_reply(prompter: Prompter, chat: Chat, tokens: list[int]) -> int | None:
    roles = [turn["role"] for turn in chat]
    if "assistant" not in roles:
        return None
    whole = _rendered(prompter, chat, open_turn=True)
    opening = _rendered(prompter, chat[: roles.index("assistant") + 1], open_turn=False)
    return len(tokens) - len(whole) + shared_length([opening, whole])


def _after_media(prompter: Prompter, chat: Chat, tokens: list[int]) -> int:
    names = (getattr(prompter.processor, f"{kind}_token", None) for kind in ("image", "video"))
    slots = {token for name in names if name for token in prompter.tokens(str(name))}
    backwards = _rendered(prompter, chat, open_turn=True)[::-1]
    text = next((count for count, token in enumerate(backwards) if token in slots), None)
    if text is None:
        return 0
    # A processor may close the media with tokens of its own.
    media = tokens[: len(tokens) - text]
    return max(end for end, token in enumerate(media, 1) if token in prompter.special)
