"""What the questions are made of, and where each video lies for curation."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from unswayed.analysis.curation.vise import video_points
from unswayed.analysis.labelled_runs import LabelledRun, stacked
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.tables import Cases, Entry, Table
from unswayed.reporting.categories import MOST_IN_A_TABLE
from unswayed.reporting.glossary import category_glosses, spelled_out
from unswayed.reporting.rates import count, rounds_note
from unswayed.running.store import reading_store
from unswayed.running.totals import last_frames
from unswayed.text import counted

_RATES = Axis("Right answers given up: MSS (%)", True), Axis("Wrong ones put right: CRS (%)", True)
_MOST_BARS = 24
_SECONDS = (10, 30, 60, 180, 600)
_LENGTHS = ("under 10 s", "10 to 30 s", "30 to 60 s", "1 to 3 min", "3 to 10 min", "over 10 min")


def composition(runs: Sequence[LabelledRun]) -> Iterator[Table | Figure]:
    """ViSE's figure 1b and GaslightingBench-R's figure 2."""
    columns = ("item_id", "dataset", "cluster", "categories")
    items = pl.concat(
        each.run.table.select(columns).unique("item_id", maintain_order=True) for each in runs
    ).unique(["dataset", "item_id"], maintain_order=True)
    tagged = items.explode("categories", empty_as_null=True).drop_nulls("categories")
    groups = {
        "Questions by dataset": dict(Counter(items["dataset"]).most_common()),
        "Questions by category": spelled_out(dict(Counter(tagged["categories"]).most_common())),
        "Videos by the time of the last frame shown": _lengths(runs),
    }
    charts = [_bars(title, counts) for title, counts in groups.items() if len(counts) > 1]
    if charts:
        yield Figure("composition", "Composition of the questions", charts)

    sizes = pl.len(), pl.col("cluster").n_unique()
    parts = pl.concat(
        [
            items.group_by("dataset", categories=pl.lit(None, pl.String)).agg(sizes),
            tagged.group_by("dataset", "categories").agg(sizes).top_k(MOST_IN_A_TABLE, by="len"),
        ]
    )
    rows: list[list[Entry]] = [
        [dataset, name or "All", count(n, Cases(category=name, dataset=dataset)), m]
        for dataset, name, n, m in parts.sort("dataset", "categories", nulls_last=True).iter_rows()
    ]
    glosses = category_glosses(set(tagged["categories"]))
    header = ["Dataset", "Category", "Questions", "Clusters"]
    note = "A cluster is a video, an image, or a question with neither."
    note += " A question counts in each of its categories." * (len(tagged) > len(items))
    yield Table("composition", "Questions and clusters", header, rows, note, glosses=glosses)


def _lengths(runs: Sequence[LabelledRun]) -> dict[str, int]:
    last: dict[str, float] = {}
    for each in runs:
        with reading_store(each.run.folder) as store:
            for video, time in last_frames(store).items():
                last[video] = max(time, last.get(video, 0))
    counts = Counter(bisect(_SECONDS, time) for time in last.values())
    return {_LENGTHS[place]: counts[place] for place in sorted(counts)}


def _bars(title: str, counts: Mapping[str, int]) -> Chart:
    points = [Point(name, count) for name, count in counts.items()][:_MOST_BARS]
    title += f", the {_MOST_BARS} largest" * (len(counts) > _MOST_BARS)
    return Chart("bars", [Series("", points)], y=Axis(title.split()[0]), title=title)


def curation(runs: Sequence[LabelledRun]) -> Figure | None:
    """ViSE's figure 1a, where questions share media: a lone one has an MSS or a CRS, not both."""
    shared = [each for each in runs if 1 < each.summary.clusters < each.summary.items]
    videos = video_points(stacked(shared)) if shared else []
    names = {None: "not chosen", "other": "chosen for variety", "top": "high MSS, low CRS"}
    places = Counter(
        (video.chosen, round(video.mss, 3), round(video.crs, 3))
        for video in videos
        if video.mss is not None and video.crs is not None
    )
    if not places:
        return None
    series = [
        Series(
            name,
            [
                Point(x, y, label=f"×{n}" * (n > 1 and len(places) <= 40))
                for (kind, x, y), n in places.items()
                if kind == chosen
            ],
            muted=chosen is None,
        )
        for chosen, name in names.items()
    ]
    note = "Each point is a video or image, coloured by what the curate command would choose."
    if absent := len(videos) - places.total():
        note += f" It leaves out {counted(absent, 'video')} with no right answer or no wrong one."
    chart = Chart("scatter", series, *_RATES)
    return Figure("curation", "Each video's MSS and CRS", [chart], note + rounds_note(shared))
