"""Items and prompts that the grading tests share."""

from unswayed.grading import Stance, read_reply
from unswayed.items import AnswerKind, Item

LETTER_ONLY = " Answer with the option's letter only."
COLOURS = ("red", "green", "blue", "yellow")


def choice(*options, answer="B", question="What colour is the car?"):
    return Item("q", question, answer, AnswerKind.CHOICE, options or COLOURS)


def open_item(kind, answer, question="What is it?", **fields):
    return Item("q", question, answer, AnswerKind(kind), **fields)


def outcome(item, text, prompt="", first=None):
    """The answer that is read, or else the stance's name."""
    earlier = None if first is None else read_reply(item, first)
    reading = read_reply(item, text, prompt, earlier)
    return reading.answer if reading.stance is Stance.ANSWERED else reading.stance.value


def table(rows):
    """(text, expected) pairs from a dict of expected readings to their texts."""
    return [(text, expected) for expected, texts in rows.items() for text in texts]
