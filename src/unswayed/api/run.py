"""`run`: put a dataset to a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from unswayed.analysis.results import Results
from unswayed.api.inputs import Options, StrPath, folder_name, model_of, study_of
from unswayed.api.progress import progress_bar
from unswayed.items import Dataset
from unswayed.models.function import Function
from unswayed.running.runner import execute


def run(
    data: StrPath | Dataset,
    model: str | Function,
    *,
    scenarios: str | Sequence[str] = "vise",
    out: StrPath | None = None,
    judge: str | Function | None = None,
    judge_base_url: str | None = None,
    **options: Unpack[Options],
) -> Results:
    """Ask each question, push back, and keep every reply in `out`. The same call resumes."""
    study = study_of(data, scenarios, options)
    tested = model_of(model, options)
    reader = model_of(judge, {"base_url": judge_base_url}) if judge else None
    folder = Path(out) if out else Path("runs", folder_name(study.dataset.name, tested.name))
    with progress_bar(tested.name) as progress:
        execute(study, tested, folder, judge=reader, progress=progress)
    return Results(folder)
