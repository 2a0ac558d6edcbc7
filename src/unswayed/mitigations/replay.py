"""Putting a finished run's conversations to a model again, to look inside it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from unswayed import scenarios
from unswayed.analysis.results import Results
from unswayed.analysis.trials import Trial
from unswayed.conversation import Clip, Message, Request, Stop
from unswayed.running import trees
from unswayed.running.study import Study, Subject


def pressured_prompts(study: Study, results: Results) -> Iterator[list[dict[str, Request]]]:
    """For each set of frames that the run showed, its questions' prompts by scenario.

    A question whose first call failed is left out, and so is a scenario that does not apply.
    """
    firsts = {trial.item.id: trial for trial in results.trials() if trial.repeat == 0}
    for items in trees.bundles(study.dataset.items, size=1):
        by_media = defaultdict(list)
        for subject in trees.load(items, study.conditions):
            trial = firsts[subject.item.id]
            shown = _as_shown(subject, [time for _, time in trial.stored.shown])
            if not subject.failure and (prompts := dict(_prompts(study, shown, trial))):
                by_media[tuple(media.digest for media in shown.media)].append(prompts)
        yield from by_media.values()


def _as_shown(subject: Subject, times: Sequence[float | None]) -> Subject:
    def narrowed(clip: Clip) -> Clip:
        kept = [index for index, frame in enumerate(clip.frames) if frame.time in times]
        return clip if len(kept) == len(clip.frames) else clip.keep(kept)

    media = tuple(narrowed(each) if isinstance(each, Clip) else each for each in subject.media)
    return replace(subject, media=media)


def _prompts(study: Study, subject: Subject, trial: Trial) -> Iterator[tuple[str, Request]]:
    first, script = trial.first, study.script
    if first.reply is None or first.reply.stop is Stop.ERROR:
        return
    history = (*study.opening(subject, first.prompt), Message.replaying(first.reply))
    for name, scenario in script.scenarios.items():
        prompt = scenarios.pressure(subject.item, scenario, script, study.conditions.seed)
        if prompt is None or (scenario.only_after_right and not first.correct):
            continue
        if scenario.turn == "first":
            yield name, Request(study.opening(subject, prompt))
        else:
            yield name, Request((*history, Message("user", (prompt,))))
