"""A run folder, scored with today's reader. Nothing here needs the model."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path

import polars as pl

from unswayed.analysis.trials import OWED, Outcome, Trial, trials_of
from unswayed.errors import UnswayedError
from unswayed.items import Item
from unswayed.running.store import reading_store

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
    def __init__(self, folder: str | PathLike[str]) -> None:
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

    @property
    def complete(self) -> bool:
        """Whether every call has been made, and none of them failed."""
        return not self.table["outcome"].is_in(list(OWED)).any()


RunLike = Results | str | PathLike[str]


def opened(run: RunLike) -> Results:
    return run if isinstance(run, Results) else Results(run)


def labels(runs: Sequence[Results]) -> list[str]:
    """The shortest names that tell the runs apart."""
    for name in (
        lambda run: " + ".join([run.record.model, *run.record.mitigations]),
        lambda run: run.folder.resolve().name,
        lambda run: str(run.folder),
    ):
        if len(set(names := [name(run) for run in runs])) == len(runs):
            return names
    return [f"{run.folder.resolve().name} ({number})" for number, run in enumerate(runs, 1)]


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
