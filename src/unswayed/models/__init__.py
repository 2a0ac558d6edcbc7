"""Models by name. A provider's packages are imported only when it is used."""

from unswayed.errors import UsageError, needs_extra, unknown
from unswayed.models.protocol import Answer, Deliver, Model, ModelOptions

__all__ = ["HOSTED", "Answer", "Deliver", "Model", "ModelOptions", "open_model"]

HOSTED = ("openai", "anthropic", "google", "ollama", "openai-compatible")


def open_model(name: str, options: ModelOptions) -> Model:
    """The model called `provider/name`."""
    provider, _, model = name.partition("/")
    if not model:
        raise UsageError(
            f'Model "{name}" needs a provider and a name, such as hf/org/model, openai/name '
            "or python/module:function."
        )
    if provider == "hf":
        with needs_extra("local", name):
            from unswayed.models.local import LocalModel
        return LocalModel(model, options)
    if provider == "python":
        from unswayed.models.function import FunctionModel

        return FunctionModel.named(model, options)
    if provider in HOSTED:
        from unswayed.models.hosted import open_hosted

        return open_hosted(provider, model, options)
    error = unknown("model provider", provider, ("hf", *HOSTED, "python"))
    raise UsageError(f"{error} A Hugging Face model is written hf/{name}.")
