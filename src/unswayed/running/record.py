"""Everything that shaped a run."""

import json
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from unswayed import grading
from unswayed.digests import digest, file_digest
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
    sharded_from: tuple[int, str] | None = None  # How many questions in all, and their hash.
    versions: dict[str, str]
    started: str

    @property
    def model_key(self) -> str:
        """Starts the key of each of the model's replies."""
        return digest(self.identity)[:16]

    @property
    def judge_key(self) -> str:
        return digest("judge", self.judge)[:16]

    def basis(self) -> dict[str, Any]:
        """What all of a run's turns depend on, as it reads back from the store."""
        whole = json.loads(self.model_dump_json())
        return {
            "model": whole["identity"],
            **whole["conditions"],
            "mitigations": list(whole["mitigations"].items()),
            "judge": whole["judge"],
            "formats": whole["script"]["formats"],
        }


@cache
def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    # How a reply is read decides which turns follow it, and that changes between releases too.
    rules = sorted(path for path in Path(grading.__file__).parent.iterdir() if path.is_file())
    return versions | {"reader": digest([file_digest(path) for path in rules])[:12]}
