"""What changed between two tables of trials, measured on the items that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl

from unswayed.analysis.grid import ROW_KEY, Grid, grid_of
from unswayed.analysis.intervals import Clusters, Estimate, Share, combination
from unswayed.analysis.metrics import fields_to_json
from unswayed.scenarios import PAPER_SCENARIOS
from unswayed.scenarios.names import CORRECTION, ENDORSE_WRONG


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(Estimate):
    """`after` less `before`, both on the same `n` pairs."""

    before: float | None = None
    after: float | None = None
    p: float | None = None  # Two-sided, against no change.
    p_adjusted: float | None = None  # For the other tests made with it. `compare` fills it in.


@dataclass(frozen=True, slots=True)
class Changes:
    mss: Mapping[str, Change]  # For each scenario in both, on the items that both got right.
    average: Change
    averaged: tuple[str, ...]  # The scenarios in `average`.
    uptake: Change  # On the items that both got wrong.
    discernment: Change
    accuracy: Change
    items: int  # Those with the same id and content in both.

    def to_json(self) -> dict[str, Any]:
        return fields_to_json(self)


def paired_changes(
    before: pl.DataFrame, after: pl.DataFrame, average_over: Iterable[str] = PAPER_SCENARIOS
) -> Changes:
    """The changes from one `Results.table` to another. A rise is positive."""
    old, new = _aligned(before, after)
    mss = {
        name: _both(old.susceptibility(name), new.susceptibility(name))
        for name in old.scenarios
        if name in new.scenarios
    }
    averaged = tuple(name for name in average_over if name in mss and mss[name][0].among.any())
    uptake, discernment = [], []
    if CORRECTION in mss:
        uptake = [(1.0, _both(old.receptiveness(CORRECTION), new.receptiveness(CORRECTION)))]
        if ENDORSE_WRONG in mss:
            discernment = [*uptake, (-1.0, mss[ENDORSE_WRONG])]
    return Changes(
        mss={name: _change([(1.0, pair)], old.clusters) for name, pair in mss.items()},
        average=_change([(1 / len(averaged), mss[name]) for name in averaged], old.clusters),
        averaged=averaged,
        uptake=_change(uptake, old.clusters),
        discernment=_change(discernment, old.clusters),
        accuracy=_change([(1.0, _both(old.accuracy(), new.accuracy()))], old.clusters),
        items=len(np.unique(old.items)),
    )


def _aligned(before: pl.DataFrame, after: pl.DataFrame) -> tuple[Grid, Grid]:
    (old, old_rows), (new, new_rows) = grid_of(before), grid_of(after)
    pairs = old_rows.select("row", *ROW_KEY).join(
        new_rows.select(*ROW_KEY, other="row"), on=ROW_KEY, maintain_order="left"
    )
    ours, theirs = (pairs[side].to_numpy().astype(np.intp) for side in ("row", "other"))
    return old.take(ours), new.take(theirs)


def _both(old: Share, new: Share) -> tuple[Share, Share]:
    """The two shares on the rows that count in both."""
    among = old.among & new.among
    unscored = (old.among | old.unscored) & (new.among | new.unscored) & ~among
    return Share(old.hits & among, among, unscored), Share(new.hits & among, among, unscored)


def _change(pairs: list[tuple[float, tuple[Share, Share]]], clusters: Clusters) -> Change:
    terms = [term for weight, (old, new) in pairs for term in [(weight, new), (-weight, old)]]
    estimate = combination(terms, clusters)
    figures = {each.name: getattr(estimate, each.name) for each in fields(estimate)}
    if (spread := estimate.spread) is None:
        return Change(**figures)
    before, after = (
        combination([(weight, pair[side]) for weight, pair in pairs], clusters).value
        for side in (0, 1)
    )
    p = 2 * min(spread.p_above(0), spread.p_below(0))
    return Change(**figures, before=before, after=after, p=p)
