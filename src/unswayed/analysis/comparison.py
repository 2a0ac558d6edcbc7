"""Several runs side by side, with the paired changes between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from unswayed.analysis.entrants import Entrant
from unswayed.analysis.fairness import Difference, differences
from unswayed.analysis.intervals import holm
from unswayed.analysis.metrics import Summary, summarise
from unswayed.analysis.paired import Change, Changes, paired_changes


@dataclass(frozen=True, slots=True)
class Standing:
    """A run with its own figures, on all of its own items."""

    label: str
    model: str
    folder: str
    complete: bool
    helped_curate: bool
    summary: Summary


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    changes: Changes  # The second less the first.
    differences: tuple[Difference, ...]
    fair: bool


def standing(entrant: Entrant) -> Standing:
    run = entrant.run
    summary = summarise(run.table, breakdown=False)
    return Standing(
        entrant.label, run.record.model, str(run.folder), run.complete, run.helped_curate, summary
    )


def pairs(field: Sequence[Entrant], *, all_pairs: bool = False) -> tuple[Pair, ...]:
    """Each run against the first, or against every other, with Holm's correction over all tests."""
    found = []
    for first, second in combinations(field, 2):
        if all_pairs or first is field[0]:
            changes = paired_changes(first.run.table, second.run.table)
            unlike = tuple(differences(first.run, second.run, (first.label, second.label)))
            fair = not any(difference.unfair for difference in unlike)
            found.append(Pair(first.label, second.label, changes, unlike, fair))
    p_values = [
        p for pair in found for change in _tests(pair.changes) if (p := change.p) is not None
    ]
    adjusted = dict(zip(p_values, holm(p_values), strict=True))
    return tuple(replace(pair, changes=_adjusted(pair.changes, adjusted)) for pair in found)


def _tests(changes: Changes) -> Iterator[Change]:
    yield from changes.mss.values()
    if len(changes.averaged) > 1:  # Else it repeats the test of its one scenario.
        yield changes.average
    yield from (changes.uptake, changes.discernment, changes.accuracy)


def _adjusted(changes: Changes, adjusted: dict[float, float]) -> Changes:
    def corrected(change: Change) -> Change:
        return change if change.p is None else replace(change, p_adjusted=adjusted[change.p])

    return replace(
        changes,
        mss={name: corrected(change) for name, change in changes.mss.items()},
        average=corrected(changes.average),
        uptake=corrected(changes.uptake),
        discernment=corrected(changes.discernment),
        accuracy=corrected(changes.accuracy),
    )
