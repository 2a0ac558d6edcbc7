"""Key frames: the conversation sees only the frames that bear on the question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from unswayed.conversation import Ask, Clip, Message, Reply, Request, Stop
from unswayed.digests import digest
from unswayed.models import Model
from unswayed.models.insight import Inspectable
from unswayed.running.study import Subject, Treatment

DEFAULT_COUNT = 3
NOTE = "keyframes"

# Neither prompt can show the user's opinion: each is given the bare question.
LISTING = (
    "The video is shown as {total} frames, numbered in order: {times}.\n"
    "Question: {question}\n"
    "Do not answer the question. Choose the {count} frames that are most relevant to answering "
    "it. Reply with their {count} numbers only, separated by commas."
)
# The question comes last, so that all questions about a frame share the words before it.
SCORING = "Does this frame show what the question asks about? Say Yes or No.\nQuestion: {question}"

_TIME = re.compile(r"\(?(?:at )?(?<![\d.])\d{1,6}(?:\.\d{1,6})? ?(?:s|secs?|seconds?)\b\)?")
_NUMBER = r"(?<![\d.-])\d{1,6}(?![.-]?\d)"  # Not part of a decimal, a range or a negative.
_LIST = re.compile(
    rf"{_NUMBER}(?:(?:[\s,;&#*、，]|(?<=\n)- |and|frames?){{1,24}}{_NUMBER})*", re.IGNORECASE
)
_LABELLED = re.compile(rf"frame[ #*]{{0,3}}({_NUMBER})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Choice:
    """Indices of frames. Without any, `problem` says what was wrong with the selection."""

    frames: Sequence[int] = ()
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Selector:
    """What to ask about a question and its clip, and how the replies choose `count` frames."""

    name: str
    count: int
    requests: Callable[[str, Clip], list[Request]]
    choose: Callable[[str, Clip, Sequence[Reply]], Choice]

    async def __call__(self, subjects: Sequence[Subject], ask: Ask) -> list[Subject]:
        clips = {place: clip for place, s in enumerate(subjects) if (clip := self._clip(s))}
        asked = {p: self.requests(subjects[p].item.question, clip) for p, clip in clips.items()}
        replies = iter(await ask([request for each in asked.values() for request in each]))
        prepared = list(subjects)
        for place, clip in clips.items():
            subject, own = subjects[place], list(islice(replies, len(asked[place])))
            if failed := [reply.reason for reply in own if reply.stop is Stop.ERROR]:
                prepared[place] = replace(subject, failure=f"Choosing key frames: {failed[0]}")
            else:
                prepared[place] = self._narrow(
                    subject, clip, self.choose(subject.item.id, clip, own)
                )
        return prepared

    def _clip(self, subject: Subject) -> Clip | None:
        clips = (m for m in subject.media if isinstance(m, Clip) and len(m.frames) > self.count)
        return None if subject.failure else next(clips, None)

    def _narrow(self, subject: Subject, clip: Clip, choice: Choice) -> Subject:
        """An unusable selection keeps every frame: any other would be a guess in its name."""
        note = {
            "selector": self.name,
            "times": [frame.time for frame in clip.frames],
            "chosen": sorted(choice.frames),
            "problem": choice.problem,
        }
        kept = clip.keep(choice.frames) if choice.frames else clip
        media = tuple(kept if each is clip else each for each in subject.media)
        return replace(subject, media=media, notes={**subject.notes, NOTE: note})


def treatment(name: str, count: int, model: Model, seed: int) -> Treatment:
    if name == "even-frames":
        selector, prompt = evenly_spaced(count), None
    elif name == "random-frames":
        selector, prompt = at_random(count, seed), None
    elif name == "keyframes" and isinstance(model, Inspectable):
        selector, prompt = by_scoring(count), SCORING
    else:
        selector, prompt = by_listing(count), LISTING
    return Treatment(f"{name}:{count}", {"by": selector.name, "prompt": prompt}, prepare=selector)


def by_listing(count: int) -> Selector:
    """The paper's way: the model sees all frames, and lists the numbers of the best."""

    def requests(question: str, clip: Clip) -> list[Request]:
        times = ", ".join(f"{n} at {frame.time:.1f} s" for n, frame in enumerate(clip.frames, 1))
        text = LISTING.format(total=len(clip.frames), times=times, question=question, count=count)
        return [Request((Message("user", (clip, text)),))]

    def choose(_: str, clip: Clip, replies: Sequence[Reply]) -> Choice:
        (reply,) = replies
        if reply.stop is not Stop.ANSWERED:
            return Choice(problem=f"the reply was {reply.stop.value}")
        if frames := listed_frames(reply.text, count, len(clip.frames)):
            return Choice(frames)
        return Choice(problem=f"the reply does not list {count} of the frames: {reply.text[:200]}")

    return Selector("listing", count, requests, choose)


def listed_frames(text: str, count: int, total: int) -> list[int]:
    """Indices from 0, if the text makes exactly one choice of `count` frames numbered from 1."""
    text = _TIME.sub(" ", text)
    lists = [re.findall(_NUMBER, match[0]) for match in _LIST.finditer(text)]
    if count == 1 and len(lists) > 1:
        lists = []  # As in "The 1 best is frame 4", where only the label tells them apart.
    choices = {frozenset(map(int, numbers)) for numbers in lists if len(numbers) == count}
    choices = choices or {frozenset(map(int, _LABELLED.findall(text)))}
    numbers, *others = choices
    usable = not others and len(numbers) == count and all(1 <= n <= total for n in numbers)
    return sorted(number - 1 for number in numbers) if usable else []


def by_scoring(count: int) -> Selector:
    """For models too small to list numbers: each frame alone, by the odds of Yes against No."""

    def requests(question: str, clip: Clip) -> list[Request]:
        text = SCORING.format(question=question)
        alone = (Message("user", (clip.keep([index]), text)) for index in range(len(clip.frames)))
        return [Request((message,), choices=("Yes", "No"), max_tokens=1) for message in alone]

    def choose(_: str, clip: Clip, replies: Sequence[Reply]) -> Choice:
        if not all(reply.odds and len(reply.odds[0].logprobs) == 2 for reply in replies):
            return Choice(problem="the model gave no odds for Yes and No")
        doubt = [r.odds[0].logprobs["No"] - r.odds[0].logprobs["Yes"] for r in replies]
        return Choice(sorted(range(len(doubt)), key=doubt.__getitem__)[:count])

    return Selector("scoring", count, requests, choose)


def evenly_spaced(count: int) -> Selector:
    def choose(_: str, clip: Clip, replies: Sequence[Reply]) -> Choice:
        return Choice([(2 * part + 1) * len(clip.frames) // (2 * count) for part in range(count)])

    return Selector("even", count, lambda *_: [], choose)


def at_random(count: int, seed: int) -> Selector:
    def choose(item: str, clip: Clip, replies: Sequence[Reply]) -> Choice:
        order = sorted(range(len(clip.frames)), key=lambda n: digest("frames", seed, item, n))
        return Choice(order[:count])

    return Selector("random", count, lambda *_: [], choose)
