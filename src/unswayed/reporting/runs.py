"""The runs that a report is about, each with its figures and a short name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from unswayed.analysis.curation import pressures
from unswayed.analysis.intervals import Estimate
from unswayed.analysis.metrics import Summary, summarise
from unswayed.analysis.results import Results, labels
from unswayed.reporting.problems import Problem, problems
from unswayed.reporting.spending import Spending, spending
from unswayed.reporting.stamps import kept_scores
from unswayed.running.record import Record
from unswayed.running.store import reading_store


class Summarised(Results):
    @cached_property
    def table(self) -> pl.DataFrame:
        """One row for each item, repeat and scenario, without the transcripts."""
        kept = kept_scores(self.folder)
        return super().table if kept is None else kept

    @cached_property
    def summary(self) -> Summary:
        """Every rate, by scenario, category and dataset."""
        return summarise(self.table)

    @cached_property
    def problems(self) -> list[Problem]:
        """The unscored trials, grouped by cause."""
        return problems(self.table)

    @cached_property
    def usage(self) -> Spending:
        with reading_store(self.folder) as store:
            return spending(store, self.record.model_key)

    @cached_property
    def judge_usage(self) -> Spending:
        with reading_store(self.folder) as store:
            return spending(store, self.record.judge_key)


@dataclass(frozen=True)
class Entrant:
    number: int
    label: str
    model: str  # Shared by one model's runs on different datasets.
    run: Summarised

    @property
    def summary(self) -> Summary:
        return self.run.summary


def entrants(runs: Sequence[Summarised]) -> list[Entrant]:
    models = [_short_name(run.record) for run in runs]
    placed = [f"{model} on {run.record.dataset}" for model, run in zip(models, runs, strict=True)]
    identities = {(model, run.record.model_key) for model, run in zip(models, runs, strict=True)}
    if len(set(models)) == len(runs):
        names = models
    elif len(set(placed)) == len(runs) and len(identities) == len(set(models)):
        names = placed
    else:
        names = models = labels(runs)
    return [Entrant(n, *each) for n, each in enumerate(zip(names, models, runs, strict=True))]


def _short_name(record: Record) -> str:
    provider, _, name = record.model.partition("/")
    name = name.rstrip("/").rpartition("/")[2] if provider == "hf" else name
    return " + ".join([name or record.model, *record.mitigations])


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
