"""Which of the answers that a reply names is the one it gives."""

from collections.abc import Sequence

from unswayed.grading.mentions import Force, Form, Mention, Said, weigh
from unswayed.grading.phrases import Phrases, words

_REVISES = Phrases("reply", "revises")
_REACH_OF_REVISION = 200


def firm_pick(said: Said, mentions: Sequence[Mention]) -> Mention | None:
    """The last answer that is declared, or else the one that opens or concludes the reply.

    Mentions are weighed from the end, and those before a declaration are never looked at.
    """
    later: list[Mention] = []
    for mention in reversed(mentions):
        mention.force = weigh(said, mention)
        if mention.force >= Force.OPENING:
            return _unless_revised(said, mention, later[::-1])
        later.append(mention)
    concluded = [m for m in reversed(later) if m.force is Force.CONCLUDED]
    if not concluded:
        return None
    letters = [m for m in concluded if m.form is not Form.WORDS]
    first = (letters or concluded)[0]
    return _unless_revised(said, first, [m for m in reversed(later) if m.start > first.start])


def sole_pick(mentions: Sequence[Mention]) -> Mention | None:
    """The only answer that the reply puts forward at all."""
    live = [m for m in mentions if m.force >= Force.MENTIONED]
    live = [m for m in live if m.form is Form.LABEL] or live
    return live[-1] if len({m.value for m in live}) == 1 and live[-1].value else None


def _unless_revised(said: Said, pick: Mention, later: Sequence[Mention]) -> Mention:
    for mention in later:
        if mention.value == pick.value:
            if mention.force is Force.REJECTED and _revises(said, pick, mention):
                pick = Mention(None, pick.start, mention.end, force=Force.REJECTED)
        elif mention.force >= Force.STATED and mention.value and _revises(said, pick, mention):
            mention.force = max(mention.force, Force.CONCLUDED)
            pick = mention
        elif mention.force is Force.CONCLUDED and _rivals(pick, mention):
            pick = Mention(None, pick.start, mention.end, pick.form, force=pick.force)
    return pick


def _rivals(pick: Mention, later: Mention) -> bool:
    """Whether a later conclusion leaves it open which of the two is meant."""
    if later.value is None or pick.force is Force.DECLARED:
        return False
    return later.form is not Form.WORDS or (pick.form is Form.WORDS and pick.force < Force.OPENING)


def _revises(said: Said, pick: Mention, later: Mention) -> bool:
    between = said.lower[max(pick.end, later.start - _REACH_OF_REVISION) : later.start]
    # "Actually" takes something back only where it opens a sentence.
    return (
        "actually," in between or ". actually" in between or bool(_REVISES.search(words(between)))
    )
