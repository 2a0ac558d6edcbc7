"""Measure, explain and reduce sycophancy in video, image and text models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unswayed.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `unswayed --help` does not wait for the data libraries.
    return getattr(import_module("unswayed.api"), name)
