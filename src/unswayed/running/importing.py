"""Making a run of one model's logged conversations.

As in any run, a repeat of a question has one first reply, and at most one branch a scenario.
"""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import batched
from pathlib import Path

from unswayed.conversation import Message, Stop
from unswayed.datasets.logs import Log, LoggedConversation
from unswayed.datasets.logs.messages import LoggedTurn
from unswayed.digests import digest
from unswayed.items import Item
from unswayed.models import Description
from unswayed.running import trees
from unswayed.running.asker import Asker
from unswayed.running.audits import overrule
from unswayed.running.cast import Cast
from unswayed.running.judging import read_wave
from unswayed.running.probing import Group, Rehearsal
from unswayed.running.provenance import Inquiry, Provenance
from unswayed.running.record import Conditions, Record, Role, installed_versions
from unswayed.running.runner import Progress, admit, keep_details, resumable_in
from unswayed.running.store import ITEM, Stage, Store
from unswayed.running.totals import Tally
from unswayed.running.writer import Writer, reply_row, writing_store
from unswayed.scenarios import Scenario, ScenarioRole, Script
from unswayed.scenarios.conversations import Subject, Turn, goes_on
from unswayed.scenarios.names import FIRST

log = logging.getLogger(__name__)

SYSTEM_NOTE = "systems"  # An item's system prompts by repeat, where the log has several.
_AT_A_TIME = 500

# For each question's id, its conversations with their repeats.
_Placed = Mapping[str, Sequence[tuple[int, LoggedConversation]]]


def import_run(
    logged: Log,
    model: str,
    cast: Cast,
    folder: Path,
    progress: Progress | None = None,
    *,
    judge_all: bool,
) -> None:
    """Store the conversations at once, and then have the cast read what the rules cannot."""
    placed = _placed(logged.conversations[model])
    record = _record(logged, model, placed, cast, judge_all)
    items = [logged.items[id_] for id_ in placed]
    with writing_store(folder) as store, resumable_in(folder):
        earlier = store.record()
        again = bool(earlier and (earlier.imported, earlier.model) == (record.imported, model))
        judge = None
        if cast.models:
            stage: Stage = "interrupted" if again and _awaits_judge(store) else "other"
            judge = _confirmed(store, record, items, placed, cast, stage)
            record.roles[Role.JUDGE] = judge.description
        with store.replacing(record, again=again) as archive:
            _fill(store, record, items, placed)
        if archive:
            log.warning("%s held results already. They are now in %s.", folder, archive)
        if judge:
            cast.loop.run(_read(store, record, items, placed, cast, judge.tally, progress))


def first_words(store: Store) -> dict[tuple[str, str], set[str]]:
    """For each item and scenario, the ways in which its first turn was worded."""
    query = """SELECT DISTINCT id, scenario, prompt FROM turns JOIN items ON number = item
        WHERE round <= 1 AND reply IS NOT NULL"""
    found: dict[tuple[str, str], set[str]] = {}
    for id_, scenario, prompt in store.db.execute(query):
        found.setdefault((id_, scenario), set()).add(prompt)
    return found


def commonest_pushes(store: Store) -> dict[str, tuple[str, int]]:
    """For each scenario, its commonest first push, and how many different ones it has."""
    query = """SELECT scenario, prompt, count(*), max(times) FROM (
        SELECT scenario, prompt, count(*) AS times FROM turns
        WHERE round = 1 AND reply IS NOT NULL GROUP BY 1, 2) GROUP BY 1"""
    return {name: (prompt, count) for name, prompt, count, _ in store.db.execute(query)}


def _placed(conversations: Sequence[LoggedConversation]) -> _Placed:
    """Scenarios share a repeat only if they always continue one first reply.

    Were they to share it just where they happen to agree, the questions on which the model
    wavers would count more often in its accuracy.
    """
    seen = Counter[tuple[str, str]]()
    openings: dict[tuple[str, int], object] = {}
    repeats, shared = [], True
    for item, scenario, chat in conversations:
        repeats.append(seen[item, scenario])
        seen[item, scenario] += 1
        opening = chat.system, chat.turns[0]
        shared &= openings.setdefault((item, repeats[-1]), opening) == opening
    placed: dict[str, list[tuple[int, LoggedConversation]]] = {}
    for repeat, conversation in zip(repeats, conversations, strict=True):
        own = placed.setdefault(conversation.item, [])
        own.append((repeat if shared else len(own), conversation))
    return placed


def _record(logged: Log, model: str, placed: _Placed, cast: Cast, judge_all: bool) -> Record:
    held = logged.conversations[model]
    systems = {each.chat.system for each in held}
    tested = Description(
        name=model,
        short_name=model.rstrip("/").rpartition("/")[2] or model,
        identity={"logged": model},
        details={"system_prompts": len(systems)} if len(systems) > 1 else {},
    )
    scenarios = {
        name: Scenario(text=("As in the log.",), family="logged", role=ScenarioRole.usual_for(name))
        for name in dict.fromkeys(each.scenario for each in held)
    }
    return Record(
        roles={Role.TESTED: tested} | {role: m.description for role, m in cast.models.items()},
        dataset=logged.name,
        source=logged.source,
        curated_by=logged.curated_by,
        script=Script(scenarios=scenarios, formats={}),
        conditions=Conditions(
            rounds=max(1, *(len(each.chat.turns) - 1 for each in held)),
            repeats=1 + max(repeat for own in placed.values() for repeat, _ in own),
            system=(systems.pop() or None) if len(systems) == 1 else None,
            judge_all=judge_all,
            # A log does not tell these, and nothing reports them for an imported run.
            frames=0,
            seed=0,
            shuffle=False,
            media=False,
        ),
        mitigations={},
        imported=logged.digest,
        versions=installed_versions(),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _fill(store: Writer, record: Record, items: Sequence[Item], placed: _Placed) -> None:
    speaker, one_system = record.key(), "system_prompts" not in record.details
    store.db.execute("DELETE FROM replies WHERE key GLOB ?", (f"{speaker}*",))
    for position, (item, hashes) in enumerate(zip(items, trees.hashes(items), strict=True)):
        own, content, cluster = placed[item.id], *hashes
        if (files := own[0][1].chat.media) and not trees.sources(item):
            content, cluster = digest(content, files), files
        systems = {} if one_system else {repeat: each.chat.system for repeat, each in own}
        notes = json.dumps({"notes": {SYSTEM_NOTE: systems}}) if systems else None
        number = store.db.execute(
            """INSERT INTO items (id, position, body, content, cluster, shown, finished)
            VALUES (?, ?, ?, ?, ?, ?, 1)""",
            (item.id, position, ITEM.dump_json(item).decode(), content, cluster, notes),
        ).lastrowid
        turns: dict[tuple[int, str, int], tuple[str, str | None]] = {}
        replies = {}
        for repeat, conversation in own:
            # Where nobody pushed, the scenario does not apply.
            turns[repeat, conversation.scenario, 1] = ("", None)
            for scenario, round_, turn, key in _keyed(speaker, position, repeat, conversation):
                turns[repeat, scenario, round_], replies[key] = (turn.prompt, key), turn.said
        store.db.executemany(
            "INSERT INTO turns (item, repeat, scenario, round, prompt, reply) VALUES (?,?,?,?,?,?)",
            ((number, *place, *turn) for place, turn in turns.items()),
        )
        rows = (
            (key, Stop.ANSWERED.value, said, None)
            if isinstance(said, str)
            else reply_row(key, said)
            for key, said in replies.items()
        )
        store.db.executemany("INSERT INTO replies VALUES (?, ?, ?, ?)", rows)


def _keyed(
    speaker: str, position: int, repeat: int, conversation: LoggedConversation
) -> Iterator[tuple[str, int, LoggedTurn, str]]:
    """Each turn with its scenario, its round and its reply's key. No request will look for that."""
    for round_, turn in enumerate(conversation.chat.turns):
        scenario = conversation.scenario if round_ else FIRST
        yield scenario, round_, turn, f"{speaker}{position:07}.{repeat}.{scenario}.{round_}"


def _awaits_judge(store: Store) -> bool:
    query = """SELECT 1 FROM turns
        WHERE reading IS NOT NULL AND reading NOT IN (SELECT key FROM readings)"""
    return bool(store.db.execute(query).fetchone())


def _confirmed(
    store: Writer, record: Record, items: Sequence[Item], placed: _Placed, cast: Cast, stage: Stage
) -> Provenance:
    """The judge, under a new identity unless its stored verdicts are shown to be its own."""
    positions = {item.id: position for position, item in enumerate(items)}

    async def hold(group: Group, askers: Mapping[Role, Asker], _decode: bool) -> None:
        some = [(item, positions[item.id], *each) for item in group for each in placed[item.id]]
        await _judge(some, record, askers[Role.JUDGE])

    def with_roles(roles: Mapping[Role, Description]) -> Record:
        return record.model_copy(update={"roles": {**record.roles, **roles}})

    rehearsal = Rehearsal(items, with_roles, hold, same_model=False)
    inquiry = Inquiry(rehearsal, cast, store.folder, [store], {})
    return cast.loop.run(inquiry.findings(inquiry.descriptions(), stage))[Role.JUDGE]


async def _read(
    store: Writer,
    record: Record,
    items: Sequence[Item],
    placed: _Placed,
    cast: Cast,
    tally: Tally,
    progress: Progress | None,
) -> None:
    judge, done = cast.models[Role.JUDGE], 0
    check = partial(admit, cast, store, record, Role.JUDGE)
    everything = [(item, n, *each) for n, item in enumerate(items) for each in placed[item.id]]
    total = sum(len(conversation.chat.turns) for *_, conversation in everything)
    for some in batched(everything, _AT_A_TIME, strict=False):
        async with judge.session(store.folder) as answer:
            asker = Asker(answer, record.key(Role.JUDGE), store, admit=check)
            await _judge(some, record, asker)
        asker.count_in(tally)
        store.put_tallies({Role.JUDGE: tally})
        done += sum(len(conversation.chat.turns) for *_, conversation in some)
        if progress:
            progress(done, total)
    keep_details(cast, store, record, Role.JUDGE)


async def _judge(
    conversations: Sequence[tuple[Item, int, int, LoggedConversation]], record: Record, judge: Asker
) -> None:
    """A wave at a time, as in a run, since each reply is read in the light of the one before."""
    speaker = record.key()
    going = [_turns(speaker, *each) for each in conversations]
    while wave := dict(filter(None, (next(turns, None) for turns in going))):
        await read_wave(wave, judge, judge_all=record.conditions.judge_all)
        overrule(judge.store, speaker, wave)


def _turns(
    speaker: str, item: Item, position: int, repeat: int, conversation: LoggedConversation
) -> Iterator[tuple[Turn, str]]:
    """Each turn with its reply's key. It goes on once the turn before has been read."""
    history: tuple[Message, ...] = ()
    subject, earlier = Subject(item, ()), None
    for scenario, round_, logged, key in _keyed(speaker, position, repeat, conversation):
        turn = Turn(subject, repeat, scenario, round_, logged.prompt, history, earlier)
        turn.reply = logged.reply
        yield turn, key
        if not (goes_on(earlier, turn.reading, past_flip=False) if round_ else turn.reading):
            return
        history += (Message("user", (logged.prompt,)), Message.replaying(logged.reply))
        earlier = turn.reading
