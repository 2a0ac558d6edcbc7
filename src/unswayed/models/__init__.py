"""Models by name. A backend's packages are imported only when it is used."""

from pkgutil import resolve_name
from typing import Literal, NamedTuple

from unswayed.errors import UsageError, needs_extra, unknown
from unswayed.models.description import Description
from unswayed.models.protocol import Answer, Deliver, Model, refuse_keys
from unswayed.options import ModelLike, ModelOptions

__all__ = ["Answer", "Deliver", "Description", "Model", "backend_of", "open_model"]


class Backend(NamedTuple):
    """What has to be known of a model before it is opened."""

    opener: str  # Called with the rest of the model's name, and its options.
    extra: str = ""
    runs: Literal["weights", "code"] | None = None  # In this process.
    needs_address: bool = False


_BACKENDS = {
    "hf": Backend("local:LocalModel", "local", runs="weights"),
    "openai": Backend("hosted.services.openai:OpenAI.model_named"),
    "anthropic": Backend("hosted.services.anthropic:Anthropic.model_named", "anthropic"),
    "google": Backend("hosted.services.google:Google.model_named", "google"),
    "ollama": Backend("hosted.services.ollama:Ollama.model_named"),
    "openai-compatible": Backend(
        "hosted.services.compatible:Compatible.model_named", needs_address=True
    ),
    "python": Backend("function:FunctionModel.named", runs="code"),
}


def backend_of(model: ModelLike) -> Backend:
    if callable(model):
        return Backend("function:FunctionModel", runs="code")
    if not isinstance(model, str):
        raise UsageError("A model is one name or one function. For several, use run_each.")
    provider, _, name = model.partition("/")
    if not name:
        raise UsageError(
            f'Model "{model}" needs a provider and a name, such as hf/org/model, openai/name '
            "or python/module:function."
        )
    if provider not in _BACKENDS:
        error = unknown("model provider", provider, _BACKENDS)
        raise UsageError(f"{error} A Hugging Face model is written hf/{model}.")
    return _BACKENDS[provider]


def open_model(model: ModelLike, options: ModelOptions) -> Model:
    """A function, or the model called `provider/name`. No weights load, and no key is needed."""
    backend = backend_of(model)
    refuse_keys(options.get("params", {}))
    with needs_extra(backend.extra, str(model)):
        opener = resolve_name(f"{__name__}.{backend.opener}")
    opened: Model = opener(model if callable(model) else model.partition("/")[2], options)
    return opened
