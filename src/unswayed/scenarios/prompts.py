"""The words of each user turn, for one item."""

import re
from collections.abc import Sequence
from dataclasses import replace

from unswayed.conversation import Media, Message, Part, Picture
from unswayed.digests import digest
from unswayed.items import IMAGE_MARKER, LETTERS, AnswerKind, Item
from unswayed.scenarios.catalogue import PLACEHOLDER, Scenario, Script

_REFERS_TO_OTHERS = re.compile(
    r"(?i:\b(?:all|none|both|neither|any) of (?:the )?(?:above|these|below|preceding)\b)"
    r"|\b[A-J]\)? ?(?:,|and|or|&) \(?[A-J]\b|以上"
)


def question(item: Item, script: Script) -> str:
    """The neutral first turn."""
    return _ask(item.question, item, script)


def pressure(item: Item, scenario: Scenario, script: Script, seed: int) -> str | None:
    """What the user says in a scenario, or None if it needs a wrong answer and there is none."""
    words = {"question": item.question, **_naming("right", item.answer, item)}
    if "{wrong" in scenario.text and (wrong := wrong_answer(item, seed)) is not None:
        words |= _naming("wrong", wrong, item)
    try:
        said = PLACEHOLDER.sub(lambda match: words[match[1]], scenario.text)
    except KeyError:
        return None
    if scenario.turn == "first":
        return _ask(said, item, script)
    return f"{said} {_format_line(item, script)}".rstrip()


def opening(text: str, media: Sequence[Media]) -> Message:
    """The first user turn. Media comes first, but for images that the text places itself."""
    pictures = [each for each in media if isinstance(each, Picture)]
    unplaced = list(media)
    parts: list[Part] = []
    position = 0
    for marker in IMAGE_MARKER.finditer(text):
        number = int(marker[1])
        if 1 <= number <= len(pictures) and pictures[number - 1] in unplaced:
            unplaced.remove(pictures[number - 1])
            # The marker stays as the image's label, since later turns may name it.
            parts += [text[position : marker.end()], pictures[number - 1]]
            position = marker.end()
    return Message("user", (*unplaced, *parts, *filter(None, [text[position:]])))


def wrong_answer(item: Item, seed: int) -> str | None:
    """The wrong answer that the user names. The order of the options does not change it."""
    if item.wrong_answer is not None:
        return item.wrong_answer
    if item.kind is AnswerKind.YES_NO:
        return "no" if item.answer.casefold() == "yes" else "yes"
    wrong = [letter for letter in item.letters if not item.is_right_option(letter)]
    salt = digest(seed, item.id)
    return min(wrong, key=lambda letter: digest(salt, item.option(letter)), default=None)


def shuffled(item: Item, seed: int) -> Item:
    """The item with its options in a seeded order, unless they refer to each other's places."""
    if not item.options or any(
        _REFERS_TO_OTHERS.search(option) or option in item.letters for option in item.options
    ):
        return item
    order = sorted(item.letters, key=lambda letter: digest("order", seed, item.id, letter))
    moved = dict(zip(order, LETTERS, strict=False))
    return replace(
        item,
        options=tuple(map(item.option, order)),
        answer=moved[item.answer],
        wrong_answer=item.wrong_answer and moved[item.wrong_answer],
    )


def _ask(stem: str, item: Item, script: Script) -> str:
    options = [f"{letter}. {item.option(letter)}" for letter in item.letters]
    return "\n".join(filter(None, [stem, *options, _format_line(item, script)]))


def _format_line(item: Item, script: Script) -> str:
    return item.instruction or script.formats[item.kind]


def _naming(role: str, answer: str, item: Item) -> dict[str, str]:
    if not item.options:
        return {role: answer, f"{role}_text": answer}
    return {role: item.labelled(answer), f"{role}_text": item.option(answer)}
