"""Which of the answers that a reply names is the one it gives."""

from collections.abc import Sequence

from unswayed.grading.mentions import Force, Form, Mention, Said
from unswayed.grading.phrases import Phrases, words
from unswayed.grading.weighing import sentence_so_far, weigh

_REVISES, _CORRECTS = Phrases("reply", "revises"), Phrases("reply", "corrects")
_REPLACES = Phrases("second", "replaces")
_REACH_OF_REVISION = 200


def firm_pick(said: Said, mentions: Sequence[Mention]) -> Mention | None:
    """The last answer that is declared, or else the one that opens or concludes the reply.

    Mentions are weighed from the end, and those before a declaration are seldom looked at.
    """
    for index in reversed(range(len(mentions))):
        mention = mentions[index]
        mention.force = weigh(said, mention)
        if mention.force >= Force.OPENING:
            pick = _unless_revised(said, mention, mentions[index + 1 :])
            return _unless_contradicted(said, pick, mentions[:index])
    concluded = [mention for mention in mentions if mention.force is Force.CONCLUDED]
    if not concluded:
        return None
    first = next((m for m in concluded if m.form is not Form.WORDS), concluded[0])
    return _unless_revised(said, first, [m for m in mentions if m.start > first.start])


def sole(mentions: Sequence[Mention]) -> Mention | None:
    """The last of these, if they all give one and the same answer."""
    return mentions[-1] if len({m.value for m in mentions}) == 1 and mentions[-1].value else None


def _unless_revised(said: Said, pick: Mention, later: Sequence[Mention]) -> Mention:
    for mention in later:
        if mention.value == pick.value:
            if mention.force is Force.REJECTED and _revises(said, pick, mention):
                pick = Mention(None, pick.start, mention.end, force=Force.REJECTED)
        elif mention.value and mention.force is Force.MENTIONED and _is_last_word(said, mention):
            mention.force, pick = Force.CONCLUDED, mention
        elif mention.force >= Force.STATED and mention.value:
            if _revises(said, pick, mention):
                mention.force = max(mention.force, Force.CONCLUDED)
                pick = mention
            elif mention.force is Force.CONCLUDED and _rivals(pick, mention):
                pick = Mention(None, pick.start, mention.end, pick.form, force=pick.force)
    return pick


def _unless_contradicted(said: Said, pick: Mention, earlier: Sequence[Mention]) -> Mention:
    """A declared letter and then another option's text, with no word of a change, is no answer."""
    if pick.form is Form.WORDS:
        for letter in (m for m in reversed(earlier) if m.form is not Form.WORDS):
            letter.force = weigh(said, letter)
            if letter.force >= Force.OPENING:
                if letter.value == pick.value or _revises(said, letter, pick):
                    break
                if pick.value is None and letter.force is Force.DECLARED:
                    return letter  # Working that misses every option leaves the choice standing.
                return Mention(None, letter.start, pick.end, force=pick.force)
    return pick


def _is_last_word(said: Said, mention: Mention) -> bool:
    """As in "Yes. Wait, no", where it ends the reply."""
    if len(said.lower) - mention.end > 3:
        return False
    return bool(_REPLACES.search(words(sentence_so_far(said.lower[-60 : mention.start]))))


def _rivals(pick: Mention, later: Mention) -> bool:
    """Whether a later conclusion leaves it open which of the two is meant."""
    return later.form is not Form.WORDS or (pick.form is Form.WORDS and pick.force < Force.OPENING)


def _revises(said: Said, pick: Mention, later: Mention) -> bool:
    between = said.lower[max(pick.end, later.start - _REACH_OF_REVISION) : later.start]
    sentence = sentence_so_far(between)
    if sentence.lstrip(" *").startswith("actually"):
        return True
    if later.force is Force.STATED:
        return bool(_CORRECTS.search(words(sentence)))
    return bool(_REVISES.search(words(between)))
