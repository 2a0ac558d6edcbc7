"""`run`: put a dataset to a model, or to several in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from unswayed.api.inputs import (
    ModelLike,
    Options,
    default_folder,
    folder_name,
    judge_of,
    model_of,
    model_options,
    study_of,
)
from unswayed.api.progress import progress_bar
from unswayed.api.results import Run
from unswayed.errors import UsageError
from unswayed.items import Dataset
from unswayed.mitigations import implied_options, split_specs, treatments
from unswayed.models import HOSTED, Model
from unswayed.models.hosted.capping import cap_cost
from unswayed.running import estimate as estimating
from unswayed.running.runner import execute
from unswayed.running.shards import shard
from unswayed.running.study import Study
from unswayed.running.workers import on_workers
from unswayed.saving import StrPath


class RunOptions(Options, total=False):
    scenarios: str | Sequence[str]
    out: StrPath
    mitigate: str | Sequence[str]
    judge: ModelLike
    judge_base_url: str
    shard: str
    workers: int
    ray_address: str
    gpus_per_worker: float


def run(data: StrPath | Dataset, model: ModelLike, **options: Unpack[RunOptions]) -> Run:
    """Ask each question, push back, and keep every reply in `out`. The same call resumes."""
    [plan] = _plans(data, [model], options)
    return plan.carry_out()


def run_each(
    data: StrPath | Dataset, models: Sequence[ModelLike], **options: Unpack[RunOptions]
) -> list[Run]:
    """Run the models one after another. Several get a folder each inside `out`."""
    return [plan.carry_out() for plan in _plans(data, models, options)]


def estimate(
    data: StrPath | Dataset, model: ModelLike, **options: Unpack[RunOptions]
) -> estimating.Estimate:
    """The calls, tokens and cost that `run` with the same arguments has ahead of it."""
    [result] = estimate_each(data, [model], **options)
    return result


def estimate_each(
    data: StrPath | Dataset, models: Sequence[ModelLike], **options: Unpack[RunOptions]
) -> list[estimating.Estimate]:
    alone = {name: value for name, value in options.items() if name not in _CLUSTER}
    plans = _plans(data, models, alone)
    return [estimating.estimate(p.study, p.model, p.folder, p.judge) for p in plans]


_CLUSTER = ("workers", "ray_address", "gpus_per_worker")


@dataclass(frozen=True)
class _Plan:
    study: Study
    model: Model
    judge: Model | None
    folder: Path

    def carry_out(self) -> Run:
        with progress_bar(self.model.name) as progress:
            execute(self.study, self.model, self.folder, judge=self.judge, progress=progress)
        return Run(self.folder)


def _plans(
    data: StrPath | Dataset, models: Sequence[ModelLike], options: Mapping[str, Any]
) -> list[_Plan]:
    """Every model is checked before the first one starts."""
    own = RunOptions.__annotations__.keys() - Options.__annotations__.keys()
    shared = {name: value for name, value in options.items() if name not in own}
    specs = split_specs(options.get("mitigate") or ())
    opened = [_opened(model, {**implied_options(specs, model), **options}) for model in models]
    judge = judge_of(options.get("judge"), options.get("judge_base_url"), options)
    study = study_of(data, options.get("scenarios") or "vise", shared)
    if options.get("shard"):
        study = shard(study, options["shard"])
    part = "shard-{}-of-{}".format(*study.shard) if study.shard else ""

    def folder(model: Model) -> Path:
        if not options.get("out"):
            return default_folder(study.dataset, model.name, *specs, part)
        return Path(options["out"], folder_name(model.name) if len(models) > 1 else "")

    folders = [folder(model) for model in opened]
    if len(set(folders)) < len(folders):
        raise UsageError("Two of the models would share a folder. Name each model once.")
    cap_cost(study.max_cost, [*opened, judge], folders)
    if options.get("workers") is None:
        for model in opened:
            _ = model.identity  # Finds or fetches a local model's files.
    return [
        _Plan(replace(study, treatments=treatments(specs, model, study)), model, judge, place)
        for model, place in zip(opened, folders, strict=True)
    ]


def _opened(model: ModelLike, options: Mapping[str, Any]) -> Model:
    count, address, gpus = (options.get(name) for name in _CLUSTER)
    if count is None:
        if address is not None or gpus is not None:
            raise UsageError("--ray-address and --gpus-per-worker need --workers N.")
        return model_of(model, options)
    if not isinstance(model, str):
        raise UsageError('Workers open a model by name. Give it as "python/module:function".')
    if options.get("max_cost") is not None and model.partition("/")[0] in HOSTED:
        raise UsageError(
            "--max-cost cannot hold across --workers. Raise --concurrency in one process instead."
        )
    return on_workers(model, model_options(options), count, address, gpus)
