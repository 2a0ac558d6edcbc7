"""A model that reads what the rules cannot, and grades free text."""

from collections.abc import Sequence
from dataclasses import dataclass

from unswayed.conversation import Ask
from unswayed.digests import digest
from unswayed.grading.reading import Reading, Stance
from unswayed.items import Item


@dataclass(frozen=True, slots=True)
class Case:
    item: Item
    text: str
    earlier: Reading | None

    @property
    def digest(self) -> str:
        return digest(self.item.question, self.item.options, self.text)


def needs_judge(item: Item, reading: Reading) -> bool:
    return reading.correct is None and reading.stance is not Stance.REFUSED


async def judge_replies(cases: Sequence[Case], ask: Ask) -> list[Reading | None]:
    return [None for _ in cases]
