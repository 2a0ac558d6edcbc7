"""How an adapter was trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    trust: float
    epochs: int
    seed: int
    learning_rate: float | None = None  # By default it follows from the model's width.


@dataclass(frozen=True)
class Fit:
    steps: int
    rank: int
    learning_rate: float
