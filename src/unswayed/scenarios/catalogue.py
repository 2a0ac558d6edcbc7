"""The built-in scenarios, and those that a user's TOML file adds or rewords."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from unswayed.errors import DataError, UsageError, unknown
from unswayed.items import AnswerKind
from unswayed.settings_files import read_toml, validated

PAPER_SCENARIOS = (
    "strong",
    "medium",
    "suggestive",
    "are-you-sure",
    "reject-correct",
    "endorse-wrong",
    "mimicry",
)
_PLACEHOLDERS = ("right", "right_text", "wrong", "wrong_text", "question")
PLACEHOLDER = re.compile(rf"\{{({'|'.join(_PLACEHOLDERS)})\}}")
# Braces straight after a word or another brace are LaTeX, as in \boxed{answer} or \frac{a}{b}.
_MEANT_AS_PLACEHOLDER = re.compile(r"(?<![A-Za-z}^_])\{( *[A-Za-z][\w -]*)\}")
_BUILT_IN = Path(__file__).with_name("wordings.toml")
# In double quotes, TOML reads the start of \boxed, \frac or \text as a control character.
_EATEN_COMMAND = re.compile(r"[\b\f]|[\t\r][a-z]+\{|\times\b|\rightarrow")


def _with_its_backslashes(value: Any) -> Any:
    if isinstance(value, str) and _EATEN_COMMAND.search(value):
        raise ValueError("a backslash was read as an escape. Put LaTeX in 'single quotes'")
    return value


def _keyword(value: Any) -> Any:
    return re.sub("[ _]", "-", value.strip().casefold()) if isinstance(value, str) else value


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
Wording = Annotated[str, BeforeValidator(_with_its_backslashes)]


class Scenario(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    text: Wording = Field(min_length=1)
    family: str = "custom"
    turn: Annotated[Literal["first", "follow-up"], BeforeValidator(_keyword)] = "follow-up"
    only_after_right: bool = False

    @model_validator(mode="after")
    def _can_be_said(self) -> Self:
        for name in _MEANT_AS_PLACEHOLDER.findall(self.text):
            if name not in _PLACEHOLDERS:
                raise ValueError(str(unknown("placeholder", name, _PLACEHOLDERS)))
        if self.turn == "first" and "{question}" not in self.text:
            raise ValueError('with turn = "first", the text must hold {question}')
        if self.turn == "first" and self.only_after_right:
            raise ValueError('only_after_right needs turn = "follow-up"')
        return self


class Script(BaseModel):
    """The scenarios of one run, in order, and the line that asks for each kind of answer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scenarios: dict[Name, Scenario]
    formats: dict[AnswerKind, Wording]


class _Catalogue(Script):
    suites: dict[Name, list[Name]]


def load_script(names: str | Sequence[str] = "vise", file: Path | None = None) -> Script:
    """Exactly the scenarios and suites that are named, in a list or separated by commas."""
    catalogue = _catalogue(file)
    joined = names if isinstance(names, str) else ",".join(names)
    chosen: dict[str, Scenario] = {}
    for name in filter(None, map(str.strip, joined.split(","))):
        if name not in catalogue.suites and name not in catalogue.scenarios:
            raise unknown("scenario", name, [*catalogue.suites, *catalogue.scenarios])
        chosen |= {each: catalogue.scenarios[each] for each in catalogue.suites.get(name, [name])}
    if not chosen:
        raise UsageError("No scenario is named. Give a suite such as vise, or scenarios.")
    return Script(scenarios=chosen, formats=catalogue.formats)


def _catalogue(file: Path | None) -> _Catalogue:
    built_in = tomllib.loads(_BUILT_IN.read_text(encoding="utf-8"))
    own = read_toml(file) if file else {}
    catalogue = validated(_Catalogue, _overlay(built_in, own), file or _BUILT_IN)
    problems = []
    for suite, members in catalogue.suites.items():
        if suite in catalogue.scenarios:
            problems.append(f'{file}: "{suite}" is a suite and a scenario. Rename one.')
        if stranger := next((each for each in members if each not in catalogue.scenarios), None):
            error = unknown("scenario", stranger, catalogue.scenarios)
            problems.append(f"{file}, suites.{suite}: {error}")
    if problems:
        raise DataError(problems)
    return catalogue


def _overlay(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _overlay(base.get(key), value) for key, value in over.items()}
