"""From a service's log-probabilities of tokens to the odds of a question's choices."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from unswayed.conversation import Odds

TOP = 20  # The most alternatives that the services return.

Token = tuple[str, Iterable[tuple[str, float]]]  # What was written, and what might have been.

_AROUND = " \n\t()[]*.:"


def chat_tokens(entries: Any) -> list[Token]:
    """The layout that OpenAI set, and that others copy."""
    return [
        (
            entry["token"],
            [(each["token"], each["logprob"]) for each in entry.get("top_logprobs") or [entry]],
        )
        for entry in entries or ()
    ]


def odds_of(tokens: Sequence[Token], text: str, choices: Sequence[str]) -> tuple[Odds, ...]:
    """Tokens are laid against the text from its end, since thinking may precede the answer."""
    found, end, unplaced = [], len(text), 0
    for token, alternatives in reversed(tokens):
        unplaced += len(token)
        written = token.strip()
        # An end-of-turn token, or half of a character, is nowhere in the text.
        start = text.rfind(written, max(0, end - unplaced - 1), end) if written else -1
        if start < 0:
            continue
        end, unplaced = start, len(token) - len(written)
        if (choice := written.strip(_AROUND)) in choices:
            found.append(Odds(start + written.index(choice), _by_choice(alternatives, choices)))
    return tuple(reversed(found))


def _by_choice(
    alternatives: Iterable[tuple[str, float]], choices: Sequence[str]
) -> dict[str, float]:
    """A choice may be spelt as several tokens, such as "B" and " B"."""
    chances: dict[str, float] = {}
    for token, logprob in alternatives:
        if (choice := token.strip(_AROUND)) in choices and logprob is not None:
            chances[choice] = chances.get(choice, 0) + math.exp(min(0, logprob))
    return {choice: math.log(chance) for choice, chance in chances.items() if chance}
