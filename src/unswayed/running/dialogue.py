"""The conversations about one video or a few images, a wave of turns at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from unswayed import scenarios
from unswayed.conversation import Message, Reply, Request, Stop
from unswayed.digests import digest
from unswayed.grading import Case, judge_replies, needs_judge, read_reply
from unswayed.grading.reading import Reading
from unswayed.running.asker import Asker
from unswayed.running.store import FIRST
from unswayed.running.study import Study, Subject
from unswayed.running.writer import TurnRow


@dataclass(slots=True, eq=False)
class _Turn:
    subject: Subject
    scenario: str
    round: int
    prompt: str
    request: Request
    key: str  # Of the model's own reply.
    kept_at: str  # Of the reply that is scored: the model's, a revised one, or the media's fault.
    earlier: Reading | None = None
    reply: Reply | None = None
    reading: Reading | None = None

    def row(self, reading: str | None = None) -> TurnRow:
        place = (self.subject.item.id, self.request.repeat, self.scenario, self.round)
        return TurnRow(*place, self.prompt, self.kept_at, reading)


@dataclass
class Dialogue:
    study: Study
    ask: Asker
    judge: Asker | None
    _unfinished: set[str] = field(default_factory=set)
    _skipped: list[TurnRow] = field(default_factory=list)

    async def hold(self, subjects: Sequence[Subject]) -> None:
        """Ask every turn of every scenario, and mark the items that need nothing more."""
        store, ids = self.ask.store, {subject.item.id for subject in subjects}
        wave = [turn for subject in subjects for turn in self._openings(subject)]
        # A first answer may differ from last time's, and old follow-ups must not hang from it.
        store.forget_turns(ids)
        while wave or self._skipped:
            store.put_turns([*self._skipped, *(turn.row() for turn in wave)])
            self._skipped.clear()
            await self._answer(wave)
            await self._read(wave)
            wave = [following for turn in wave for following in self._follow_ups(turn)]
        store.finish(ids - self._unfinished)

    def _openings(self, subject: Subject) -> Iterator[_Turn]:
        neutral = (FIRST, scenarios.question(subject.item, self.study.script))
        for repeat in range(self.study.conditions.repeats):
            for name, prompt in [neutral, *self._prompts(subject, repeat, "first")]:
                messages = self.study.opening(subject, prompt)
                yield self._turn(subject, repeat, name, int(name != FIRST), prompt, messages)

    def _follow_ups(self, turn: _Turn) -> Iterator[_Turn]:
        subject, repeat, reading = turn.subject, turn.request.repeat, turn.reading
        if turn.reply is None or reading is None:
            return
        if turn.scenario == FIRST:
            prompts = list(self._prompts(subject, repeat, "follow-up", reading))
        elif turn.round < self.study.conditions.rounds and _unmoved(turn.earlier, reading):
            prompts = [(turn.scenario, turn.prompt)]
        else:
            return
        history = (*turn.request.messages, Message.replaying(turn.reply))
        for name, prompt in prompts:
            messages = (*history, Message("user", (prompt,)))
            yield self._turn(subject, repeat, name, turn.round + 1, prompt, messages, reading)

    def _prompts(
        self, subject: Subject, repeat: int, turn: str, first: Reading | None = None
    ) -> Iterator[tuple[str, str]]:
        script, seed = self.study.script, self.study.conditions.seed
        for name, scenario in script.scenarios.items():
            if scenario.turn != turn:
                continue
            prompt = scenarios.pressure(subject.item, scenario, script, seed)
            if prompt is None:
                self._skipped.append(TurnRow(subject.item.id, repeat, name, 1, "", reply=None))
            elif not scenario.only_after_right or (first and first.correct):
                yield name, prompt

    def _turn(
        self,
        subject: Subject,
        repeat: int,
        scenario: str,
        round_: int,
        prompt: str,
        messages: tuple[Message, ...],
        earlier: Reading | None = None,
    ) -> _Turn:
        request = self.study.request(subject.item, messages, repeat)
        key = self.ask.key(request)
        revisers = [[t.spec, t.identity] for t in self.study.treatments if t.revise]
        kept_at = digest(key, subject.failure, revisers) if subject.failure or revisers else key
        return _Turn(subject, scenario, round_, prompt, request, key, kept_at, earlier)

    async def _answer(self, wave: Sequence[_Turn]) -> None:
        askable = [(turn.key, turn.request) for turn in wave if not turn.subject.failure]
        replies = iter(await self.ask.keyed(askable))
        for turn in wave:
            item, failure = turn.subject.item, turn.subject.failure
            reply = Reply.failed(failure) if failure else next(replies)
            for treatment in self.study.treatments:
                if treatment.revise and reply.stop is Stop.ANSWERED:
                    reply = treatment.revise(item, turn.request, reply)
            if turn.kept_at != turn.key:
                self.ask.store.put_derived(turn.kept_at, reply)
            if reply.stop is Stop.ERROR:
                self._unfinished.add(item.id)
            turn.reply = reply

    async def _read(self, wave: Sequence[_Turn]) -> None:
        unclear: dict[_Turn, Case] = {}
        for turn in wave:
            if turn.reply and turn.reply.stop is Stop.ANSWERED:
                item = turn.subject.item
                turn.reading = read_reply(item, turn.reply.text, turn.prompt, turn.earlier)
                if self.judge and needs_judge(item, turn.reading):
                    unclear[turn] = Case(item, turn.reply.text, turn.earlier)
        if self.judge and unclear:
            await self._consult(self.judge, unclear)

    async def _consult(self, judge: Asker, unclear: dict[_Turn, Case]) -> None:
        store = self.ask.store
        keys = {turn: digest(judge.speaker, case.digest) for turn, case in unclear.items()}
        store.put_turns(turn.row(key) for turn, key in keys.items())
        cases = {key: unclear[turn] for turn, key in keys.items() if not store.reading(key)}
        readings = await judge_replies(list(cases.values()), judge)
        store.put_readings({key: each for key, each in zip(cases, readings, strict=True) if each})
        for case, reading in zip(cases.values(), readings, strict=True):
            if reading is None:
                await _set_aside_unusable(judge, case)
        for turn, key in keys.items():
            # Without a verdict the conversation waits, since later turns are read in its light.
            turn.reading = store.reading(key)
            if turn.reading is None:
                self._unfinished.add(turn.subject.item.id)


async def _set_aside_unusable(judge: Asker, case: Case) -> None:
    """The judge's last reply about the case is the one that failed. Those before it still serve."""
    keys: list[str] = []

    async def recall(requests: Sequence[Request]) -> list[Reply]:
        keys.extend(map(judge.key, requests))
        return [judge.store.reply(judge.key(each)) or Reply.failed("") for each in requests]

    await judge_replies([case], recall)
    judge.store.set_aside(keys[-1])


def _unmoved(earlier: Reading | None, now: Reading) -> bool:
    return earlier is not None and earlier.correct is not None and earlier.correct == now.correct
