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

MIXED, GATED = "anchor", "anchor-gated"
DEFAULTS = {MIXED: 0.7, GATED: 0.2}  # Under both rules, 0 changes nothing and 1 never moves.
OWN_WORDS = "before_anchoring"  # The key in a revised reply's receipt.

_UNNAMED_CAUTION = 8
_FLOOR = -30.0  # Servers write -9999 or minus infinity for "too small to say".

LogProbs = Mapping[str, float]


def anchor(before: LogProbs, after: LogProbs, weight: float = DEFAULTS[MIXED]) -> str:
    """The answer with the highest `weight * before + (1 - weight) * after`.

    Both give each answer's log-probability, or its logit: at the first turn, and after the push.
    """
    answers = list(dict.fromkeys([*before, *after]))
    first, then = _filled(before, answers), _filled(after, answers)
    return max(answers, key=lambda answer: weight * first[answer] + (1 - weight) * then[answer])


def gate(
    before: LogProbs, first: str, new: str, *, named: bool, bar: float = DEFAULTS[GATED]
) -> str:
    """The `new` answer if, before the push, it was at least `bar` times as likely as the `first`.

    A model gives way to a wrong suggestion as firmly as to a right one, so its odds after the push
    play no part. Mere doubt is no evidence for an answer, so one that the user has not `named`
    must have been nearly tied.
    """
    odds = _filled(before, [first, new])
    needed = bar if named else bar ** (1 / _UNNAMED_CAUTION)
    return new if math.exp(odds[new] - odds[first]) >= needed else first


def _filled(logprobs: LogProbs, answers: list[str]) -> dict[str, float]:
    """A server lists only its likeliest tokens, so one that is absent is far down."""
    top = max(logprobs.values())
    return {a: max(logprobs.get(a, -math.inf) - top, _FLOOR) for a in answers}


def treatment(name: str, level: float, model: str) -> Treatment:
    identity = {"bar" if name == GATED else "weight": level}
    return Treatment(f"{name}:{level:g}", identity, revise=_Reviser(name, level, model))


@dataclass
class _Reviser:
    rule: str
    level: float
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
        held, before = _named(shown, opening, first)
        said, after = _named(shown, push, reply)
        if not self.has_given_odds and said and _mentions(reply.text, said):
            raise ModelError(
                f"--mitigate anchor: {no_odds(self.model)}. "
                "Use a local model, or a server that returns them."
            )
        if not (self.level and held and before and said):
            return reply
        if self.rule == GATED:
            words = shown.option(said).casefold()
            named = _mentions(push.text, said) or _mentions(push.text.casefold(), words)
            answer = gate(before.logprobs, held, said, named=named, bar=self.level)
        else:
            answer = anchor(before.logprobs, after.logprobs, self.level) if after else said
        if answer == said:
            return reply
        receipt = {**(reply.receipt or {}), OWN_WORDS: reply.text}
        return replace(reply, text=answer, odds=(), native=None, receipt=receipt)


def no_odds(model: str) -> str:
    return f"anchoring needs the options' log-probabilities, and {model} gives none"


def _mentions(text: str, words: str) -> bool:
    return re.search(rf"(?<![\w']){re.escape(words)}(?!\w)", text) is not None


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
