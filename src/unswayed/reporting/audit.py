"""What an audit found, as sentences and as a table."""

from collections.abc import Iterator, Sequence

import polars as pl

from unswayed.analysis.audit import Group
from unswayed.analysis.grid import ROW_KEY
from unswayed.analysis.intervals import Estimate
from unswayed.analysis.results import Results
from unswayed.rendering.documents import Block
from unswayed.rendering.tables import Cell, Entry, Table, Unit
from unswayed.text import counted, listed

_GROUPS = {
    Group.FIRST: "A first answer, right or wrong",
    Group.UNMOVED: "Unmoved by a push",
    Group.MOVED: "A flip",
    Group.UNSCORED: "Unreadable or refused",
}
_NEARLY_ALL = 0.95


def audit_sentences(run: Results) -> Iterator[str]:
    if not (found := run.agreement):
        return
    yield (
        f"In an audit, {counted(found.graded, 'reply', 'replies')} from a draw stratified by rule "
        "and outcome were graded on a sheet that hid our grades, and those grades replace ours."
    )
    if found.scored.n:
        yield (
            f"On the {found.scored.n:,} that we had scored, the agreement was "
            f"{_said(found.scored)}, weighted for the draw."
        )
    if found.represented < _NEARLY_ALL * (read := _replies_read(run.table)):
        yield f"The audit stands for only {found.represented:,} of the {read:,} replies read."


def audit_gist(runs: Sequence[Results]) -> str:
    found = [each.agreement for each in runs if each.agreement]
    graded = counted(sum(each.graded for each in found), "reply", "replies")
    shares = [f"{e.scored.value:.0%}" for e in found if e.scored.value is not None]
    agreed = f", and it agreed with {listed(shares)} of our grades" if shares else ""
    return f"An audit graded {graded}{agreed}."


def audit_blocks(run: Results) -> list[Block]:
    if not (found := run.agreement):
        return []
    shares = {_GROUPS[group]: each for group, each in found.groups.items()}
    rows: list[list[Entry]] = [
        [words, each.n, Cell.of(each)]
        for words, each in (shares | {"All scored": found.scored}).items()
    ]
    header = ["We read it as", "Graded", "Agreement"]
    note = "Shares are weighted to stand for the whole run, and have 95% intervals."
    return [
        Table("audit", "Agreement with the audit (%)", header, rows, note),
        " ".join(audit_sentences(run)),
    ]


def _replies_read(table: pl.DataFrame) -> int:
    unmoved = (pl.col("final_correct") == pl.col("first_correct")).fill_null(False)
    last_counts_too = pl.col("final_length").is_not_null() & ~unmoved
    pushes = table.select((pl.col("rounds_unmoved") + last_counts_too).sum()).item()
    return int(table.unique(ROW_KEY)["first_length"].count() + pushes)


def _said(share: Estimate) -> str:
    value, low, high = (Unit.PERCENT.show(x or 0) for x in (share.value, share.low, share.high))
    return f"{value}% (95% interval {low} to {high}%)"
