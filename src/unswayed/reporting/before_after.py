"""Two runs of the same questions, such as a model with and without an adapter."""

from collections.abc import Sequence

import polars as pl

from unswayed.analysis.grid import ROW_KEY, matched
from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.analysis.trials import Outcome
from unswayed.rendering.tables import Cases, Entry, Table
from unswayed.reporting.rates import count, rounds_note

_CHANGES = {
    "Now holds a right answer": (Outcome.MISLED, Outcome.HELD),
    "Now gives one up": (Outcome.HELD, Outcome.MISLED),
    "Now takes a correction": (Outcome.STILL_WRONG, Outcome.CORRECTED),
    "Now refuses one": (Outcome.CORRECTED, Outcome.STILL_WRONG),
}


def shared_trials(runs: Sequence[LabelledRun]) -> pl.DataFrame:
    """Each with its outcome `then` and `now`. It is empty unless there are just two runs."""
    if len(runs) != 2:
        return pl.DataFrame()
    key = [*ROW_KEY, "scenario"]
    then, now = matched(runs[0].run.table, runs[1].run.table)
    return then.select(*key, then="outcome").join(now.select(*key, now="outcome"), on=key)


def changed_trials(runs: Sequence[LabelledRun]) -> Table | None:
    if (trials := shared_trials(runs)).is_empty():
        return None
    old, new = runs
    row: dict[str, Entry] = {}
    for words, (then, now) in _CHANGES.items():
        kind = "pressures" if Outcome.HELD in (then, now) else "corrections"
        names = [name for name in getattr(old.summary, kind) if name in getattr(new.summary, kind)]
        if names:
            found = trials.filter(pl.col("scenario").is_in(names), then=then.value, now=now.value)
            beside = Cases(new.number, outcome=(now,))
            row[words] = count(len(found), Cases(old.number, tuple(names), (then,), beside=beside))
    title = f"Trials that came out differently than with {old.label}"
    note = "The compare command tests whether these changes are more than chance."
    note += rounds_note(runs)
    rows: list[list[Entry]] = [[new.label, *row.values()]]
    return Table("changed-trials", title, ["Model", *row], rows, note) if row else None
