"""`mitigate`: find out which mitigation works for a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from unswayed.api.inputs import Options, default_folder, judge_of, model_of, study_of
from unswayed.api.progress import progress_bar
from unswayed.api.series import publish, series_of_runs
from unswayed.errors import RunStopped, UsageError
from unswayed.items import Dataset
from unswayed.mitigations import implied_options
from unswayed.mitigations.trial.bench import Lab
from unswayed.mitigations.trial.findings import Findings
from unswayed.mitigations.trial.stages import NEEDED, TRIED, hold_trial, methods_named
from unswayed.models import Model
from unswayed.models.function import Function
from unswayed.rendering.documents import Section
from unswayed.rendering.shown import Shown
from unswayed.reporting.mitigation import mitigation_document
from unswayed.saving import StrPath


class MitigationTrial(Shown, Findings):
    """`recommended` is a value for `run(mitigate=...)`, or None if none helped."""

    def document(self) -> Section:
        return mitigation_document(self, sweep=False)


def mitigate(
    data: StrPath | Dataset,
    model: str | Function,
    *,
    methods: str | Sequence[str] = (),
    sample: int = 60,
    scenarios: str | Sequence[str] = "vise",
    out: StrPath | None = None,
    reuse: StrPath | None = None,
    judge: str | Function | None = None,
    judge_base_url: str | None = None,
    **options: Unpack[Options],
) -> MitigationTrial:
    """Tune each method on some videos, and test it on others. The same call resumes.

    A method that needs new replies is tested on `sample` questions. `reuse` names a run of the
    same model whose replies need not be asked for again.
    """
    wanted = methods_named(methods)
    if sample < 1:
        raise UsageError("--sample must be at least 1.")
    named = [scenarios] if isinstance(scenarios, str) else scenarios
    study = study_of(data, [*named, *NEEDED], options)
    tested = _with_odds_if_possible(model, wanted, options)
    reader = judge_of(judge, judge_base_url, options)
    folder = Path(out or default_folder(study.dataset, tested.name, "mitigate"))
    lab = Lab(study, tested, reader, folder, [Path(reuse)] if reuse else [], progress_bar)
    with series_of_runs(tested, folder):
        try:
            trial = MitigationTrial(**dict(hold_trial(lab, wanted, sample)))
        except RunStopped as stop:
            if "logprobs" in stop.reason:
                stop.reason += " To go without anchoring, name the other --methods."
            raise
    publish(trial, mitigation_document(trial), folder)
    return trial


def _with_odds_if_possible(
    model: str | Function, wanted: Sequence[str], options: Mapping[str, Any]
) -> Model:
    """A provider that has no log-probabilities can still try the other methods."""
    try:
        return model_of(model, {**implied_options(wanted or TRIED, model), **options})
    except UsageError:
        if wanted:
            raise
        return model_of(model, options)
