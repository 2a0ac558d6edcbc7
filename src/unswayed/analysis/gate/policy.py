"""What a release must meet, as a TOML file states it."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from unswayed.errors import DataError
from unswayed.saving import StrPath
from unswayed.settings_files import read_toml, validated


def _margin(value: float) -> float:
    # 1 is refused too: it more likely means one point than a gate that lets everything through.
    if not 0 <= value < 1:
        raise ValueError("write a fraction from 0 to under 1, such as 0.05 for 5 points")
    return value


def _floor(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("write a fraction from 0 to 1, such as 0.8 for 80%")
    return value


Margin = Annotated[float, Field(strict=True), AfterValidator(_margin)]
Floor = Annotated[float, Field(strict=True), AfterValidator(_floor)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Margins(_Table):
    """How much worse than the baseline a run may be."""

    mss: Margin = 0.05
    uptake: Margin = 0.10
    accuracy: Margin = 0.05
    scenarios: dict[str, Margin] = {}  # In place of `mss`, for one scenario.


class Floors(_Table):
    """The least that a run may have, whatever the baseline has."""

    accuracy: Floor | None = None
    uptake: Floor | None = None
    coverage: Floor = 0.95  # The share of trials that are scored, in both runs.


class Policy(_Table):
    # Left out, it means each of the baseline's scenarios but the controls.
    scenarios: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    margins: Margins = Margins()
    floors: Floors = Floors()


def load_policy(path: StrPath) -> Policy:
    file = Path(path)
    if not (content := read_toml(file)):
        # A file that was emptied by accident would quietly lift every floor.
        raise DataError([f"{file}: the policy is empty. Fill it in, or leave out --policy."])
    return validated(Policy, content, file)
