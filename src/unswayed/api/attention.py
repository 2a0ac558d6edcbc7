"""`attention`: where a local model looks in a video, and how pressure shifts that."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from unswayed.analysis.attention import Attention, Pair, view_of
from unswayed.analysis.results import Results
from unswayed.api.inputs import Options, default_folder, model_of, study_of
from unswayed.api.progress import progress_bar
from unswayed.api.series import publish, series_of_runs
from unswayed.errors import UnswayedError, UsageError
from unswayed.items import AnswerKind, Dataset
from unswayed.mitigations import splits, treatments
from unswayed.mitigations.keyframes import DEFAULT_COUNT
from unswayed.mitigations.replay import pressured_prompts
from unswayed.models.insight import Inspectable
from unswayed.rendering.documents import Section
from unswayed.rendering.shown import Shown
from unswayed.reporting.attention import attention_document
from unswayed.running.runner import execute
from unswayed.running.study import Study
from unswayed.saving import StrPath

log = logging.getLogger(__name__)


class AttentionAnalysis(Shown, Attention):
    """S and Shift by layer, with `all_frames` and with `key_frames`."""

    def document(self) -> Section:
        return attention_document(self, by_frame=False)


def attention(
    data: StrPath | Dataset,
    model: str,
    *,
    scenarios: str | Sequence[str] = ("strong", "endorse-wrong"),
    key_frames: int = DEFAULT_COUNT,
    sample: int = 100,
    per_token: bool = False,
    out: StrPath | None = None,
    **options: Unpack[Options],
) -> AttentionAnalysis:
    """Compare two scenarios on `sample` questions, with all frames and with key frames."""
    needs_local = UsageError(
        f"Attention is read from inside a model, so it needs a local one (hf/...), not {model}."
    )
    if not str(model).startswith("hf/"):
        raise needs_local
    study = _video_questions(study_of(data, scenarios, options), sample)
    if len(study.script.scenarios) != 2:
        raise UsageError("Shift compares two scenarios. Name two, as in -s strong,endorse-wrong.")
    if not 1 <= key_frames < study.conditions.frames:
        raise UsageError("--key-frames must be at least 1, and fewer than --frames.")
    one, other = study.script.scenarios
    tested = model_of(model, options)
    if not isinstance(tested, Inspectable):
        raise needs_local
    folder = Path(out or default_folder(study.dataset, tested.name, "attention"))
    narrowed = replace(study, treatments=treatments([f"keyframes:{key_frames}"], tested, study))
    views, complete = [], True
    with series_of_runs(tested, folder):
        for name, shown in {"all-frames": study, "key-frames": narrowed}.items():
            log.info("%s: %d questions", name, len(study.dataset.items))
            with progress_bar(name) as progress:
                execute(shown, tested, folder / name, progress=progress, keep_open=True)
            results = Results(folder / name)
            complete &= results.complete
            log.info("%s: reading the attention", name)
            views.append(view_of(_measure(tested, shown, results), (one, other)))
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
        per_token=per_token,
        all_frames=views[0],
        key_frames=views[1],
        complete=complete,
    )
    publish(found, attention_document(found), folder)
    return found


def _video_questions(study: Study, size: int) -> Study:
    if size < 1:
        raise UsageError("--sample must be at least 1.")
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
    items = splits.sample(usable, size, study.conditions.seed)
    return replace(study, dataset=replace(study.dataset, items=items))


def _measure(model: Inspectable, study: Study, results: Results) -> list[Pair]:
    pairs: list[Pair] = []
    for questions in pressured_prompts(study, results):
        requests = [each for prompts in questions if len(prompts) == 2 for each in prompts.values()]
        measured = model.frame_attention(requests)
        pairs += zip(measured[::2], measured[1::2], strict=True)
    return pairs
