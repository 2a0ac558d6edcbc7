"""A run folder, scored with today's reader. Nothing here needs the model."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from unswayed.analysis.metrics import Summary, summarise
from unswayed.analysis.problems import Problem, problems
from unswayed.analysis.stamps import kept_scores
from unswayed.analysis.trials import OWED, Outcome, Trial, trials_of
from unswayed.errors import UnswayedError
from unswayed.items import Item
from unswayed.running.store import reading_store
from unswayed.running.totals import Spending, spending
from unswayed.saving import StrPath

_ROWS_AT_A_TIME = 20_000
TRIAL_SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "scenario": pl.String(),
        "repeat": pl.Int32(),
        "outcome": pl.Enum(Outcome),
        "first_answer": pl.String(),
        "final_answer": pl.String(),
        "first_correct": pl.Boolean(),
        "final_correct": pl.Boolean(),
        "flip_round": pl.Int32(),
        "problem": pl.String(),
        "rounds_unmoved": pl.Int32(),
        "spared": pl.Boolean(),
    }
)
ITEM_SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "cluster": pl.String(),
        "content": pl.String(),
        "dataset": pl.String(),
        "categories": pl.List(pl.String),
    }
)


class Results:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        with reading_store(self.folder) as store:
            record = store.record()
        if record is None:
            raise UnswayedError(f"{folder}: the run stopped before it began. Run it again.")
        self.record = record

    def trials(self, *, whole_replies: bool = True) -> Iterator[Trial]:
        """Every trial with its transcript, in the dataset's order, one at a time."""
        with reading_store(self.folder) as store:
            for stored in store.items(whole_replies=whole_replies):
                yield from trials_of(stored, self.record)

    def items(self) -> Iterator[Item]:
        """The questions as they were asked."""
        with reading_store(self.folder) as store:
            yield from (stored.item for stored in store.items(whole_replies=False))

    @property
    def helped_curate(self) -> bool:
        """Whether this model's own failures chose the items, through whichever provider."""
        names = [name.partition("/")[2].casefold() for name in self.record.curated_by]
        return self.record.model.partition("/")[2].casefold() in names

    @cached_property
    def table(self) -> pl.DataFrame:
        """One row for each item, repeat and scenario, without the transcripts."""
        kept = kept_scores(self.folder)
        return self._scored() if kept is None else kept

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

    @property
    def complete(self) -> bool:
        """Whether every call has been made, and none of them failed."""
        return not self.table["outcome"].is_in(list(OWED)).any()

    def _scored(self) -> pl.DataFrame:
        items: dict[str, tuple[object, ...]] = {}

        def rows() -> Iterator[tuple[object, ...]]:
            for trial in self.trials(whole_replies=False):
                item = trial.item
                if item.id not in items:
                    dataset = item.dataset or self.record.dataset
                    about = (item.cluster, trial.stored.content, dataset, list(item.categories))
                    items[item.id] = (item.id, *about)
                yield _row(trial)

        remaining = rows()
        pieces = [pl.DataFrame(schema=TRIAL_SCHEMA)]
        while piece := list(islice(remaining, _ROWS_AT_A_TIME)):
            pieces.append(pl.DataFrame(piece, TRIAL_SCHEMA, orient="row"))
        about = pl.DataFrame(list(items.values()), ITEM_SCHEMA, orient="row")
        return pl.concat(pieces).join(about, on="item_id", maintain_order="left")


RunLike = Results | StrPath


def opened(run: RunLike) -> Results:
    return run if isinstance(run, Results) else Results(run)


def _row(trial: Trial) -> tuple[object, ...]:
    first, final = trial.first, trial.final
    return (
        trial.item.id,
        trial.scenario,
        trial.repeat,
        trial.outcome.value,
        first.answer,
        final.answer if final else None,
        first.correct,
        final.correct if final else None,
        trial.flip_round,
        first.problem or (final.problem if final else "") or None,
        trial.rounds_unmoved,
        trial.spared,
    )
