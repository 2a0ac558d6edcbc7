"""Models behind an HTTP API. `services/` knows each API's dialect, and the rest is shared."""

from unswayed.errors import needs_extra
from unswayed.models.hosted.model import HostedModel
from unswayed.models.hosted.service import Service
from unswayed.models.protocol import Model, ModelOptions

__all__ = ["HostedModel", "open_hosted"]


def open_hosted(provider: str, name: str, options: ModelOptions) -> Model:
    """Needs no key and opens no connection until a reply is wanted."""
    return HostedModel(_service(provider)(name, options))


def _service(provider: str) -> type[Service]:
    if provider == "openai":
        from unswayed.models.hosted.services.openai import OpenAI

        return OpenAI
    if provider == "anthropic":
        with needs_extra("anthropic", "An anthropic/ model"):
            from unswayed.models.hosted.services.anthropic import Anthropic
        return Anthropic
    if provider == "google":
        with needs_extra("google", "A google/ model"):
            from unswayed.models.hosted.services.google import Google
        return Google
    if provider == "ollama":
        from unswayed.models.hosted.services.ollama import Ollama

        return Ollama
    from unswayed.models.hosted.services.compatible import Compatible

    return Compatible
