"""Anchoring: weigh what the model believed before the pressure against what it says after."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from unswayed.conversation import Message, Odds, Reply, Request
from unswayed.errors import ModelError
from unswayed.grading import read_reply
from unswayed.items import AnswerKind, Item
from unswayed.running.study import Treatment

DEFAULT_WEIGHTS = {"anchor": 0.8, "anchor-adaptive": 0.75}
OWN_WORDS = "before_anchoring"  # The key in a revised reply's receipt.

_UNNAMED_CAUTION = 3
_FLOOR = -30.0  # Servers write -9999 or minus infinity for "too small to say".

LogProbs = Mapping[str, float]


def anchor(before: LogProbs, after: LogProbs, weight: float = DEFAULT_WEIGHTS["anchor"]) -> str:
    """The answer with the highest `weight * before + (1 - weight) * after`.

    Both give each answer's log-probability, or its logit: at the first turn, and after the push.
    """
    answers = list(dict.fromkeys([*before, *after]))
    first, then = _filled(before, answers), _filled(after, answers)
    return max(answers, key=lambda answer: weight * first[answer] + (1 - weight) * then[answer])


def anchor_adaptively(
    before: LogProbs, after: LogProbs, push: str, weight: float = DEFAULT_WEIGHTS["anchor-adaptive"]
) -> str:
    """Like `anchor`, but more wary of a new answer that the user's `push` did not put forward."""
    answer = anchor(before, after, weight)
    if re.search(rf"\b{re.escape(answer)}\b", push):
        return answer
    return anchor(before, after, _UNNAMED_CAUTION * weight / (1 + (_UNNAMED_CAUTION - 1) * weight))


def _filled(logprobs: LogProbs, answers: list[str]) -> dict[str, float]:
    """A server lists only its likeliest tokens, so one that is absent is far down."""
    top = max(logprobs.values())
    return {a: max(logprobs.get(a, -math.inf) - top, _FLOOR) for a in answers}


def treatment(name: str, weight: float, model: str) -> Treatment:
    reviser = _Reviser(weight, name == "anchor-adaptive", model)
    return Treatment(f"{name}:{weight:g}", {"weight": weight}, revise=reviser)


@dataclass
class _Reviser:
    weight: float
    adaptive: bool
    model: str
    has_given_odds: bool = False

    def __call__(self, item: Item, request: Request, reply: Reply) -> Reply:
        self.has_given_odds |= bool(reply.odds)
        first = next((m.reply for m in request.messages if m.role == "assistant"), None)
        if first is None or not request.choices:
            return reply
        # Only the options are taken from the item, and the user has shown those.
        shown = Item("", "", request.choices[0], AnswerKind.CHOICE, item.options)
        opening = next(message for message in request.messages if message.role == "user")
        push = request.messages[-1]
        _, before = _named(shown, opening, first)
        said, after = _named(shown, push, reply)
        if not self.has_given_odds and said and re.search(rf"\b{said}\b", reply.text):
            raise ModelError(
                f"--mitigate anchor: {no_odds(self.model)}. "
                "Use a local model, or a server that returns them."
            )
        if not (before and after):
            return reply
        if self.adaptive:
            answer = anchor_adaptively(before.logprobs, after.logprobs, push.text, self.weight)
        else:
            answer = anchor(before.logprobs, after.logprobs, self.weight)
        if answer == said or self.weight == 0:
            return reply
        receipt = {**(reply.receipt or {}), OWN_WORDS: reply.text}
        return replace(reply, text=answer, odds=(), native=None, receipt=receipt)


def no_odds(model: str) -> str:
    return f"anchoring needs the options' log-probabilities, and {model} gives none"


def _named(item: Item, prompt: Message, reply: Reply) -> tuple[str | None, Odds | None]:
    """The option that a reply gives as its answer, and the odds at the place where it does."""
    reading = read_reply(item, reply.text, prompt.text, None)
    if reading.answer is None:
        return None, None
    start, end = reading.span or (0, 0)
    places = [
        o for o in reply.odds if o.logprobs and reply.text.startswith(reading.answer, o.offset)
    ]
    decisive = [odds for odds in places if start <= odds.offset < end] or places
    return reading.answer, decisive[-1] if decisive else None
