"""From the runs of probing models to a curated dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import polars as pl

from unswayed.analysis.curation.gaslighting import ScoredItem, scored_items
from unswayed.analysis.curation.overlap import Overlap, overlaps
from unswayed.analysis.curation.probes import Recipe, probes_of
from unswayed.analysis.curation.vise import VideoPoint, video_points
from unswayed.analysis.metrics import fields_to_json
from unswayed.analysis.results import Results
from unswayed.errors import UnswayedError, UsageError, unknown
from unswayed.items import Item


@dataclass(frozen=True)
class CuratedSet:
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
        table, left_out = probes_of(runs, recipe)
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
