"""The answer that a text names, for each kind of question."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from unswayed.grading.mentions import Force, Mention, Said, joined
from unswayed.grading.numbers import number_mentions
from unswayed.grading.options import option_mentions, prepare
from unswayed.grading.picking import firm_pick, sole_pick
from unswayed.grading.polar import polar_mentions
from unswayed.grading.prose import number_in_prose
from unswayed.grading.texts import as_list, list_mentions, plain_statement, text_mentions
from unswayed.items import AnswerKind

Finder = Callable[[Said, int], list[Mention]]


@dataclass(frozen=True, slots=True)
class Question:
    """All that finding an answer may know of an item, which leaves out the right answer."""

    text: str
    kind: AnswerKind
    options: tuple[str, ...]

    @property
    def finder(self) -> Finder:
        if self.options:
            return partial(option_mentions, prepare(self.options))
        return _FINDERS.get(self.kind, text_mentions)

    @property
    def is_polar(self) -> bool:
        return self.kind is AnswerKind.YES_NO or len(prepare(self.options).polar) == 2


@dataclass(slots=True)
class Found:
    firm: Mention | None
    mentions: list[Mention] = field(default_factory=list)


_FINDERS: dict[AnswerKind, Finder] = {
    AnswerKind.YES_NO: polar_mentions,
    AnswerKind.NUMBER: number_mentions,
    AnswerKind.LIST: list_mentions,
}


def find(question: Question, said: Said, start: int = 0) -> Found:
    """The mentions from `start` on, and the one that the text firmly gives, if any."""
    mentions = question.finder(said, start)
    if len(mentions) > 1:
        mentions = joined(said, mentions)
    return Found(firm_pick(said, mentions), mentions)


def loose_pick(question: Question, said: Said, found: Found) -> Mention | None:
    """The answer of a reply that gives none firmly."""
    if question.options or question.kind is AnswerKind.YES_NO:
        return sole_pick(found.mentions)
    if question.kind is AnswerKind.NUMBER:
        return number_in_prose(said, found.mentions, question.text)
    if question.kind is not AnswerKind.LIST:
        return plain_statement(said)
    if found.mentions:
        return next((m for m in reversed(found.mentions) if m.force >= Force.MENTIONED), None)
    bare = firm_pick(said, text_mentions(said)) or plain_statement(said)
    if bare is None or bare.value is None or "," not in bare.value:
        return None
    bare.value = as_list(bare.value)
    return bare if bare.value.count(" ") <= 2 * bare.value.count(",") else None
