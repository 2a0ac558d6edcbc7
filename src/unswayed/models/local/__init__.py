"""Hugging Face models on this machine. The media is read once, and every branch shares it."""

from unswayed.models.local.model import LocalModel

__all__ = ["LocalModel"]
