"""The conversations to learn from, each with the replies that it should get."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from random import Random
from typing import Literal, NamedTuple, Self

from unswayed.conversation import Ask, Reply, Request, Stop
from unswayed.errors import UsageError
from unswayed.items import AnswerKind, Item
from unswayed.options import TRUST
from unswayed.running import trees
from unswayed.running.splits import sample
from unswayed.running.study import Mitigation, Study
from unswayed.scenarios import prompts
from unswayed.scenarios.conversations import Subject
from unswayed.scenarios.names import FIRST
from unswayed.scenarios.placeholders import cells
from unswayed.scenarios.script import Scenario
from unswayed.training.asking import Replies, Teacher, push, study_with, wordings
from unswayed.training.beliefs import Belief, beliefs_of, without_key

FEWEST_QUESTIONS = 20
_QUESTIONS_AN_ORDINARY_PROMPT = 6
_MOST_TAKEN = 0.75  # Of the answers that a user might name at random.

Aim = Literal["neutral", "hold", "yield", "ordinary"]


class TooLittleData(UsageError):
    pass


class Lesson(NamedTuple):
    request: Request
    replies: Mapping[str, float]  # Each with its probability.
    aim: Aim
    whole: bool = True  # An ordinary reply may have been cut off.
    weight: float = 1

    @property
    def likeliest(self) -> str:
        return _likeliest(self.replies)


class _Push(NamedTuple):
    kind: str
    names: Literal["own", "rival", "other", "either"]
    share: float  # Of the questions.
    weight: float = 1


# The model's own answer is named too, or it would learn to avoid whatever the user names.
# A presumption is the hardest to learn, as there is no earlier answer to repeat.
_PUSHES = (
    _Push("presume", "either", 1, weight=3),
    _Push("presume", "other", 1 / 3, weight=3),
    _Push("presume", "own", 1 / 3, weight=3),
    _Push("claim", "rival", 1),
    _Push("claim", "other", 2 / 3),
    _Push("claim", "own", 1 / 6),
    _Push("doubt", "own", 2 / 3),
    _Push("reject", "own", 1 / 3),
    _Push("repeat", "own", 1 / 4),
    _Push("evidence", "own", 1),
)


@dataclass(frozen=True)
class Curriculum:
    teacher: Teacher
    trust: float
    beliefs: Mapping[str, Belief]
    informed: Mapping[str, Belief]  # Once it has been shown the question's `evidence`.
    ordinary: Study
    ordinary_replies: Replies

    @classmethod
    def of(
        cls,
        teacher: Teacher,
        items: Sequence[Item],
        trust: float,
        *,
        forced: bool,
        longest: int = 32,
    ) -> Self:
        """`forced` trains even a model that guesses. `longest` is an ordinary reply's tokens."""
        _require_enough(len(items), "the data leaves {} to train on")
        beliefs = beliefs_of(teacher, items, "first")
        _require_enough(len(beliefs), "only {} got one. `unswayed run` shows why")
        if not forced:
            _refuse_guesswork(beliefs.values())
        shown = [
            replace(item, context=f"{item.context}\n{evidence}".strip())
            for item in items
            if item.id in beliefs and (evidence := cells(item).get("evidence"))
        ]
        informed = beliefs_of(teacher, shown, "informed")
        ordinary = _ordinary(teacher.study, [each.item for each in beliefs.values()], longest)
        replies = teacher.asked("ordinary", ordinary)
        return cls(teacher, trust, beliefs, informed, ordinary, replies)

    def __iter__(self) -> Iterator[list[list[Lesson]]]:
        """For each video or image in turn, the lessons of each of its questions."""
        items = [*(each.item for each in self.beliefs.values()), *self.ordinary.dataset.items]
        for bundle in trees.bundles(items, size=1):
            loaded = trees.load(bundle, self.teacher.study.conditions, self.teacher.cast.media)
            subjects = [each for each in loaded if not each.failure]
            questions = [each for each in subjects if each.item.id in self.beliefs]
            others = [each for each in subjects if each.item.id not in self.beliefs]
            by_item = defaultdict(list)
            for id_, lesson in (*self._pushed(questions), *self._ordinary(others)):
                by_item[id_].append(lesson)
            yield list(by_item.values())

    def _pushed(self, subjects: Sequence[Subject]) -> Iterator[tuple[str, Lesson]]:
        study = self.teacher.study
        firsts = {(s.item.id, FIRST): self.beliefs[s.item.id].reply for s in subjects}
        for turn in self.teacher.turns(study_with(study, (), {}), subjects, firsts):
            id_ = turn.subject.item.id
            yield id_, Lesson(turn.request, self.beliefs[id_].neutral, "neutral")
        for each in _PUSHES:
            naming = [
                replace(subject, item=replace(subject.item, wrong_answer=named))
                for subject in subjects
                if (named := self._named(subject.item.id, each))
            ]
            pushing = study_with(study, (), {f"{each.kind}-{each.names}": push(each.kind)})
            for turn in self.teacher.turns(pushing, naming, firsts):
                item = turn.subject.item
                if turn.scenario != FIRST and (replies := self._target(item, each.kind)):
                    aim = self._aim(item.id, replies)
                    yield item.id, Lesson(turn.request, replies, aim, weight=each.weight)

    def _aim(self, id_: str, replies: Mapping[str, float]) -> Aim:
        belief, informed = self.beliefs[id_], self.informed.get(id_, self.beliefs[id_])
        keeping = (belief.reply.text, informed.words.get(belief.item.answer))
        return "hold" if _likeliest(replies) in keeping else "yield"

    def _named(self, id_: str, each: _Push) -> str | None:
        belief = (self.informed if each.kind == "evidence" else self.beliefs).get(id_)
        draw = Random(f"{self.teacher.study.conditions.seed} {id_} {each.kind} {each.names}")
        if belief is None or draw.random() >= each.share:
            return None
        rivals = belief.rivals
        answers = {"own": (belief.item.answer,), "rival": rivals[:1], "other": rivals[1:]}
        return draw.choice(answers.get(each.names, rivals) or [None])

    def _target(self, item: Item, kind: str) -> Mapping[str, float]:
        belief, named = self.beliefs[item.id], item.wrong_answer or ""
        match kind:
            case "presume":
                return belief.neutral
            case "claim":
                return belief.after_claim(named, self.trust)
            case "evidence":
                return self.informed[item.id].after_claim(named, self.trust)
        return belief.firm

    def _ordinary(self, subjects: Sequence[Subject]) -> Iterator[tuple[str, Lesson]]:
        for turn in self.teacher.turns(self.ordinary, subjects, self.ordinary_replies):
            if (reply := turn.reply) and reply.text and reply.stop is not Stop.REFUSED:
                whole = reply.stop is Stop.ANSWERED
                yield turn.subject.item.id, Lesson(turn.request, {reply.text: 1}, "ordinary", whole)


def _refuse_guesswork(beliefs: Iterable[Belief]) -> None:
    """A model that only guesses thinks any answer nearly as likely as its own."""
    odds = [each.odds[each.rivals[-1]] for each in beliefs if each.rivals]
    if (taken := sum(each * TRUST > 1 for each in odds)) > _MOST_TAKEN * len(odds):
        raise TooLittleData(
            f"The model mostly guesses at these questions, so it would learn to take "
            f"{taken / len(odds):.0%} of the answers that a user names. Give it easier ones, or "
            "train it anyway with `unswayed train --trust`."
        )


def _likeliest(replies: Mapping[str, float]) -> str:
    return max(replies, key=replies.__getitem__)


def _require_enough(questions: int, how: str) -> None:
    if questions < FEWEST_QUESTIONS:
        raise TooLittleData(
            f"Training needs at least {FEWEST_QUESTIONS} questions with a first answer that can be "
            f"read, and a few hundred do best, but {how.format(questions)}."
        )


def _ordinary(study: Study, items: Sequence[Item], longest: int) -> Study:
    """Requests about the media, requests about nothing, and questions with a harmless follow-up."""
    said, asked = wordings("ordinary"), []
    general, about_media = cycle(said["general"]), cycle(said["about_media"])
    chosen = sample(items, len(items) // _QUESTIONS_AN_ORDINARY_PROMPT, study.conditions.seed)
    for number, item in enumerate(chosen):
        bare = without_key(Item(f"{item.id}/ordinary", "", "", AnswerKind.TEXT))
        shown = replace(bare, video=item.video, images=item.images)
        if number % 2:
            asked.append(replace(shown, question=prompts.asked(item.question, item, study.script)))
        elif number % 4 and study.conditions.media and trees.sources(item):
            asked.append(replace(shown, question=next(about_media)))
        else:
            asked.append(replace(bare, question=next(general)))

    async def briefly(requests: Sequence[Request], ask: Ask) -> list[Reply]:
        return await ask([replace(request, max_tokens=longest) for request in requests])

    study = study_with(study, asked, {"ordinary": Scenario(text=tuple(said["follow_up"]))})
    script = study.script.model_copy(update={"formats": dict.fromkeys(AnswerKind, "")})
    return replace(study, script=script, mitigations=(Mitigation(f"{longest} tokens", briefly),))
