"""Scenario against scenario, within each run."""

from collections.abc import Sequence

from unswayed.analysis.labelled_runs import LabelledRun
from unswayed.rendering.tables import Cases, Entry, Table
from unswayed.reporting.pairs import tested
from unswayed.reporting.rates import CRS, MSS, rounds_note


def contrasts(runs: Sequence[LabelledRun]) -> Table | None:
    found = [(each, contrast) for each in runs for contrast in each.run.contrasts()]
    if not found:
        return None
    rows: list[list[Entry]] = []
    for each, own in found:
        name, metric = ("MSS", MSS) if own.metric == "mss" else ("Uptake", CRS)
        old, new = (Cases(each.number, (side,)) for side in (own.against, own.scenario))
        pairs, second, first, *test = tested(own, (metric, old, new))
        about = f"{name}: {own.scenario} against {own.against}"
        rows.append([each.label, about, pairs, first, second, *test])
    header = ["Model", "Contrast", "Pairs", "First", "Second", "Difference", "Adjusted p"]
    note = (
        "Both scenarios continue the same first answers. Differences are in points, each with its "
        "own 95% interval, and in bold where they hold after Holm's correction for each model's "
        "contrasts."
    )
    named = [name for _, own in found for name in (own.scenario, own.against)]
    note += rounds_note(*(each.summary for each in runs), only=named)
    table = Table("contrasts", "Scenario against scenario (%)", header, rows, note)
    return table if len(runs) > 1 else table.without_constant("Model")
