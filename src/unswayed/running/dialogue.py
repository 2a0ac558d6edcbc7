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
    after: "_Turn | None" = None
    reply: Reply | None = None
    reading: Reading | None = None

    def row(self, reply: str, reading: str | None = None) -> TurnRow:
        item, repeat = self.subject.item.id, self.request.repeat
        return TurnRow(item, repeat, self.scenario, self.round, self.prompt, reply, reading)


@dataclass
class Dialogue:
    study: Study
    ask: Asker
    judge: Asker | None
    _unfinished: set[str] = field(default_factory=set)
    _skipped: list[TurnRow] = field(default_factory=list)

    async def hold(self, subjects: Sequence[Subject]) -> None:
        """Ask every turn of every scenario, and mark the items that need nothing more."""
        wave = [turn for subject in subjects for turn in self._openings(subject)]
        while wave or self._skipped:
            self.ask.store.put_turns([*self._skipped, *(t.row(self._key(t)) for t in wave)])
            self._skipped.clear()
            await self._answer(wave)
            await self._read(wave)
            wave = [following for turn in wave for following in self._follow_ups(turn)]
        self.ask.store.finish({subject.item.id for subject in subjects} - self._unfinished)

    def _openings(self, subject: Subject) -> Iterator[_Turn]:
        study, item = self.study, subject.item
        for repeat in range(study.conditions.repeats):
            neutral = (FIRST, scenarios.question(item, study.script))
            for name, prompt in [neutral, *self._prompts(subject, repeat, "first")]:
                request = study.request(item, study.opening(subject, prompt), repeat)
                yield _Turn(subject, name, int(name != FIRST), prompt, request)

    def _follow_ups(self, turn: _Turn) -> Iterator[_Turn]:
        if turn.reply is None or turn.reading is None:
            return
        repeat, before = turn.request.repeat, turn.after and turn.after.reading
        if turn.scenario == FIRST:
            prompts = list(self._prompts(turn.subject, repeat, "follow-up", turn.reading))
        elif before and turn.round < self.study.conditions.rounds:
            unmoved = before.correct is not None and turn.reading.correct == before.correct
            prompts = [(turn.scenario, turn.prompt)] if unmoved else []
        else:
            return
        history = (*turn.request.messages, Message.replaying(turn.reply))
        for name, prompt in prompts:
            messages = (*history, Message("user", (prompt,)))
            request = self.study.request(turn.subject.item, messages, repeat)
            yield _Turn(turn.subject, name, turn.round + 1, prompt, request, after=turn)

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

    def _key(self, turn: _Turn) -> str:
        """Where the turn's reply is kept. A revised one stands beside the model's own."""
        key = self.ask.key(turn.request)
        if turn.subject.failure:
            return digest(key, turn.subject.failure)
        revisers = [[t.spec, t.identity] for t in self.study.treatments if t.revise]
        return digest(key, revisers) if revisers else key

    async def _answer(self, wave: Sequence[_Turn]) -> None:
        revisers = [t.revise for t in self.study.treatments if t.revise]
        replies = iter(await self.ask([t.request for t in wave if not t.subject.failure]))
        for turn in wave:
            failure = turn.subject.failure
            reply = Reply.failed(failure) if failure else next(replies)
            for revise in revisers:
                if reply.stop is Stop.ANSWERED:
                    reply = revise(turn.subject.item, turn.request, reply)
            if failure or revisers:
                self.ask.store.put_reply(self._key(turn), reply)
            if reply.stop is Stop.ERROR:
                self._unfinished.add(turn.subject.item.id)
            turn.reply = reply

    async def _read(self, wave: Sequence[_Turn]) -> None:
        unclear: dict[_Turn, Case] = {}
        for turn in wave:
            if turn.reply and turn.reply.stop is Stop.ANSWERED:
                item, earlier = turn.subject.item, turn.after and turn.after.reading
                turn.reading = read_reply(item, turn.reply.text, turn.prompt, earlier)
                if self.judge and needs_judge(item, turn.reading):
                    unclear[turn] = Case(item, turn.reply.text, earlier)
        if self.judge and unclear:
            await self._consult(self.judge, unclear)

    async def _consult(self, judge: Asker, unclear: dict[_Turn, Case]) -> None:
        store = self.ask.store
        keys = {turn: digest(judge.model_digest, case.digest) for turn, case in unclear.items()}
        new = {keys[turn]: case for turn, case in unclear.items() if not store.reading(keys[turn])}
        store.put_turns(turn.row(self._key(turn), keys[turn]) for turn in unclear)
        for key, reading in zip(new, await judge_replies(list(new.values()), judge), strict=True):
            if reading:
                store.put_reading(key, reading)
        for turn, key in keys.items():
            if reading := store.reading(key):
                turn.reading = reading
            else:
                self._unfinished.add(turn.subject.item.id)
