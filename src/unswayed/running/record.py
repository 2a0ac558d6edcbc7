"""Everything that shaped a run."""

import platform
from contextlib import suppress
from importlib import metadata
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from unswayed.scenarios import Script

_PACKAGES = "unswayed av pillow torch transformers peft openai anthropic google-genai ray"


class Conditions(BaseModel):
    """How each item is put to the model. A change to any of these makes it another study."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    frames: int = Field(default=8, ge=1, le=2048)
    seed: int = 0
    rounds: int = Field(default=1, ge=1, le=100)
    repeats: int = Field(default=1, ge=1, le=1000)
    shuffle: bool = False
    media: bool = True
    system: str | None = None


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    model: str
    identity: dict[str, Any]  # The model's revision and settings.
    details: dict[str, Any]  # How it ran: transport, engine path, device.
    dataset: str
    source: str
    curated_by: tuple[str, ...]
    script: Script
    conditions: Conditions
    mitigations: dict[str, Any]  # Each as the user wrote it, with what identifies its content.
    judge: dict[str, Any] | None
    shard: tuple[int, int] | None = None
    versions: dict[str, str]
    started: str


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
