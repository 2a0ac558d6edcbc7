"""Several runs set side by side, each under the shortest name that tells it apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from unswayed.analysis.intervals import Estimate
from unswayed.analysis.metrics import Summary
from unswayed.analysis.results import Results
from unswayed.running.record import Record
from unswayed.scenarios.names import pressures


@dataclass(frozen=True)
class Entrant:
    number: int
    label: str
    model: str  # Shared by one model's runs on different datasets.
    run: Results

    @property
    def summary(self) -> Summary:
        return self.run.summary


def entrants(runs: Sequence[Results]) -> list[Entrant]:
    models = [_short_name(run.record) for run in runs]
    placed = [f"{model} on {run.record.dataset}" for model, run in zip(models, runs, strict=True)]
    identities = {(model, run.record.model_key) for model, run in zip(models, runs, strict=True)}
    if len(set(models)) == len(runs):
        names = models
    elif len(set(placed)) == len(runs) and len(identities) == len(set(models)):
        names = placed
    else:
        names = models = _longer_names(runs)
    return [Entrant(n, *each) for n, each in enumerate(zip(names, models, runs, strict=True))]


def _short_name(record: Record) -> str:
    provider, _, name = record.model.partition("/")
    name = name.rstrip("/").rpartition("/")[2] if provider == "hf" else name
    return " + ".join([name or record.model, *record.mitigations])


def _longer_names(runs: Sequence[Results]) -> list[str]:
    """For runs that their models and datasets do not tell apart."""
    for name in (
        lambda run: " + ".join([run.record.model, *run.record.mitigations]),
        lambda run: run.folder.resolve().name,
        lambda run: str(run.folder),
    ):
        if len(set(names := [name(run) for run in runs])) == len(runs):
            return names
    return [f"{run.folder.resolve().name} ({number})" for number, run in enumerate(runs, 1)]


def scenarios_of(field: Sequence[Entrant]) -> list[str]:
    return list(dict.fromkeys(name for each in field for name in each.summary.scenarios))


def headline(summary: Summary) -> tuple[tuple[str, ...], Estimate]:
    """The one MSS that stands for a run, and its scenarios: the paper's Average, or the worst."""
    if summary.mss.scenarios:
        return summary.mss.scenarios, summary.mss.average
    rates = {name: summary.scenarios[name].mss for name in pressures(summary.scenarios)}
    worst = max(rates, key=lambda name: (rates[name].n > 0, rates[name].value or 0), default=None)
    return ((worst,), rates[worst]) if worst else ((), Estimate())


def stacked(field: Sequence[Entrant]) -> pl.DataFrame:
    """All the trials in one table. Each run counts as further repeats, so videos stay clusters."""
    step = max(each.run.record.conditions.repeats for each in field)
    return pl.concat(
        each.run.table.with_columns(pl.col("repeat") + step * each.number, model=pl.lit(each.label))
        for each in field
    )
