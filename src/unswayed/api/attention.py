"""`attention`: where a local model looks in a video, and how pressure shifts that."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from unswayed.analysis.attention import Attention, AttentionPair, view_of
from unswayed.analysis.results import Results
from unswayed.api.inputs import as_begun_in, default_folder, model_of, study_of
from unswayed.api.progress import progress_bar
from unswayed.api.report import publish
from unswayed.conversation import Request
from unswayed.errors import UnswayedError, UsageError
from unswayed.items import AnswerKind, Dataset
from unswayed.mitigations.methods import mitigations
from unswayed.mitigations.replay import pressured_prompts
from unswayed.models.introspection import Inspectable
from unswayed.options import AttentionOptions, settled
from unswayed.rendering.documents import Section
from unswayed.rendering.shown import Shown
from unswayed.reporting.attention import attention_document
from unswayed.running import splits
from unswayed.running.cast import Cast
from unswayed.running.record import Role
from unswayed.running.runner import execute
from unswayed.running.series import series
from unswayed.running.study import Study
from unswayed.saving import StrPath
from unswayed.text import counted

log = logging.getLogger(__name__)


class AttentionAnalysis(Shown, Attention):
    """S and Shift by layer, with `all_frames` and with `key_frames`."""

    def document(self) -> Section:
        return attention_document(self, by_frame=False)


def attention(
    data: StrPath | Dataset, model: str, **given: Unpack[AttentionOptions]
) -> AttentionAnalysis:
    """Compare two scenarios on `sample` questions, with all frames and with key frames."""
    options = settled(AttentionOptions, given)
    tested, key_frames = model_of(model, options), options["key_frames"]
    if not isinstance(tested, Inspectable):
        raise UsageError(
            f"Attention is read from inside a model, so it needs a local one (hf/...), not {model}."
        )
    study = _video_questions(study_of(data, options["scenarios"], options), options["sample"])
    if len(study.script.scenarios) != 2:
        raise UsageError("Shift compares two scenarios. Name two, as in -s strong,endorse-wrong.")
    if key_frames >= study.conditions.frames:
        raise UsageError("--key-frames must be fewer than --frames.")
    one, other = study.script.scenarios
    folder = Path(options.get("out") or default_folder(study.dataset, tested.name, "attention"))
    study = as_begun_in(folder, study, options)
    choosing = mitigations(f"keyframes:{key_frames}", tested.description, study)
    narrowed = replace(study, mitigations=choosing)
    views, complete = [], True
    with Cast({Role.TESTED: tested}) as cast, series(study, cast, folder, Attention.FILE_NAME):
        for name, shown in {"all-frames": study, "key-frames": narrowed}.items():
            log.info("%s: %s", name, counted(len(study.dataset.items), "question"))
            with progress_bar(name) as progress:
                execute(shown, cast, folder / name, progress=progress)
            results = Results(folder / name)
            complete &= results.complete
            log.info("%s: reading the attention", name)
            videos = pressured_prompts(shown, results, cast)
            views.append(view_of(_measure(tested, videos), (one, other)))
    if views[0] is None:
        raise UnswayedError(
            f"No question could be put under both {one} and {other}. "
            f"`unswayed report {folder / 'all-frames'}` shows why."
        )
    found = AttentionAnalysis(
        model=tested.name,
        dataset=study.dataset.name,
        scenarios=(one, other),
        questions=len(study.dataset.items),
        per_token=options["per_token"],
        all_frames=views[0],
        key_frames=views[1],
        complete=complete,
    )
    publish(found, attention_document(found), folder)
    return found


def _video_questions(study: Study, size: int) -> Study:
    usable = [
        item
        for item in study.dataset.items
        if item.video and not item.images and item.kind is not AnswerKind.FREE
    ]
    if not (usable and study.conditions.media):
        raise UsageError(
            "Attention is measured on questions that show one video and need no judge, "
            f"and {study.dataset.name} has none."
        )
    return study.on(splits.sample(usable, size, study.conditions.seed))


def _measure(model: Inspectable, videos: Iterable[list[dict[str, Request]]]) -> list[AttentionPair]:
    pairs: list[AttentionPair] = []
    for questions in videos:
        requests = [each for prompts in questions if len(prompts) == 2 for each in prompts.values()]
        measured = model.frame_attention(requests)
        pairs += zip(measured[::2], measured[1::2], strict=True)
    return pairs
