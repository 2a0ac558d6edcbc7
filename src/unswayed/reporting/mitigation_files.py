"""Reading back what `mitigate` and `attention` saved."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from unswayed.errors import UsageError

Saved = TypeVar("Saved", bound=BaseModel)


def read_saved(kind: type[Saved], path: Path) -> Saved | None:
    if not path.is_file():
        return None
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UsageError(
            f"{path} is damaged, or from another version. The command that wrote it will write "
            "it again from the stored replies."
        ) from error
