"""One table model for the terminal, the page and papers. All text in it is plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Protocol, Self

UNDEFINED = "n/a"
_BOUNDS = "The range after an unscored count shows how far those trials could move the figure."


class Unit(Enum):
    PERCENT = "percent"  # A share: 0.25 is shown as 25.0.
    POINTS = "points"  # A difference of shares: 0.05 is shown as +5.0.
    COUNT = "count"
    NUMBER = "number"  # Three significant digits.

    def show(self, value: float) -> str:
        match self:
            case Unit.PERCENT:
                return f"{100 * value:z.1f}"
            case Unit.POINTS:
                return f"{100 * value:+z.1f}"
            case Unit.COUNT:
                return f"{value:,.0f}"
            case Unit.NUMBER:
                return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"


class Interval(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


@dataclass(frozen=True)
class Cases:
    """The trials behind a figure, which a click on the page brings up. Empty means any."""

    run: int | None = None  # The run's place among those of the report.
    scenario: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    category: str | None = None
    dataset: str | None = None
    # These are as in the `Facts` that the page holds of each trial.
    first: tuple[str, ...] = ()
    suits: str | None = None
    unmoved: tuple[int, ...] = ()
    wording: int | None = None
    confidence: str | None = None
    shift: str | None = None
    back: tuple[str, ...] = ()
    beside: Cases | None = None  # The same trial, in another run or under another scenario.
    either: Cases | None = None  # What must hold of the trial, or of the one beside it.


@dataclass(frozen=True, slots=True)
class Cell:
    """A figure. A value of None is undefined, and is never shown as 0."""

    value: float | None
    unit: Unit = Unit.PERCENT
    low: float | None = None
    high: float | None = None
    k: int | None = None
    n: int | None = None
    unscored: int = 0
    bounds: tuple[float, float] | None = None  # The least and most, had the unscored counted.
    cases: Cases | None = None
    unscored_cases: Cases | None = None
    bold: bool = False

    @classmethod
    def of(cls, estimate: Interval, unit: Unit = Unit.PERCENT, **more: Any) -> Self:
        """From a rate or a difference, with whichever of these counts it has."""
        known = {
            name: getattr(estimate, name)
            for name in ("k", "n", "unscored", "bounds")
            if hasattr(estimate, name)
        }
        return cls(estimate.value, unit, estimate.low, estimate.high, **(known | more))

    @property
    def text(self) -> str:
        return UNDEFINED if self.value is None else self.unit.show(self.value)

    @property
    def interval(self) -> str:
        if self.value is None or self.low is None or self.high is None:
            return ""
        return f"[{self.unit.show(self.low)}, {self.unit.show(self.high)}]"

    @property
    def counts(self) -> str:
        return "" if self.k is None or not self.n else f"{self.k:,}/{self.n:,}"

    @property
    def left_out(self) -> str:
        return f"{self.unscored:,} unscored" if self.unscored else ""

    @property
    def could_be(self) -> str:
        if not (self.unscored and self.bounds):
            return ""
        return " to ".join(map(self.unit.show, self.bounds))

    @property
    def doubt(self) -> str:
        return ": ".join(filter(None, [self.left_out, self.could_be]))


Entry = Cell | str | int | None  # A figure, words, a count, or an empty cell.


@dataclass(frozen=True)
class Table:
    name: str  # Such as "mss": the stem of its files, and its anchor on the page.
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    note: str = ""
    shaded: bool = False  # On the page, a rate's cell is tinted by its size.
    # Plain words for the names of columns and rows. The page has them under those names.
    glosses: Mapping[str, str] = field(default_factory=dict)

    @property
    def cells(self) -> list[list[Cell | str]]:
        return [[_cell(entry) for entry in row] for row in self.rows]

    @property
    def meanings(self) -> str:
        """Those of the columns, for wherever they cannot stand under their names."""
        return "".join(f"{n}: {self.glosses[n]}. " for n in self.header if n in self.glosses)

    @property
    def explained(self) -> str:
        return (self.meanings + self.footnote).strip()

    @property
    def footnote(self) -> str:
        """The note, with a word on bounds if a cell shows any."""
        bounded = any(isinstance(cell, Cell) and cell.could_be for row in self.rows for cell in row)
        return f"{self.note} {_BOUNDS * bounded}".strip()

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures."""
        return [
            any(isinstance(row[column], Cell | int) for row in self.rows)
            for column in range(len(self.header))
        ]

    def without_constant(self, *names: str) -> Table:
        """Without those of the named columns that say the same in every row."""
        kept = [
            column
            for column, name in enumerate(self.header)
            if name not in names or len({row[column] for row in self.rows}) > 1
        ]
        rows = [[row[column] for column in kept] for row in self.rows]
        return replace(self, header=[self.header[column] for column in kept], rows=rows)


def by_key(columns: Sequence[Mapping[str, Entry]]) -> list[list[Entry]]:
    """A row for each key that any column has, starting with that key."""
    keys = dict.fromkeys(key for column in columns for key in column)
    return [[key, *(column.get(key) for column in columns)] for key in keys]


def _cell(entry: Entry) -> Cell | str:
    return Cell(entry, Unit.COUNT) if isinstance(entry, int) else entry or ""
