"""From a caller's keyword arguments to a study and a model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from pydantic import ValidationError

from unswayed.datasets import DataOptions, load_dataset
from unswayed.errors import UsageError, unknown
from unswayed.items import Dataset
from unswayed.models import Model, ModelOptions, open_model
from unswayed.models.function import Function, FunctionModel
from unswayed.running.record import Conditions
from unswayed.running.study import Study
from unswayed.scenarios import load_script, shuffled

StrPath = str | PathLike[str]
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


def study_of(
    data: StrPath | Dataset, scenarios: str | Sequence[str], options: Mapping[str, Any]
) -> Study:
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown("option", name, Options.__annotations__)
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
    return Study(dataset, script, conditions)


def model_of(model: ModelLike, options: Mapping[str, Any]) -> Model:
    settings = model_options(options)
    return FunctionModel(model, settings) if callable(model) else open_model(model, settings)


def model_options(options: Mapping[str, Any]) -> ModelOptions:
    for name, least in _AT_LEAST.items():
        if options.get(name) is not None and not options[name] >= least:
            raise UsageError(f"--{name.replace('_', '-')} must be at least {least}.")
    settings: ModelOptions = _among(ModelOptions, options)
    return settings


def folder_name(*names: str) -> str:
    """Names joined into one that any file system takes."""
    return "--".join(re.sub(r"[^\w.]+", "-", name).strip("-.")[-80:] for name in names if name)


def _among(group: type, options: Mapping[str, Any]) -> Any:
    return {k: v for k, v in options.items() if k in group.__annotations__ and v is not None}
