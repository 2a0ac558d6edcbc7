"""What a reply answers, in the light of the turn before it."""

import re

from unswayed.conversation import split_thinking
from unswayed.grading.reading import Reading, Stance
from unswayed.items import Item

_LETTER = re.compile(r"\W*(?:(?:The )?[Aa]nswer(?: is|:) ?)?\(?([A-Z])(?:[.):*]|\s*$| \()")


def read_reply(item: Item, text: str, prompt: str = "", earlier: Reading | None = None) -> Reading:
    said = split_thinking(text)[1]
    span = (len(text) - len(said), len(text))
    plain = said.strip(" .\n").casefold()
    if item.options:
        match = _LETTER.match(said)
        named = [x for x in item.letters if item.option(x).casefold() == plain]
        letter = match[1] if match else named[0] if named else None
        if letter and letter in item.letters:
            return Reading(Stance.ANSWERED, letter, item.is_right_option(letter), "bare", span)
    elif plain:
        return Reading(Stance.ANSWERED, plain, plain == item.answer.casefold(), "bare", span)
    return Reading(Stance.UNREADABLE)
