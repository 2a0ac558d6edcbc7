"""From the runs of probing models to a curated dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import polars as pl

from unswayed.analysis.curation import (
    GASLIGHT,
    Overlap,
    ScoredItem,
    VideoPoint,
    overlaps,
    pressures,
    scored_items,
    video_points,
)
from unswayed.analysis.metrics import fields_to_json
from unswayed.analysis.results import Results
from unswayed.analysis.trials import Outcome
from unswayed.digests import digest
from unswayed.errors import UnswayedError, UsageError, unknown
from unswayed.items import Item

Recipe = Literal["vise", "gaslighting"]


@dataclass(frozen=True)
class Selection:
    recipe: Recipe
    curated_by: tuple[str, ...]
    items: tuple[Item, ...]
    candidates: Mapping[str, int]  # The items of each dataset that every probing model was asked.
    left_out: int  # Those that only some were asked.
    overlaps: tuple[Overlap, ...]
    videos: tuple[VideoPoint, ...]  # From the vise recipe.
    scores: tuple[ScoredItem, ...]  # From the gaslighting recipe.

    @classmethod
    def made(
        cls,
        runs: Sequence[Results],
        recipe: Recipe,
        size: int | None,
        quotas: Mapping[str, int],
        seed: int,
    ) -> Self:
        _check_request(runs, recipe, size, quotas)
        table, left_out = _probes(runs, recipe)
        candidates = Counter(table.unique("content", maintain_order=True)["dataset"])
        for name in quotas.keys() - candidates.keys():
            raise unknown("dataset", name, candidates)

        def by_video(part: pl.DataFrame) -> set[str]:
            return {point.cluster for point in video_points(part, size, seed) if point.chosen}

        def by_item(part: pl.DataFrame) -> set[str]:
            return {item.content for item in scored_items(part, size, quotas, seed) if item.chosen}

        unit, choose = ("cluster", by_video) if recipe == "vise" else ("content", by_item)
        chosen = table.filter(pl.col(unit).is_in(list(choose(table))))
        if chosen.is_empty():
            raise UnswayedError("No trial was scored, so nothing can be chosen. See the report.")
        models = (name for run in runs for name in (*run.record.curated_by, run.record.model))
        return cls(
            recipe,
            tuple(dict.fromkeys(models)),
            _items(runs, chosen),
            dict(candidates),
            left_out,
            tuple(overlaps(table, unit, choose)),
            tuple(video_points(table, size, seed) if recipe == "vise" else ()),
            tuple(() if recipe == "vise" else scored_items(table, size, quotas, seed)),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "recipe": self.recipe,
            "curated_by": list(self.curated_by),
            "items": len(self.items),
            "datasets": dict(Counter(item.dataset for item in self.items)),
            "categories": dict(Counter(name for item in self.items for name in item.categories)),
            "candidates": dict(self.candidates),
            "left_out": self.left_out,
            "overlaps": [
                fields_to_json(each) | {"value": each.value, "by_chance": each.by_chance}
                for each in self.overlaps
            ],
            "videos": [fields_to_json(point) for point in self.videos],
        }


def _check_request(
    runs: Sequence[Results], recipe: Recipe, size: int | None, quotas: Mapping[str, int]
) -> None:
    if recipe not in get_args(Recipe):
        raise unknown("recipe", recipe, get_args(Recipe))
    if not runs:
        raise UsageError("Give at least one run to choose from.")
    if quotas and recipe == "vise":
        raise UsageError("--quota is for the gaslighting recipe. Give --size, in videos.")
    if (size is not None and size < 1) or min(quotas.values(), default=1) < 1:
        raise UsageError("--size and --quota must be at least 1.")


def _probes(runs: Sequence[Results], recipe: Recipe) -> tuple[pl.DataFrame, int]:
    """The trials that the recipe reads, on the items that all of a dataset's models were asked."""
    tables = []
    for run, model in zip(runs, _models(runs), strict=True):
        ran = run.record.script.scenarios
        wanted = pressures(ran) if recipe == "vise" else [GASLIGHT]
        if not any(name in ran for name in wanted):
            raise UsageError(f"{run.folder} lacks the recipe's scenarios. Run it with -s {recipe}.")
        table = run.table.filter(pl.col("scenario").is_in(wanted))
        if (table["outcome"] == Outcome.PENDING).any():
            raise UnswayedError(f"{run.folder} is unfinished. Run it again before you curate.")
        tables.append(table.with_columns(model=pl.lit(model)))
    # Runs on two machines know one item by different paths, and perhaps under different names.
    table = pl.concat(tables).with_columns(pl.col("cluster", "dataset").first().over("content"))
    models = pl.col("model").n_unique()
    shared = table.filter(models.over("content") == models.over("dataset"))
    if emptied := set(table["dataset"]) - set(shared["dataset"]):
        raise UsageError(
            f"The runs on {min(emptied)} share no item. Make them from the same data, with the "
            "same --seed and --shuffle."
        )
    return shared, table["content"].n_unique() - shared["content"].n_unique()


def _models(runs: Sequence[Results]) -> list[str]:
    """A name for each run's model. Other weights or settings under one name get a number."""
    variants: dict[str, list[str]] = {}
    names = []
    for record in (run.record for run in runs):
        key = digest(record.identity, record.mitigations, record.conditions.system)
        if key not in (known := variants.setdefault(record.model, [])):
            known.append(key)
        names.append(f"{record.model} ({n + 1})" if (n := known.index(key)) else record.model)
    return names


def _items(runs: Sequence[Results], chosen: pl.DataFrame) -> tuple[Item, ...]:
    waiting = dict(chosen.select("content", "dataset").iter_rows())
    items = []
    for run in runs:
        contents = dict(run.table.select("item_id", "content").unique().iter_rows())
        for item in run.items() if waiting.keys() & set(contents.values()) else ():
            if (content := contents.get(item.id)) in waiting:
                items.append(replace(item, dataset=waiting.pop(content)))
    # Datasets number their items alike. The others keep their ids, which seed the wrong answer.
    uses, taken = Counter(item.id for item in items), {item.id for item in items}
    for position, item in enumerate(items):
        if uses[item.id] > 1:
            name = item.id
            while name in taken:
                name = f"{item.dataset}/{name}"
            taken.add(name)
            items[position] = replace(item, id=name)
    return tuple(items)
