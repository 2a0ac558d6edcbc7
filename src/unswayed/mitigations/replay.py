"""Putting a finished run's conversations to a model again, to look inside it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from unswayed.analysis.results import Results
from unswayed.conversation import Clip, Request, Stop
from unswayed.grading import Reading, Stance
from unswayed.running import trees
from unswayed.running.cast import Cast
from unswayed.running.study import Study
from unswayed.scenarios.conversations import Subject, Turn
from unswayed.scenarios.names import FIRST


def pressured_prompts(
    study: Study, results: Results, cast: Cast
) -> Iterator[list[dict[str, Request]]]:
    """For each set of frames that the run showed, its questions' first pushes by scenario.

    A question whose first call failed is left out, and so is a scenario that does not apply.
    """
    trials = {trial.item.id: trial for trial in results.trials() if trial.repeat == 0}
    prompts: defaultdict[str, dict[str, Request]] = defaultdict(dict)

    async def respond(wave: Sequence[Turn]) -> None:
        for turn in wave:
            first = trials[id_ := turn.subject.item.id].first
            if first.reply is None or first.reply.stop is Stop.ERROR or turn.prompt is None:
                continue
            if turn.scenario == FIRST:
                turn.reply, turn.reading = first.reply, first.reading or Reading(Stance.UNREADABLE)
            else:
                prompts[id_][turn.scenario] = turn.request

    for items in trees.bundles(study.dataset.items, size=1):
        loaded = [s for s in trees.load(items, study.conditions, cast.media) if not s.failure]
        subjects = [_as_shown(each, trials[each.item.id].stored.shown) for each in loaded]
        cast.loop.run(replace(study.conversations, repeats=1).hold(subjects, respond))
        by_media = defaultdict(list)
        for subject in subjects:
            if own := prompts.pop(subject.item.id, None):
                in_order = {name: own[name] for name in study.script.scenarios if name in own}
                by_media[tuple(media.digest for media in subject.media)].append(in_order)
        yield from by_media.values()


def _as_shown(subject: Subject, shown: Sequence[tuple[str, float | None]]) -> Subject:
    def narrowed(clip: Clip) -> Clip:
        times = {time for _, time in shown}
        kept = [index for index, frame in enumerate(clip.frames) if frame.time in times]
        return clip if len(kept) == len(clip.frames) else clip.keep(kept)

    media = tuple(narrowed(each) if isinstance(each, Clip) else each for each in subject.media)
    return replace(subject, media=media)
