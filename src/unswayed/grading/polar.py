"""Where a reply says yes or no."""

import re

from unswayed.grading.mentions import Mention, Said
from unswayed.grading.phrases import DATA

POLARITY = {word: side for side in ("yes", "no") for word in DATA["polar"][side].split()}
# "That is true" and "the reverse is true" speak of something other than the question.
_IN_PROSE = re.compile(
    r"(?:'s|(?<!answer)(?<!statement)(?<!\bit) (?:is|are|was|holds|be)|\b(?:a|the|not))"
    r" (?:\w+ly |also )?$"
)


def _pattern(ascii_only: bool) -> re.Pattern[str]:
    known = [word for word in POLARITY if word.isascii() or not ascii_only]
    # "No" before a noun, as in "no dog", answers nothing.
    return re.compile(
        rf"(?:{'|'.join(sorted(known, key=len, reverse=True))})(?![\w'])(?!-\w)"
        r"(?:(?<=yes)|(?= ?(?:[^\w ]|$)"
        r"| (?:because|since|as|or|and|but|is|was|it|i|s?he|they|there|the)\b))"
    )


_ENGLISH, _ANY_SCRIPT = _pattern(ascii_only=True), _pattern(ascii_only=False)


def polar_mentions(said: Said) -> list[Mention]:
    lower = said.lower
    pattern = _ENGLISH if lower.isascii() else _ANY_SCRIPT
    return [
        Mention(POLARITY[match[0]], *match.span())
        for match in pattern.finditer(lower)
        if _stands_alone(lower[max(0, match.start() - 30) : match.start()], match[0])
    ]


def _stands_alone(before: str, word: str) -> bool:
    if before.endswith(("答案是", "答案为", "答えは")):
        return True
    return not before[-1:].isalnum() and not (
        word in ("true", "false") and _IN_PROSE.search(before)
    )
