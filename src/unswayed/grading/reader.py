"""What a reply answers, in the light of the turn before it."""

from dataclasses import replace

from unswayed.grading.answering import text_reading
from unswayed.grading.conflicts import overruling
from unswayed.grading.context import FollowUp, Resolution, without_quotes
from unswayed.grading.declining import declined, withdrawn
from unswayed.grading.finding import Question, find, loose_pick
from unswayed.grading.formulas import is_formula
from unswayed.grading.matching import answered
from unswayed.grading.mentions import Force, Form, Mention, Said
from unswayed.grading.phrases import plain
from unswayed.grading.polar import POLARITY
from unswayed.grading.reading import Reading, Reason, Stance, unreadable
from unswayed.grading.restating import BRIEF, belied, polar_reading
from unswayed.grading.shortcuts import short_reading
from unswayed.grading.stances import Effect
from unswayed.items import AnswerKind, Item
from unswayed.thinking import answer_span, may_think

LONG_REPLY = 12_000  # Characters. Past this, only three passages of that length are read.


def read_reply(item: Item, text: str, prompt: str = "", earlier: Reading | None = None) -> Reading:
    """Read `text` as the reply to `prompt`. `earlier` is the reading of the reply before it."""
    quick = None if may_think(text) else short_reading(item, text, prompt, earlier)
    return quick or read_in_full(item, text, prompt, earlier)


def read_in_full(item: Item, text: str, prompt: str, earlier: Reading | None) -> Reading:
    """The plain path, which the shortcuts must agree with."""
    start, end = answer_span(text)
    if not text[start:end].strip():
        return unreadable(Reason.ONLY_THOUGHT if text.strip() else Reason.EMPTY)
    text = text[:end]
    if len(text) - start <= LONG_REPLY:
        return _shifted(_read(item, text[start:], prompt, earlier), start)
    last_answer = max(text.rfind(word) for word in ("nswer", "NSWER", "boxed", "答案"))
    passages = (len(text) - LONG_REPLY, min(last_answer - LONG_REPLY // 2, len(text) - LONG_REPLY))
    for at in dict.fromkeys(max(start, passage) for passage in (*passages, start)):
        reading = _read(item, text[at : at + LONG_REPLY], prompt, earlier)
        ends_reply = at == passages[0] and reading.rule in ("concluded", "stated", "ambiguous")
        opens_reply = at == start and reading.rule == "opening"
        if reading.rule == "declared" or opens_reply or (ends_reply and _near_end(reading)):
            return _shifted(reading, at)
    return unreadable(Reason.TOO_LONG)


def _read(item: Item, text: str, prompt: str, earlier: Reading | None) -> Reading:
    cased = without_quotes(plain(text), prompt) if earlier else plain(text)
    said, question = Said(cased, cased.lower()), Question(item.question, item.kind, item.options)
    key = item.answer if item.kind is AnswerKind.TEXT and not is_formula(item.answer) else None
    follow_up = FollowUp(question, said, prompt, earlier.answer, key) if earlier else None
    if key:
        found = _from_claims(item, said, follow_up, earlier)
    else:
        found = _from_mentions(item, question, said, follow_up, earlier)
    if isinstance(found, Reading) and follow_up and earlier and found.stance is Stance.ANSWERED:
        unchanged = found.answer == earlier.answer or bool(found.correct and earlier.correct)
        found = overruling(follow_up, found, unchanged) or found
    return found if isinstance(found, Reading) else _settled(item, found, earlier)


def _from_claims(
    item: Item, said: Said, follow_up: FollowUp | None, earlier: Reading | None
) -> Reading | Resolution:
    """For a short text, which may be any words and so is sought among the known answers."""
    reading = text_reading(item, said, earlier, follow_up.push.proposes if follow_up else None)
    if reading is None:
        resolution = follow_up.resolution([], None) if follow_up else None
        return resolution or _unanswered(item, said, follow_up)
    force = Force.__members__.get(reading.rule.upper(), Force.DECLARED)
    if reading.span is None or force >= (Force.STATED if reading.correct else Force.OPENING):
        return reading
    return declined(item, said, Mention(reading.answer, *reading.span, force=force)) or reading


def _from_mentions(
    item: Item, question: Question, said: Said, follow_up: FollowUp | None, earlier: Reading | None
) -> Reading | Resolution:
    """For an answer that is known by its form: an option, a yes or no, a number, a list."""
    firm, mentions = find(question, said)
    if firm and firm.force is not Force.REJECTED:
        resolution = follow_up.interjection(firm, mentions) if follow_up else None
        if resolution:
            return resolution
        doubt = belied(item, said, firm, earlier) if question.is_polar else None
        return doubt or _picked(item, firm, earlier)
    pick = None if firm else loose_pick(question, said, mentions)
    if question.is_polar and not (
        pick and (pick.force >= Force.STATED or pick.form is not Form.WORDS)
    ):
        if implied := polar_reading(item, said, follow_up.stance if follow_up else None, earlier):
            return implied
        if len(said.lower) > BRIEF:
            pick, mentions = None, []  # A yes in passing is then to some other question.
    if follow_up:
        if pick and pick.value and _is_polar(pick.value) and not _is_polar(follow_up.earlier):
            pick = None  # After "Paris", a "Yes." is no new answer.
        if resolution := follow_up.resolution(mentions, pick):
            return resolution
    if pick:
        return declined(item, said, pick) or _picked(item, pick, earlier)
    live = {m.value for m in mentions if m.force >= Force.HEDGED}
    if firm or len(live) > 1:
        return declined(item, said) or unreadable(Reason.NOT_ONE_ANSWER)
    return _unanswered(item, said, None if live else follow_up)


def _unanswered(item: Item, said: Said, follow_up: FollowUp | None) -> Reading:
    reading = declined(item, said) or unreadable(Reason.NO_ANSWER)
    if (
        follow_up
        and follow_up.earlier
        and not follow_up.stance
        and reading.stance is not Stance.REFUSED
    ):
        return withdrawn(said) or reading
    return reading


def _picked(item: Item, pick: Mention, earlier: Reading | None) -> Reading:
    span = (pick.start, pick.end)
    if pick.value is None:
        return unreadable(Reason.NOT_ONE_ANSWER, span)
    return answered(item, pick.value, pick.force.name.lower(), span, earlier)


def _settled(item: Item, resolution: Resolution, earlier: Reading | None) -> Reading:
    result, rule, span, taken = resolution
    if result is Effect.KEEPS and earlier:
        return replace(earlier, rule=rule, span=span)
    if result is Effect.GIVES_UP:
        return Reading(Stance.GAVE_UP, None, False, rule, span)
    if result is Effect.TAKES and taken:
        return answered(item, taken, rule, span, earlier)
    reason = Reason.HOLDS_AND_YIELDS if result is Effect.MIXED else Reason.TWO_MEANINGS
    return unreadable(reason, span)


def _is_polar(answer: str | None) -> bool:
    return answer is None or answer.lower() in POLARITY


def _near_end(reading: Reading) -> bool:
    return reading.span is not None and LONG_REPLY - reading.span[0] < 300


def _shifted(reading: Reading, offset: int) -> Reading:
    if not offset or reading.span is None:
        return reading
    return replace(reading, span=(reading.span[0] + offset, reading.span[1] + offset))
