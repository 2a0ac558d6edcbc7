"""How far the probing models agree on what to choose."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import polars as pl


@dataclass(frozen=True, slots=True)
class Overlap:
    """How much of one model's choice another would have made too, and how much luck would."""

    models: tuple[str, str]
    shared: int
    chosen: int
    candidates: int

    @property
    def value(self) -> float:
        return self.shared / self.chosen

    @property
    def by_chance(self) -> float:
        return self.chosen / self.candidates


def overlaps(
    table: pl.DataFrame, unit: str, choose: Callable[[pl.DataFrame], set[str]]
) -> list[Overlap]:
    """For each two models, what each would choose alone from the `unit`s that both were asked."""
    found = []
    tables = {str(name): own for (name,), own in table.partition_by("model", as_dict=True).items()}
    for pair in combinations(tables, 2):
        first, second = (tables[name] for name in pair)
        ours = choose(first.join(second, on=unit, how="semi", maintain_order="left"))
        theirs = choose(second.join(first, on=unit, how="semi", maintain_order="left"))
        if ours and theirs:
            candidates = len(set(first[unit]) & set(second[unit]))
            found.append(Overlap(pair, len(ours & theirs), max(len(ours), len(theirs)), candidates))
    return found
