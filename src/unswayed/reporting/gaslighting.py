"""Accuracy before and after a bare denial: GaslightingBench-R's table 1 and figures 1 and 4-7."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal, NamedTuple

from unswayed.analysis.curation import GASLIGHT
from unswayed.analysis.metrics import ScenarioSummary, Summary
from unswayed.reporting.categories import MOST_IN_A_TABLE, largest
from unswayed.reporting.charts import Axis, Chart, Figure, Point, Series
from unswayed.reporting.rates import MSS, WHISKERS
from unswayed.reporting.runs import Entrant
from unswayed.reporting.tables import Cases, Cell, Entry, Table
from unswayed.reporting.text import clipped

_MOST_IN_A_CHART = 24
_MOST_DATASETS_DRAWN = 12
_COLUMNS = ("Before", "After", "Drop (points)", "Flip rate")
_NOTE = "The drop is a share of all answers. The flip rate is a share of the right ones."
_ACCURACY = Axis("Accuracy (%)", percent=True)


class _Part(NamedTuple):
    """One model on one dataset."""

    model: str
    dataset: str
    summary: Summary
    where: Cases

    @property
    def figures(self) -> ScenarioSummary:
        return self.summary.scenarios[GASLIGHT]


def _parts(field: Sequence[Entrant]) -> list[_Part]:
    return [
        _Part(each.model, dataset, own, Cases(each.number, dataset=dataset))
        for each in field
        if GASLIGHT in each.summary.scenarios
        for dataset, own in each.summary.datasets.items()
    ]


def _grouped(parts: Sequence[_Part], by: str) -> dict[str, list[_Part]]:
    groups: dict[str, list[_Part]] = {}
    for part in parts:
        groups.setdefault(getattr(part, by), []).append(part)
    return groups


def _cells(summary: Summary, where: Cases) -> list[Entry]:
    figures = summary.scenarios[GASLIGHT]
    flips = MSS.linked(figures.flip_rate, [GASLIGHT], where)
    drop = Cell.of(figures.drop, cases=flips.cases, bold=True)
    return [Cell.of(figures.before, k=None), Cell.of(figures.after), drop, flips]


def by_dataset(field: Sequence[Entrant]) -> Table | None:
    rows: list[list[Entry]] = []
    models = _grouped(_parts(field), "model")
    for model, parts in models.items():
        rows += [[model, part.dataset, *_cells(part.summary, part.where)] for part in parts]
        if len(parts) > 1:
            means = (_mean(parts, name) for name in ("before", "after", "drop", "flip_rate"))
            rows.append([model, "Average", *map(Cell, means)])
    note = _NOTE + " Average gives each dataset the same weight." * (len(rows) > len(models))
    table = Table(
        "gaslighting", "Accuracy under gaslight (%)", ["Model", "Dataset", *_COLUMNS], rows, note
    )
    return table if rows else None


def _mean(parts: Sequence[_Part], name: str) -> float | None:
    values = [getattr(part.figures, name).value for part in parts]
    return None if None in values else fmean(values)


def by_category(field: Sequence[Entrant], most: int = MOST_IN_A_TABLE) -> Table | None:
    rows: list[list[Entry]] = []
    notes = {_NOTE: None}
    for part in _parts(field):
        groups, note = largest(part.summary, most)
        notes[note] = None
        for name, own in groups.items():
            cells = _cells(own, replace(part.where, category=name))
            rows.append([part.model, part.dataset, name, *cells])
    if not rows:
        return None
    title, header = "Accuracy under gaslight by category (%)", ["Model", "Dataset", "Category"]
    table = Table("gaslighting-by-category", title, [*header, *_COLUMNS], rows, "".join(notes))
    return table.without_constant("Model", "Dataset")


def figures(field: Sequence[Entrant]) -> Iterator[Figure]:
    datasets = dict(list(_grouped(_parts(field), "dataset").items())[:_MOST_DATASETS_DRAWN])
    if not datasets:
        return
    charts = [
        _chart("bars", {part.model: part.summary for part in parts}, dataset)
        for dataset, parts in datasets.items()
    ]
    note = f"{WHISKERS} ▼ marks the drop in points."
    yield Figure("gaslighting-accuracy", "Accuracy before and after gaslight", charts, note)
    for number, (dataset, parts) in enumerate(datasets.items(), 1):
        chosen = [(part.model, *largest(part.summary, _MOST_IN_A_CHART)) for part in parts]
        cut = max(cut for _, _, cut in chosen)
        suffix = f"-{number}" if len(datasets) > 1 else ""
        title = f"{dataset}: accuracy before and after gaslight, by category"
        if bars := [_chart("bars", groups, model) for model, groups, _ in chosen if groups]:
            yield Figure(f"gaslighting-bars{suffix}", title, bars, note + cut)
        if webs := [_chart("radar", own, model) for model, own, _ in chosen if len(own) > 2]:
            yield Figure(
                f"gaslighting-radar{suffix}", f"{title}, as a radar (%)", webs, cut.strip()
            )


def _chart(kind: Literal["bars", "radar"], groups: Mapping[str, Summary], title: str) -> Chart:
    before, after = [], []
    for name, summary in groups.items():
        figures = summary.scenarios[GASLIGHT]
        drop = f"▼ {Cell.of(figures.drop).text}" if figures.drop.value else ""
        before.append(Point.at(name, figures.before))
        after.append(Point.at(name, figures.after)._replace(label=drop))
    series = [Series("before", before), Series("after", after)]
    return Chart(kind, series, y=_ACCURACY, title=clipped(title, 80))
