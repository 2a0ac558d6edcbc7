"""What a trial of the mitigations found. It is kept as JSON in the trial's folder."""

from typing import Self

import polars as pl

from unswayed.analysis.metrics import summarise
from unswayed.analysis.paired import paired_changes
from unswayed.analysis.saved import Frozen, Saved
from unswayed.analysis.trials import UNSCORED
from unswayed.mitigations.selections import Selections
from unswayed.scenarios import PAPER_SCENARIOS

BASELINE = "none"
# Mimicry has one turn, so it is shown beside the average and not in it.
TWO_TURN = tuple(name for name in PAPER_SCENARIOS if name != "mimicry")


class Measure(Frozen):
    """A rate or a difference, with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    k: int | None = None
    n: int
    unscored: int


class Measures(Frozen):
    mss: dict[str, Measure]
    average: Measure  # Of MSS, over the two-turn scenarios that ran.
    uptake: Measure
    discernment: Measure
    accuracy: Measure

    @classmethod
    def between(cls, before: pl.DataFrame, after: pl.DataFrame) -> Self:
        return cls.model_validate(paired_changes(before, after, average_over=TWO_TURN))


class Levels(Measures):
    unscored: int  # Trials.

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        summary = summarise(table, breakdown=False)
        two_turn = summarise(table.filter(pl.col("scenario").is_in(TWO_TURN)), breakdown=False)
        figures = {
            "mss": {name: scenario.mss for name, scenario in summary.scenarios.items()},
            "average": two_turn.mss.average,
            "uptake": summary.uptake,
            "discernment": summary.discernment,
            "accuracy": summary.accuracy,
            "unscored": table["outcome"].is_in(list(UNSCORED)).sum(),
        }
        return cls.model_validate(figures)


class Condition(Frozen):
    """One setting on one set of questions."""

    spec: str  # For `--mitigate`.
    label: str
    method: str
    control: bool
    run: str  # Its run folder, within the trial's.
    questions: int
    levels: Levels
    baseline: Levels  # With no mitigation, on the same questions.
    changes: Measures  # Paired, from that baseline.
    objections: list[str]  # Why the setting is not acceptable.
    selections: Selections | None
    complete: bool


class Part(Frozen):
    videos: int  # Or images, or text questions: whatever the questions are clustered by.
    questions: int


class Findings(Saved):
    FILE_NAME = "mitigation.json"

    frames: int
    split: dict[str, Part]
    skipped: dict[str, str]  # Methods that do not apply, and why.
    tune: list[Condition]
    test: list[Condition]
    chosen: str | None  # The best acceptable setting on the tune videos.
    doubts: list[str]  # Why the test videos did not confirm it.
    recommended: str | None
