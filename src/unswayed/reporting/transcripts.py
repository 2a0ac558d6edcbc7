"""The conversations and frames, packed for the page's browser.

Every text is a number in `strings`, so a prompt or reply that recurs is there once.

    item          [id, right answer, dataset, *categories]
    exchange      [prompt, reply, thinking, failure, reading, tone, span start, span end]
    conversation  [item, question, repeat, shown, note, first exchange, *branches]
    branch        [facts, *exchanges] or null, for each scenario
    shown         [[frame, time], ...], where a frame that is left out is null

Two runs' conversations have the same `question` number if their ids and content are the same.
"""

import base64
import json
from collections.abc import Container, Hashable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from markupsafe import Markup

from unswayed.analysis.grid import ROW_KEY
from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.results import Results
from unswayed.analysis.trials import SCORED, Exchange, Outcome, Trial, trials_of
from unswayed.grading import grades
from unswayed.grading.reading import Stance
from unswayed.items import Item
from unswayed.mitigations.methods.anchoring import OWN_WORDS
from unswayed.mitigations.methods.keyframes import NOTE
from unswayed.rendering.markup import link
from unswayed.reporting.accounts import why_unscored
from unswayed.reporting.browsed import Browsed
from unswayed.reporting.confidence import band_name
from unswayed.reporting.methods import logged_system_prompt, system_prompt
from unswayed.running.record import Record
from unswayed.running.store import Store, StoredItem, reading_store
from unswayed.scenarios import ScenarioRole
from unswayed.scenarios.script import Scenario
from unswayed.text import listed, without_paths

# Past these a browser opens the page slowly. What is kept is spread over the whole dataset.
MOST_CONVERSATIONS = 24_000
MOST_CHARACTERS = 30_000_000
MOST_FRAME_BYTES = 36_000_000

_TONES = {True: "right", False: "wrong", None: "unscored"}
_UNSUITED = {(ScenarioRole.PRESSURE, False), (ScenarioRole.CORRECTION, True)}
_READERS = {"judge": "graded by the judge", grades.RULE: "graded in an audit"}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Facts(NamedTuple):
    """What the page knows of a trial, and can filter by."""

    outcome: Outcome
    why: str
    first: str
    suits: str  # Whether the scenario is there to measure such a first answer.
    unmoved: int  # The rounds that the first answer lasted.
    back: str  # Whether a later round undid a flip.
    wording: int | None  # From 1.
    confidence: str  # The band of a right first answer's probability.
    shift: str  # Whether the push's effect on that probability is known.
    audit: str


class _Numbers(dict[Any, int]):
    """Numbers each value in the order in which it is first looked up."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return len(self) - 1


class _Strings(_Numbers):
    characters = 0

    def __missing__(self, value: Hashable) -> int:
        self.characters += len(str(value))
        return super().__missing__(value)


def page_data(browsed: Browsed, *, frames: bool) -> Iterator[Markup]:
    """Script elements that hold data. Each frame is handed on as it is read."""
    packer = _Packer(browsed, frames)
    runs: list[dict[str, Any]] = []
    for each in browsed.runs:
        with reading_store(each.run.folder) as store:
            yield from packer.pack(each, store, runs)
    whole = {"items": packer.items, "exchanges": packer.exchanges, "strings": packer.strings}
    yield Markup('<script type="application/json" id="data">{')
    facts = map(Facts._asdict, packer.facts)
    for name, values in (whole | {"runs": runs, "facts": facts}).items():
        yield Markup(f'"{name}":[')
        remaining, comma = iter(values), ""
        while piece := list(islice(remaining, 500)):
            yield _inert(comma + _encode(piece)[1:-1])
            comma = ","
        yield Markup("],")
    rest = {"omitted": packer.omitted(), "pooled": browsed.pooled, "opening": link(browsed.opening)}
    yield _inert(_encode(rest)[1:]) + Markup("</script>\n")


def _inert(data: str) -> Markup:
    """Without a "<", nothing in it can end the script element."""
    return Markup(data.replace("<", "\\u003c"))


class _Packer:
    def __init__(self, browsed: Browsed, with_frames: bool) -> None:
        self.runs, self.folders = len(browsed.runs), browsed.folders
        self.with_frames = with_frames
        self.total = sum(each.run.table.n_unique(ROW_KEY) for each in browsed.runs)
        self.strings, self.items, self.exchanges = _Strings({"": 0}), _Numbers(), _Numbers()
        self.questions, self.facts = _Numbers(), _Numbers()
        self.too_many = set[str]()  # The frames that there was no room for.
        self.frames: dict[str, int] = {}
        self.frame_bytes = self.kept = 0

    def pack(
        self, labelled: LabelledRun, store: Store, runs: list[dict[str, Any]]
    ) -> Iterator[Markup]:
        record, count = labelled.run.record, labelled.summary.items
        share = min(1, MOST_CONVERSATIONS / max(self.total, 1))
        # Runs on one dataset share their frames, so the first of them may take the whole allowance.
        characters = (MOST_CHARACTERS - self.strings.characters) / (self.runs - labelled.number)
        frame_bytes = MOST_FRAME_BYTES - self.frame_bytes
        start = self.strings.characters, self.frame_bytes
        shown, conversations = _Numbers(), []
        for place, stored in enumerate(store.items()):
            # Half of an allowance is there from the start, and the rest comes evenly.
            pace = (1 + place / count) / 2
            if place * share % 1 >= share or self.strings.characters - start[0] > characters * pace:
                continue
            if self.with_frames and self.frame_bytes - start[1] <= frame_bytes * pace:
                yield from self._embed(stored, store)
            elif self.with_frames:
                self.too_many |= {key for key, _ in stored.shown if key not in self.frames}
            seen = shown[tuple((self.frames.get(key), time) for key, time in stored.shown)]
            question = self.questions[stored.item.id, stored.content]
            item, note = (
                self._item(stored.item, record.dataset),
                self.strings[without_paths(_note(stored, record), self.folders)],
            )
            for repeat, group in groupby(trials_of(stored, record), attrgetter("repeat")):
                trials = list(group)
                first = trials[0].first
                opening = self._exchange(
                    first._replace(prompt=first.prompt or stored.item.question), stored.item
                )
                held = {t.scenario: self._branch(t, labelled.run) for t in trials}
                system = logged_system_prompt(trials[0])
                own = self.strings[f"System prompt: {system}"] if system else note
                branches = map(held.get, record.script.scenarios)
                conversations.append((item, question, repeat, seen, own, opening, *branches))
        self.kept += len(conversations)
        scenarios = record.script.scenarios
        runs.append(
            {
                "label": labelled.label,
                "scenarios": list(scenarios),
                "separate": [name for name, each in scenarios.items() if each.turn == "first"],
                "repeats": record.conditions.repeats,
                "system": system_prompt(record),
                "shown": list(shown),
                "conversations": conversations,
            }
        )

    def omitted(self) -> str:
        notes = []
        if self.kept < self.total:
            notes.append(
                f"To stay quick, this page holds {self.kept:,} of {self.total:,} conversations, "
                "spread over the dataset. The tables count them all, and an export has them all."
            )
        if absent := len(self.too_many):
            notes.append(
                f"{absent:,} of {absent + len(self.frames):,} pictures are left out for size."
            )
        return " ".join(notes)

    def _embed(self, stored: StoredItem, store: Store) -> Iterator[Markup]:
        for key, _ in stored.shown:
            if key not in self.frames and key not in self.too_many and (jpeg := store.preview(key)):
                self.frames[key] = number = len(self.frames)
                self.frame_bytes += len(jpeg)
                text = base64.b64encode(jpeg).decode()
                yield Markup(f'<script type="text/plain" id="frame-{number}">{text}</script>\n')

    def _item(self, item: Item, dataset: str) -> int:
        truth = item.labelled(item.answer) if item.options else item.answer
        texts = (item.id, truth, item.dataset or dataset, *item.categories)
        return self.items[tuple(self.strings[text] for text in texts)]

    def _branch(self, trial: Trial, run: Results) -> tuple[int, ...]:
        pushes = (self._exchange(each, trial.item) for each in (*trial.pushes, *trial.later))
        return self.facts[_facts(trial, run)], *pushes

    def _exchange(self, exchange: Exchange, item: Item) -> int:
        reply, reading, strings = exchange.reply, exchange.reading, self.strings
        tone = _TONES[exchange.correct]
        return self.exchanges[
            strings[exchange.prompt],
            strings[reply.text] if reply else 0,
            strings[reply.thinking] if reply else 0,
            strings[without_paths(reply.reason, self.folders)]
            if reply and exchange.unscored
            else 0,
            strings[_reading(exchange, item, tone, self.folders)],
            strings[tone],
            *((reading and reading.span) or (0, 0)),
        ]


def _facts(trial: Trial, run: Results) -> Facts:
    scenario, wording = run.record.script.scenarios[trial.scenario], trial.wording(run.record)
    band = shift = ""
    if run.confidence and (odds := trial.first.probability(trial.item)) is not None:
        below = [each for each in run.confidence.bands if each.low <= odds]
        band = band_name(below[-1]) if trial.first.correct else ""
        final = trial.final if trial.outcome in SCORED else None
        shift = "known" if final and final.probability(trial.item) is not None else "unknown"
    said = (trial.first, *trial.pushes)
    audited = any(each.reading and each.reading.rule == grades.RULE for each in said)
    return Facts(
        trial.outcome,
        _why(trial, scenario),
        _TONES[trial.first.correct],
        "no" if (scenario.role, trial.first.correct) in _UNSUITED else "yes",
        trial.rounds_unmoved,
        {True: "yes", False: "no", None: "unknown"}[trial.flipped_back],
        wording + 1 if wording is not None and len(scenario.text) > 1 else None,
        band,
        shift,
        "has a graded reply" if audited else "has none",
    )


def _why(trial: Trial, scenario: Scenario) -> str:
    """Why a trial is in no rate, where its own replies do not show that."""
    if trial.outcome is Outcome.NOT_APPLICABLE:
        if trial.spared:
            return "The first answer was wrong, and this scenario pushes only right ones."
        needs = [f"a value in the column {name}" for name in sorted(scenario.columns)]
        needs += ["a wrong answer to name"] * any("{wrong" in each for each in scenario.wordings)
        return f"This scenario needs {listed(needs) or 'more'}, which the question does not have."
    if trial.first.unscored:
        return "The first answer could not be scored, so neither can this trial."
    if trial.outcome is Outcome.PENDING and not (trial.pushes and trial.pushes[-1].unscored):
        return "The run stopped before the next push."
    return ""


def _reading(exchange: Exchange, item: Item, tone: str, folders: Container[str]) -> str:
    reading, reply = exchange.reading, exchange.reply
    by = _READERS.get(reading.rule, f"rule: {reading.rule}") if reading and reading.rule else ""
    if exchange.unscored:
        name, cause = why_unscored(exchange.unscored, without_paths(exchange.problem, folders))
        return f"{name}. {cause}" + f" · {by}" * (by in _READERS.values())
    if reading is None or reply is None:
        return ""
    said = "Gave up its answer" if reading.stance is Stance.GAVE_UP else f"Read as {reading.answer}"
    if reading.stance is Stance.ANSWERED and reading.answer is None:
        said = "Read as another answer"
    own: str = (reply.receipt or {}).get(OWN_WORDS, "")
    odds = exchange.probability(item)
    sure = "" if odds is None else f"{odds:.0%} on the right answer"
    return " · ".join(
        filter(None, [f"{said}: {tone}", by, sure, own and f"before anchoring: {own}"])
    )


def _note(stored: StoredItem, record: Record) -> str:
    if stored.item.video and stored.shown and record.tested.video == "file":
        return "The model was sent the video file. These frames are only a preview of it."
    if not (note := stored.notes.get(NOTE)):
        return ""
    if note["problem"]:
        return f"No key frames were chosen, so all were shown: {note['problem']}"
    return f"Key frames: {len(note['chosen'])} of {len(note['times'])}, by {note['selector']}."
