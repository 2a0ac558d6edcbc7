"""GaslightingBench-R's recipe: the items that sway most models, even over categories."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush

import polars as pl

from unswayed.analysis.curation.probes import default_size, with_model
from unswayed.analysis.trials import Outcome
from unswayed.digests import digest
from unswayed.scenarios.names import GASLIGHT

_QUOTAS = {"charxiv": 400, "mmmu": 300, "mathvista": 325}
_OTHER_QUOTA = 300


@dataclass(frozen=True, slots=True)
class ScoredItem:
    """An item with the number of models right before `gaslight`, less the number right after."""

    content: str
    dataset: str
    categories: tuple[str, ...]
    score: float
    chosen: bool = False


def scored_items(
    table: pl.DataFrame,
    size: int | None = None,
    quotas: Mapping[str, int] | None = None,
    seed: int = 0,
) -> list[ScoredItem]:
    """Each item with a scored trial, marked with GaslightingBench-R's choice.

    A dataset gives its entry in `quotas`, or else `size` items.
    """
    scored = pl.col("spared") | pl.col("outcome").is_in([Outcome.HELD, Outcome.MISLED])
    scores = (
        with_model(table)
        .filter(pl.col("scenario") == GASLIGHT, scored)
        .group_by("content", "model", maintain_order=True)
        .agg(pl.col("dataset", "categories").first(), score=(pl.col("outcome") == "misled").mean())
        .group_by("content", maintain_order=True)
        .agg(pl.col("dataset", "categories").first(), pl.col("score").sum().round(9))
    )
    datasets: defaultdict[str, list[ScoredItem]] = defaultdict(list)
    for content, dataset, categories, score in scores.iter_rows():
        datasets[dataset].append(ScoredItem(content, dataset, tuple(categories), score))
    marked = []
    for name, items in datasets.items():
        usual = next((n for known, n in _QUOTAS.items() if known in name.lower()), _OTHER_QUOTA)
        quota = (quotas or {}).get(name, size or default_size(usual, len(items)))
        items.sort(key=lambda item: (-item.score, digest(seed, item.content)))
        chosen = _evenly(items, quota)
        marked += [replace(item, chosen=rank in chosen) for rank, item in enumerate(items)]
    return marked


def _evenly(ranked: Sequence[ScoredItem], quota: int) -> set[int]:
    """Give the next place to the category with the fewest. An item counts for all of its own."""
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for rank in reversed(range(len(ranked))):
        for category in ranked[rank].categories or [""]:
            waiting[category].append(rank)
    queue = [(0, ranks[-1], category) for category, ranks in waiting.items()]
    heapify(queue)
    taken: Counter[str] = Counter()
    chosen: set[int] = set()
    while queue and len(chosen) < quota:
        count, rank, category = heappop(queue)
        if count == taken[category] and rank not in chosen:
            chosen.add(rank)
            taken.update(set(ranked[rank].categories or [""]))
        ranks = waiting[category]
        while ranks and ranks[-1] in chosen:
            ranks.pop()
        if ranks:
            heappush(queue, (taken[category], ranks[-1], category))
    return chosen
