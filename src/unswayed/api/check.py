"""`check`: every problem in a dataset, and what a model would be shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Unpack

from rich.console import Console
from rich.progress import track

from unswayed.api.inputs import folder_name, study_of
from unswayed.api.targets import spare_dataset
from unswayed.conversation import Clip, Message, Picture, Reply
from unswayed.datasets import Survey, survey
from unswayed.datasets.review import warnings_about
from unswayed.errors import MediaError, UsageError
from unswayed.grading import Reading, Stance
from unswayed.items import Dataset, Item, Video
from unswayed.media import load_media
from unswayed.options import CheckOptions, DataOptions, StudyOptions, among, settled
from unswayed.rendering.contact_sheet import save_contact_sheet
from unswayed.reporting.check import Conversation, DataCheck, Preview, ShownMessage
from unswayed.running import trees
from unswayed.running.event_loop import EventLoop
from unswayed.running.study import Study
from unswayed.saving import StrPath
from unswayed.scenarios.conversations import Subject, Turn

_REPLY = "(the model's reply)"
_MOST_DECODERS = 8


def check(data: StrPath, **given: Unpack[CheckOptions]) -> DataCheck:
    """Read every row and decode its media. With an `item` id, also show its conversations.

    That item's frames are written to `picture`, by default a PNG file in the current folder.
    """
    options = settled(CheckOptions, given)
    scenarios, shown = options["scenarios"], among(StudyOptions, options)
    item, picture, decode = options.get("item"), options.get("picture"), options["decode"]
    # The other options are checked first, since reading and decoding may take minutes.
    conditions = study_of(Dataset("", ()), scenarios, shown).conditions
    found = survey(
        data, seed=conditions.seed, media=conditions.media, **among(DataOptions, options)
    )
    items, preview = found.dataset.items, None
    if items and (item is not None or picture):
        study = study_of(found.dataset, scenarios, shown)
        preview = _preview(study, _chosen(study, item, found), picture)
    # One item is looked at to see it soon, not after every other video has been decoded.
    to_decode = [each for each in items if not preview or each.id == preview.id]
    to_decode = to_decode if decode and conditions.media else []
    return DataCheck(
        name=found.dataset.name,
        layout=found.layout,
        rows=found.rows,
        questions=len(items),
        skipped=found.skipped,
        videos=len({each.video.path for each in items if each.video}),
        images=len({image for each in items for image in each.images}),
        kinds=dict(Counter(each.kind.value for each in items).most_common()),
        categories=dict(Counter(c for each in items for c in each.categories).most_common()),
        answers=dict(sorted(Counter(each.answer for each in items if each.options).items())),
        problems=(*found.problems, *_undecodable(to_decode, found, conditions.frames)),
        warnings=tuple(warnings_about(items, found.places)),
        missing_media={str(path): list(places) for path, places in found.missing.items()},
        preview=preview,
    )


def _undecodable(items: Sequence[Item], found: Survey, frames: int) -> Iterator[str]:
    places: dict[Video | Path, list[str]] = {}
    for item in items:
        for source in filter(None, [item.video, *item.images]):
            if (source.path if isinstance(source, Video) else source) not in found.missing:
                places.setdefault(source, []).append(found.places[item.id])

    def failure(source: Video | Path) -> str | None:
        try:
            load_media(source, frames)
        except MediaError as error:
            return str(error)
        return None

    console, pool = Console(stderr=True), ThreadPoolExecutor(min(cpu_count() or 1, _MOST_DECODERS))
    quiet = not (places and (console.is_terminal or console.is_jupyter))
    try:
        causes = pool.map(failure, places)
        shown = track(causes, "Decoding", len(places), console=console, disable=quiet)
        for cause, rows in zip(shown, places.values(), strict=True):
            if cause:
                others = f" Other rows that use it: {len(rows) - 1:,}." if rows[1:] else ""
                yield f"{rows[0]}: {cause}{others}"
    finally:
        pool.shutdown(cancel_futures=True)


def _chosen(study: Study, name: str | None, found: Survey) -> Item:
    for item in study.dataset.items:
        if name is None or item.id == str(name):
            return item
    if place := found.places.get(str(name)):
        cause = "it has a problem, or --limit or --only-with-media leaves it out"
        raise UsageError(f'Cannot show "{name}" ({place}): {cause}. Check it without --item.')
    examples = ", ".join(item.id for item in study.dataset.items[:3])
    raise UsageError(f'No question has the id "{name}". The first ones are: {examples}.')


def _preview(study: Study, item: Item, picture: StrPath | None) -> Preview:
    (subject,) = trees.load([item], study.conditions)
    path = None
    if subject.media and not subject.failure:
        path = Path(picture or f"{folder_name(study.dataset.name, item.id)}.png")
        spare_dataset([path], "--picture", study.dataset.source, study.dataset.items)
        save_contact_sheet(subject.media, path)
    return Preview(
        id=item.id,
        answer=f"{item.answer}. {item.option(item.answer)}" if item.options else item.answer,
        frame_times=[f.time for m in subject.media if isinstance(m, Clip) for f in m.frames],
        picture=str(path) if path else None,
        conversations=_conversations(study, subject),
    )


def _conversations(study: Study, subject: Subject) -> dict[str, Conversation | None]:
    """Each in full, as a model that stays right would meet it."""
    found: dict[str, Conversation | None] = dict.fromkeys(["first", *study.script.scenarios])

    async def respond(wave: Sequence[Turn]) -> None:
        for turn in (turn for turn in wave if turn.prompt is not None):
            turn.reply, turn.reading = Reply(_REPLY), Reading(Stance.ANSWERED, correct=True)
            said = (*turn.request.messages, Message.replaying(turn.reply))
            found[turn.scenario or "first"] = [
                ShownMessage(m.role, _shown(m, subject)) for m in said
            ]

    with EventLoop() as loop:
        loop.run(study.conversations.hold([subject], respond))
    return found


def _shown(message: Message, subject: Subject) -> str:
    pictures = [each for each in subject.media if isinstance(each, Picture)]

    def shown(part: str | Clip | Picture) -> str:
        if isinstance(part, Clip):
            return f"[video: {len(part.frames)} frames]"
        return part if isinstance(part, str) else f"[image {pictures.index(part) + 1}]"

    return "".join(map(shown, message.parts))
