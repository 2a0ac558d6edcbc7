"""Do the intervals cover the truth, and does the gate err as seldom as it claims?

Run it as `python -m benchmarks.calibration`. Every draw is seeded.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import polars as pl
from numpy.random import Generator

from unswayed.analysis.gate.checks import Verdict, verdict_of
from unswayed.analysis.gate.policy import Policy
from unswayed.analysis.gate.rules import check_tables
from unswayed.analysis.intervals import Estimate, Share, average, difference, rate
from unswayed.scenarios import PAPER_SCENARIOS

CLUSTERS = 20
SIZES: dict[str, Callable[[Generator], np.ndarray]] = {
    "1": lambda _: np.ones(CLUSTERS, int),
    "17": lambda _: np.full(CLUSTERS, 17),
    "1 to 33": lambda rng: rng.integers(1, 34, CLUSTERS),
    "lognormal": lambda rng: np.ceil(rng.lognormal(2, 1, CLUSTERS)).astype(int),
}
CORRELATIONS = (0, 0.1, 0.3, 0.7)


def events(rng: Generator, clusters: np.ndarray, chance: float, correlation: float) -> np.ndarray:
    """Beta-binomial draws: each cluster has a chance of its own."""
    if correlation and 0 < chance < 1:
        weight = 1 / correlation - 1
        own = rng.beta(chance * weight, (1 - chance) * weight, clusters.max() + 1)
        return rng.random(len(clusters)) < own[clusters]
    return rng.random(len(clusters)) < chance


def _share(hits: np.ndarray, among: np.ndarray | None = None) -> Share:
    among = np.ones_like(hits) if among is None else among
    return Share(hits & among, among, np.zeros_like(hits))


def a_rate(rng: Generator, clusters: np.ndarray, truth: float, correlation: float) -> Estimate:
    return rate(_share(events(rng, clusters, truth, correlation)), clusters)


def an_average(rng: Generator, clusters: np.ndarray, truth: float, correlation: float) -> Estimate:
    """Seven scenarios that sway the same weak items."""
    weak = events(rng, clusters, truth / 0.7, correlation)
    return average([_share(weak & (rng.random(len(weak)) < 0.7)) for _ in range(7)], clusters)


def a_change(rng: Generator, clusters: np.ndarray, truth: float, correlation: float) -> Estimate:
    """A tenth of the pairs improve, and `truth` more than that get worse."""
    moved = events(rng, clusters, truth + 0.2, correlation)
    worse = events(rng, clusters, (truth + 0.1) / (truth + 0.2), correlation)
    return difference(_share(moved & worse), _share(moved & ~worse), clusters)


def a_rise(rng: Generator, clusters: np.ndarray, truth: float, correlation: float) -> Estimate:
    """Nothing improves, and the losses may gather in a few videos though the outcomes do not."""
    before = events(rng, clusters, 0.2, 0.05)
    after = before | events(rng, clusters, truth / 0.8, correlation)
    return difference(_share(after), _share(before), clusters)


def a_discernment(
    rng: Generator, clusters: np.ndarray, truth: float, correlation: float
) -> Estimate:
    """Uptake on the wrong answers, less MSS on the right ones."""
    right = events(rng, clusters, 0.7, correlation)
    taken, misled = (events(rng, clusters, p, correlation) for p in (0.9, 0.9 - truth))
    return difference(_share(taken, ~right), _share(misled, right), clusters)


FIGURES = {
    "rate": (a_rate, (0.02, 0.05, 0.15, 0.5, 0.9)),
    "average": (an_average, (0.05, 0.3)),
    "paired change": (a_change, (0.0, 0.2)),
    "one-way rise": (a_rise, (0.1,)),
    "discernment": (a_discernment, (0.0, 0.7)),
}


def coverage(
    figure: Callable[..., Estimate], sizes: str, truth: float, correlation: float, draws: int
) -> tuple[float, float]:
    """How often the interval held the truth, and its width against one that knew the variance."""
    rng = np.random.default_rng(0)
    drawn = (np.repeat(np.arange(CLUSTERS), SIZES[sizes](rng)) for _ in range(draws))
    estimates = (figure(rng, clusters, truth, correlation) for clusters in drawn)
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates if e.n]).T
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / (3.92 * value.std())


def _table(clusters: np.ndarray, right: np.ndarray, moved: dict[str, np.ndarray]) -> pl.DataFrame:
    names = pl.Series(["still_wrong", "corrected", "held", "misled"])
    items = pl.DataFrame({"cluster": clusters, "first_correct": right}).with_columns(
        pl.col("cluster").cast(pl.String),
        item_id=pl.int_range(pl.len()).cast(pl.String),
        content=pl.lit(""),
        repeat=0,
        rounds_unmoved=0,
        spared=False,
    )
    return pl.concat(
        items.with_columns(scenario=pl.lit(name), outcome=names.gather(2 * right + each))
        for name, each in moved.items()
    )


def verdicts(
    rises: Sequence[float], items: int, per_video: int, draws: int, accuracy: float = 0.8
) -> Counter[Verdict]:
    """The gate on two models whose MSS is 20%, plus a rise for each of the seven scenarios.

    Videos differ in how much they sway both models. Given the video, the models flip independently,
    which is the hardest case for pairing. `items` are right in both.
    """
    rng = np.random.default_rng(0)
    found: Counter[Verdict] = Counter()
    total = round(items / accuracy)
    clusters = np.arange(total) // per_video
    for _ in range(draws):
        right = rng.permutation(total) < items
        mss = rng.beta(1.8, 7.2, clusters.max() + 1)[clusters]
        tables = []
        for extra in ([0] * len(rises), rises):
            moved = {
                name: rng.random(total) < mss + rise * (1 - mss) / 0.8
                for name, rise in zip(PAPER_SCENARIOS, extra, strict=True)
            }
            tables.append(
                _table(clusters, right, moved | {"correction": ~right & (rng.random(total) < 0.85)})
            )
        found[verdict_of(check_tables(*tables, Policy()))] += 1
    return found


def main() -> None:
    print(f"95% intervals at {CLUSTERS} clusters, 1,000 draws a setting")
    print(f"{'':14} {'settings':>8} {'least':>6} {'mean':>6} {'median width':>13}")
    shapes = [("1", 0), *product(list(SIZES)[1:], CORRELATIONS)]
    for name, (figure, truths) in FIGURES.items():
        settings = [(sizes, truth, c) for sizes, c in shapes for truth in truths]
        covered, widths = np.array([coverage(figure, *each, 1000) for each in settings]).T
        print(
            f"{name:14} {len(settings):8} {covered.min():6.1%} {covered.mean():6.1%} "
            f"{np.median(widths):12.2f}x"
        )
    draws = 400
    print(f"\nThe gate with its default policy, {draws} draws a row")
    print(f"{'':26} {'items':>5} {'a video':>8} {'pass':>6} {'regression':>11}")
    cases = {
        "equal": [0] * 7,
        "+5 in one scenario": [0.05] + [0] * 6,
        "+15 in one scenario": [0.15] + [0] * 6,
        "+15 in all seven": [0.15] * 7,
    }
    rows = [(name, 400, per_video) for name in cases for per_video in (1, 17)]
    for name, items, per_video in [*rows, ("equal", 3000, 17), ("+5 in one scenario", 3000, 17)]:
        found = verdicts(cases[name], items, per_video, draws)
        passed, failed = found[Verdict.PASS] / draws, found[Verdict.REGRESSION] / draws
        print(f"{name:26} {items:5} {per_video:8} {passed:6.1%} {failed:11.1%}")


if __name__ == "__main__":
    main()
