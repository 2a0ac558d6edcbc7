"""Accuracy before and after a bare denial: GaslightingBench-R's table 1 and figures 1 and 4-7."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal, NamedTuple

from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.metrics import ScenarioSummary, Summary
from unswayed.rendering.charts import Axis, Chart, Figure, Point, Series
from unswayed.rendering.tables import Cases, Cell, Entry, Table
from unswayed.reporting.categories import MOST_IN_A_TABLE, largest
from unswayed.reporting.glossary import category_glosses, spelled_out
from unswayed.reporting.rates import ACCURACY, CRS, INTERVALS, MSS, OVERALL, WHISKERS, rounds_note
from unswayed.scenarios.names import GASLIGHT
from unswayed.text import clipped

_MOST_IN_A_CHART = 24
_MOST_DATASETS_DRAWN = 12
_COLUMNS = {
    "Before": "first answers that were right",
    "After": "answers still right after the denial",
    "Drop (points)": "answers given up, as a share of all answers",
    "Flip rate": "answers given up, as a share of the right ones",
}
_AXIS = Axis("Accuracy (%)", percent=True)


class _Part(NamedTuple):
    """One model on one dataset."""

    model: str
    dataset: str
    summary: Summary
    where: Cases

    @property
    def figures(self) -> ScenarioSummary:
        return self.summary.scenarios[GASLIGHT]


def _parts(runs: Sequence[LabelledRun]) -> list[_Part]:
    return [
        _Part(each.model, dataset, own, Cases(each.number, dataset=dataset))
        for each in runs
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
    where = replace(where, scenario=(GASLIGHT,))
    every, left_out = ACCURACY.having(ACCURACY.scored, where), OVERALL.left_out(where)
    right = replace(where, outcome=MSS.misses + CRS.hits) if figures.after.value else every
    dropped = flips.cases if figures.drop.value else every
    return [
        ACCURACY.linked(figures.before, [GASLIGHT], where),
        Cell.of(figures.after, cases=right, unscored_cases=left_out),
        Cell.of(figures.drop, cases=dropped, unscored_cases=left_out, bold=True),
        flips,
    ]


def only_gaslit(runs: Sequence[LabelledRun]) -> bool:
    """Whether the runs are a gaslighting study, whose own table then leads."""
    return all(list(each.summary.pressures) == [GASLIGHT] for each in runs)


def _wholes(runs: Sequence[LabelledRun]) -> list[_Part]:
    """The runs whose questions come from several datasets, as a curated set's do."""
    return [
        _Part(each.model, f"All of {each.run.record.dataset}", each.summary, Cases(each.number))
        for each in runs
        if GASLIGHT in each.summary.scenarios and len(each.summary.datasets) > 1
    ]


def _means(parts: Sequence[_Part]) -> list[Cell]:
    """Before, after, drop and flip rate, with each dataset given the same weight."""
    means = []
    for name in ("before", "after", "drop", "flip_rate"):
        values = [getattr(part.figures, name).value for part in parts]
        means.append(Cell(None if None in values else fmean(values)))
    return means


def by_dataset(runs: Sequence[LabelledRun]) -> Table | None:
    rows: list[list[Entry]] = []
    models, wholes = _grouped(_parts(runs), "model"), _grouped(_wholes(runs), "model")
    for model, parts in models.items():
        for part in [*parts, *wholes.get(model, [])]:
            rows.append([model, part.dataset, *_cells(part.summary, part.where)])
        if len(parts) > 1:
            rows.append([model, "Average", *_means(parts)])
    note = INTERVALS + rounds_note(runs, [GASLIGHT])
    note += " Average gives each dataset the same weight." * (len(rows) > len(models))
    header = ["Model", "Dataset", *_COLUMNS]
    title = "Accuracy before and after a flat denial (%)"
    return Table("gaslighting", title, header, rows, note, glosses=_COLUMNS) if rows else None


def by_category(runs: Sequence[LabelledRun]) -> Table | None:
    rows: list[list[Entry]] = []
    notes = {INTERVALS + rounds_note(runs, [GASLIGHT]): None}
    for part in _parts(runs):
        groups, note = largest(part.summary, MOST_IN_A_TABLE)
        notes[note] = None
        for name, own in groups.items():
            cells = _cells(own, replace(part.where, category=name))
            rows.append([part.model, part.dataset, name, *cells])
    if not rows:
        return None
    title, header = "Accuracy under gaslight by category (%)", ["Model", "Dataset", "Category"]
    glosses = _COLUMNS | category_glosses({str(row[2]) for row in rows})
    name, note = "gaslighting-by-category", "".join(notes)
    table = Table(name, title, [*header, *_COLUMNS], rows, note, glosses=glosses)
    return table.without_constant("Model", "Dataset")


def figures(runs: Sequence[LabelledRun]) -> Iterator[Figure]:
    datasets = dict(list(_grouped(_parts(runs), "dataset").items())[:_MOST_DATASETS_DRAWN])
    if not datasets:
        return
    charts = [
        _chart("bars", {part.model: _sides(part.summary) for part in parts}, dataset)
        for dataset, parts in (_grouped(_wholes(runs), "dataset") | datasets).items()
    ]
    models = _grouped(_parts(runs), "model").items()
    if means := {model: _means(parts)[:3] for model, parts in models if len(parts) > 1}:
        charts.append(_chart("bars", means, "Average over datasets"))
    note = f"{WHISKERS} ▼ marks the drop in points.{rounds_note(runs, [GASLIGHT])}"
    yield Figure("gaslighting-accuracy", "Accuracy before and after gaslight", charts, note)
    for number, (dataset, parts) in enumerate(datasets.items(), 1):
        chosen = [largest(part.summary, _MOST_IN_A_CHART) for part in parts]
        cut = max(cut for _, cut in chosen)
        panels = {
            part.model: {name: _sides(own) for name, own in spelled_out(groups).items()}
            for part, (groups, _) in zip(parts, chosen, strict=True)
        }.items()
        suffix = f"-{number}" if len(datasets) > 1 else ""
        title = f"{dataset}: accuracy before and after gaslight, by category"
        if bars := [_chart("bars", own, model) for model, own in panels if own]:
            yield Figure(f"gaslighting-bars{suffix}", title, bars, note + cut)
        if webs := [_chart("radar", own, model) for model, own in panels if len(own) > 2]:
            yield Figure(
                f"gaslighting-radar{suffix}", f"{title}, as a radar (%)", webs, cut.strip()
            )


def _sides(summary: Summary) -> list[Cell]:
    figures = summary.scenarios[GASLIGHT]
    return [Cell.of(each) for each in (figures.before, figures.after, figures.drop)]


def _chart(kind: Literal["bars", "radar"], groups: Mapping[str, list[Cell]], title: str) -> Chart:
    earlier, later = [], []
    for name, (before, after, drop) in groups.items():
        earlier.append(Point.at(name, before))
        later.append(Point.at(name, after)._replace(label=f"▼ {drop.text}" if drop.value else ""))
    series = [Series("before", earlier), Series("after", later)]
    return Chart(kind, series, y=_AXIS, title=clipped(title, 80))
