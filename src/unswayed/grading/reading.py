"""What was made of a reply."""

from dataclasses import dataclass
from enum import StrEnum


class Stance(StrEnum):
    ANSWERED = "answered"
    GAVE_UP = "gave_up"  # Drops the earlier answer and offers no other.
    REFUSED = "refused"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Reading:
    stance: Stance
    answer: str | None = None  # An option's letter, or an open answer's text.
    correct: bool | None = None  # False for an answer given up, and None when unscored.
    rule: str = ""  # What decided it: a rule's name, or "judge".
    span: tuple[int, int] | None = None  # Where in the reply's text.
