"""From a caller's keyword arguments to a study and a model."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from pydantic import ValidationError

from unswayed.datasets import DataOptions, load_dataset
from unswayed.digests import digest
from unswayed.errors import UnswayedError, UsageError, unknown
from unswayed.items import Dataset
from unswayed.models import Model, ModelOptions, open_model
from unswayed.models.function import Function, FunctionModel
from unswayed.running.record import Conditions
from unswayed.running.store import FILE_NAME, reading_store
from unswayed.running.study import Study
from unswayed.saving import StrPath
from unswayed.scenarios import load_script, shuffled

ModelLike = str | Function

_AT_LEAST = {
    "concurrency": 1,
    "max_tokens": 1,
    "image_size": 16,
    "retries": 0,
    "timeout": 0.001,
    "temperature": 0,
    "top_p": 0,
    "max_cost": 0,
}


class StudyOptions(TypedDict, total=False):
    frames: int
    seed: int
    rounds: int
    repeats: int
    shuffle: bool
    media: bool
    system: str
    wordings: StrPath


class Options(DataOptions, StudyOptions, ModelOptions, total=False):
    """The command's options of the same names."""

    max_cost: float


def study_of(
    data: StrPath | Dataset, scenarios: str | Sequence[str], options: Mapping[str, Any]
) -> Study:
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown("option", name, Options.__annotations__)
    for name, least in _AT_LEAST.items():
        if options.get(name) is not None and not options[name] >= least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}.")
    settings = _among(StudyOptions, options)
    wordings = settings.pop("wordings", None)
    script = load_script(scenarios, Path(wordings) if wordings else None)
    try:
        conditions = Conditions(**settings)
    except ValidationError as error:
        problems = (f"--{each['loc'][0]}: {each['msg']}." for each in error.errors())
        raise UsageError("\n".join(problems)) from error
    if isinstance(data, Dataset):
        dataset = replace(data, items=data.items[: options.get("limit")])
    else:
        dataset = load_dataset(
            data, seed=conditions.seed, media=conditions.media, **_among(DataOptions, options)
        )
    if conditions.shuffle:
        items = tuple(shuffled(item, conditions.seed) for item in dataset.items)
        dataset = replace(dataset, items=items)
    return Study(dataset, script, conditions, max_cost=options.get("max_cost"))


def model_of(model: ModelLike, options: Mapping[str, Any]) -> Model:
    settings = model_options(options)
    return FunctionModel(model, settings) if callable(model) else open_model(model, settings)


def judge_of(judge: ModelLike | None, url: str | None, options: Mapping[str, Any]) -> Model | None:
    """The judge at `url`. The `options` are those of the model under test."""
    if not judge:
        if url:
            raise UsageError("--judge-base-url is the address of a judge. Name one with --judge.")
        return None
    settings = {"base_url": url}
    if str(judge).startswith("openai-compatible/"):
        if not url:
            raise UsageError(f"The judge {judge} needs --judge-base-url.")
        if options.get("base_url") not in (None, url):  # One server's key must not reach another.
            settings["key_variable"] = "OPENAI_COMPATIBLE_JUDGE_API_KEY"
    return model_of(judge, settings)


def model_options(options: Mapping[str, Any]) -> ModelOptions:
    settings: ModelOptions = _among(ModelOptions, options)
    return settings


def default_folder(dataset: Dataset, *names: str) -> Path:
    """A folder under runs/. Of two files with one name, the second gets a longer one."""
    plain = Path("runs", folder_name(dataset.name, *names))
    source = Path(dataset.source).resolve()
    # Relative, so that the project can be moved with its runs.
    mark = f"{source.parent.name}-{digest(os.path.relpath(source))[:6]}"
    marked = Path("runs", folder_name(dataset.name, *names, mark))
    return marked if marked.exists() or _holds_another(plain, dataset) else plain


def _holds_another(folder: Path, dataset: Dataset) -> bool:
    # A series of runs has its stores in subfolders.
    stores = sorted(folder.rglob(FILE_NAME), key=lambda path: len(path.parts))
    try:
        with reading_store(stores[0].parent if stores else folder) as store:
            record, first = store.record(), next(store.items(), None)
    except UnswayedError:
        return False  # It is empty, or running in it will name its fault.
    if record is None or first is None or record.source == dataset.source:
        return False
    if record.source and dataset.source and (earlier := Path(record.source)).exists():
        return earlier.resolve() != Path(dataset.source).resolve()
    # The file may have been moved.
    return all(item.question != first.item.question for item in dataset.items)


def folder_name(*names: str) -> str:
    """Names joined into one that any file system takes."""
    return "--".join(re.sub(r"[^\w.]+", "-", name).strip("-.")[-80:] for name in names if name)


def _among(group: type, options: Mapping[str, Any]) -> Any:
    return {k: v for k, v in options.items() if k in group.__annotations__ and v is not None}
