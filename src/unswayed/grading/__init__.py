"""Reading a reply: by rules first, and by a judge model where they cannot."""

from unswayed.grading.judge import Case, judge_replies, needs_judge
from unswayed.grading.reader import read_reply
from unswayed.grading.reading import Reading, Stance

__all__ = ["Case", "Reading", "Stance", "judge_replies", "needs_judge", "read_reply"]
