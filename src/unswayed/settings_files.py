"""Reading a user's TOML file into a checked object."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from unswayed.errors import DataError

MAX_BYTES = 1 << 16
_MAX_DOTS_IN_A_LINE = 1000

Settings = TypeVar("Settings", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"a settings file may hold {MAX_BYTES >> 10} KiB at most")
        # The parser takes quadratic time and memory in the depth of a dotted key.
        if any(line.count(b".") > _MAX_DOTS_IN_A_LINE for line in content.splitlines()):
            raise RecursionError
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise DataError([f"{path}: {error.strerror}. Check the path."]) from error
    except UnicodeDecodeError as error:
        raise DataError([f"{path}: the file is not UTF-8. Save it as UTF-8."]) from error
    except ValueError as error:
        raise DataError([f"{path}: not valid TOML: {error}."]) from error
    except RecursionError as error:
        raise DataError([f"{path}: values are nested too deeply."]) from error


def validated(kind: type[Settings], content: dict[str, Any], path: Path) -> Settings:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(str(step) for step in problem["loc"] if step != "[key]")
            cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
            if problem["type"] == "extra_forbidden":
                cause = "unknown key. Remove it or check its spelling"
            problems.append(f"{path}, {key}: {cause}.")
        raise DataError(problems) from error
