"""The few forms that small models reply in, read in a microsecond or two."""

import re

from unswayed.grading.matching import is_correct
from unswayed.grading.reading import Reading, Stance
from unswayed.items import AnswerKind, Item

_LETTER = re.compile(
    r" ?(?P<declared>Answer: )?(?P<letter>[A-Z])"
    r"(?:\.?|[.)] (?P<text>[A-Za-z][A-Za-z ]*)\.?| \((?P<bracketed>[A-Za-z][A-Za-z ]*)\)\.?)\n?"
)
_POLAR = re.compile(r" ?(?P<declared>Answer: )?(?P<word>[Yy]es|[Nn]o)\.?\n?")


def short_reading(item: Item, text: str, prompt: str, earlier: Reading | None) -> Reading | None:
    """The reading of " B", "Answer: B", "B. green", "B (green)" or "Yes.", and otherwise None."""
    if item.options and (match := _LETTER.fullmatch(text)):
        answer, index = match["letter"], ord(match["letter"]) - ord("A")
        last = match.lastgroup or "letter"
        if index >= len(item.options) or (last != "letter" and match[last] != item.options[index]):
            return None
        span = (match.start("letter"), match.end(last))
    elif item.kind is AnswerKind.YES_NO and (match := _POLAR.fullmatch(text)):
        if earlier and "yes or no" not in prompt:
            return None
        answer, span = match["word"].lower(), match.span("word")
    else:
        return None
    rule = "declared" if match["declared"] else "opening"
    return Reading(Stance.ANSWERED, answer, is_correct(item, answer), rule, span)
