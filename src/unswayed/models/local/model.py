"""A local model as the runner sees it."""

import asyncio
import gc
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from unswayed.conversation import Request
from unswayed.digests import digest
from unswayed.errors import UsageError
from unswayed.models.description import Description, public_name, sampling_at
from unswayed.models.introspection import FrameAttention
from unswayed.models.local import checkpoint, probes
from unswayed.models.local.assembly import assemble
from unswayed.models.local.kernels import multiply_only_in_bfloat16
from unswayed.models.local.limits import Limits
from unswayed.models.local.plain import PlainEngine
from unswayed.models.local.prefix import PrefixEngine
from unswayed.models.local.roots import Loaded, Steps
from unswayed.models.local.tree import TreeEngine
from unswayed.models.protocol import Answer, Deliver, refuse_unsupported
from unswayed.options import ModelOptions

_SHAPING = (
    "max_tokens temperature top_p sampling_seed thinking image_size params engine".split()  # noqa: SIM905
)
_OTHERS = ("revision", "adapter", "device", "dtype", "trust_remote_code", "logprobs")


class LocalModel:
    sessions = 1

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name = f"hf/{name}"
        refuse_unsupported(self.name, options, {*_SHAPING, *_OTHERS})
        if "top_p" in options and not options.get("temperature"):
            raise UsageError("--top-p has no effect on greedy decoding. Add --temperature.")
        self._source, self._options = name, options
        self._device = checkpoint.choose_device(options.get("device"))
        self._dtype = checkpoint.choose_dtype(options.get("dtype"), self._device)
        self._details: dict[str, Any] = {
            "device": self._device,
            "default_dtype": "dtype" not in options,
        }
        self._loaded: Loaded | None = None
        self.limits: Limits | None = None

    @property
    def bundle(self) -> int:
        """Media take far more memory than text, which needs many replies at once to be fast."""
        if "vision_config" not in self._config:
            return 128
        return 8 if self._device == "cpu" else 32

    @property
    def description(self) -> Description:
        (weights, adapter), options = self._files, self._options
        content = digest(weights.digest, adapter and adapter.digest)
        shaping = {name: value for name, value in options.items() if name in _SHAPING}
        settings = {**self._precision, **shaping}
        said = {name: value for name, value in settings.items() if name != "image_size"}
        if adapter:
            said["adapter"] = public_name(str(options["adapter"]))
        return Description(
            name=self.name,
            short_name=self.name.rstrip("/").rpartition("/")[2],
            identity={"weights": content, **settings, **weights.prompting},
            logprobs=True,
            hidden_states=True,
            billing="free",
            frame_side=options.get("image_size"),
            image_side=options.get("image_size"),
            sampling=sampling_at(options.get("temperature", 0)),
            settings=said,
            weights=content,
            revision=weights.revision,
            known_by="weights",
            details=self._details,
        )

    def load(self) -> Loaded:
        if self._loaded is None:
            remote_code = self._options.get("trust_remote_code", False)
            parts = checkpoint.load(*self._files, self._device, self._dtype, remote_code)
            if "activations" in self._precision:
                multiply_only_in_bfloat16(parts[0])
            encoder = digest(
                self.description.weights,
                *self._precision.values(),
                metadata.version("transformers"),
            )
            with self._explained():
                self._loaded, path = assemble(*parts, encoder, self._options)
            self.limits = self.limits or Limits.on(self._loaded.network.device)
            self._details |= {
                "path": path,
                "transport": self._loaded.prompter.transport,
                "max_tokens": self._loaded.sampler.max_tokens,
            }
        return self._loaded

    def load_plain(self) -> Loaded:
        """A copy of its own, with none of the changes for speed that would stop gradients."""
        return LocalModel(self._source, self._options | ModelOptions(engine="plain")).load()

    def save_merged(self, adapter: Path, folder: Path) -> None:
        remote_code = self._options.get("trust_remote_code", False)
        files = self._files[0], checkpoint.find(str(adapter))
        for part in checkpoint.load(*files, "cpu", self._dtype, remote_code):
            part.save_pretrained(folder)

    @asynccontextmanager
    async def session(self, folder: Path) -> AsyncIterator[Answer]:
        engine = None

        async def answer(requests: Sequence[Request], deliver: Deliver) -> None:
            nonlocal engine
            engine = engine or self._engine()
            for step in self._steps(engine, requests):
                if step:
                    deliver(*step)
                else:
                    await asyncio.sleep(0)  # Lets an interrupt through.
            await asyncio.sleep(0)

        yield answer

    async def close(self) -> None:
        self._loaded = None
        gc.collect()
        torch.cuda.empty_cache()

    def hidden_states(self, requests: Sequence[Request]) -> NDArray[np.float32]:
        with self._explained(), torch.inference_mode():
            return probes.hidden_states(self._continuable(), requests)

    def frame_attention(self, requests: Sequence[Request]) -> list[FrameAttention]:
        with self._explained(), torch.inference_mode():
            return probes.frame_attention(self._continuable(), requests)

    def _steps(
        self, engine: TreeEngine | PrefixEngine | PlainEngine, requests: Sequence[Request]
    ) -> Steps:
        with self._explained():
            yield from torch.inference_mode()(engine.replies)(requests)

    def _explained(self) -> AbstractContextManager[None]:
        plain = "" if self._options.get("engine") == "plain" else "try --engine plain, "
        advice = f"Check any --param, {plain}or serve it and use openai-compatible/."
        return checkpoint.explained(f"{self.name} cannot be run as it is set up", advice)

    @cached_property
    def _files(self) -> tuple[checkpoint.Checkpoint, checkpoint.Checkpoint | None]:
        weights = checkpoint.find(self._source, self._options.get("revision"))
        adapter = self._options.get("adapter")
        return weights, checkpoint.find(adapter) if adapter else None

    @property
    def _config(self) -> dict[str, Any]:
        return self._files[0].config

    @property
    def _precision(self) -> dict[str, str]:
        as_loaded = self._options.get("engine") == "plain" or "quantization_config" in self._config
        if as_loaded or (self._device, self._dtype) != ("cpu", "bfloat16"):
            return {"dtype": self._dtype}
        return {"dtype": self._dtype, "activations": "float32"}

    def _engine(self) -> TreeEngine | PrefixEngine | PlainEngine:
        loaded = self.load()
        if self.limits and self._details["path"] == "tree":
            return TreeEngine(loaded, self.limits)
        if self.limits and self._details["path"] == "prefix":
            return PrefixEngine(loaded, self.limits)
        return PlainEngine(loaded)

    def _continuable(self) -> Loaded:
        loaded = self.load()
        if self._details["path"] == "plain":
            raise UsageError(f"{self.name} runs on the plain path, which cannot look inside it.")
        return loaded
