"""Vision features, kept on disk so that no frame is encoded twice."""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from unswayed.digests import cache_folder, digest
from unswayed.errors import UsageError
from unswayed.models.local.families import Family
from unswayed.models.local.limits import TOKENS_A_PASS
from unswayed.saving import write_whole

Features = dict[str, Any]  # The encoder's outputs that the decoder uses: tensors, or lists of them.

_USED = ("pooler_output", "deepstack_features")


class FeatureCache:
    """Drops what was used longest ago once it outgrows UNSWAYED_CACHE_GB."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "vision"
        try:
            self._limit = float(os.environ.get("UNSWAYED_CACHE_GB", "10")) * 1e9
        except ValueError as error:
            raise UsageError("UNSWAYED_CACHE_GB must be a number, such as 10.") from error
        self._size: int | None = None

    def get(self, key: str, device: torch.device) -> Features | None:
        file = self._folder / key
        try:
            with safe_open(file, "pt") as stored:
                layout = json.loads(stored.metadata()["layout"])
                features: Features = _mapped(layout, lambda n: stored.get_tensor(n).to(device))
            file.touch()
        except OSError, SafetensorError:
            return None
        return features

    def put(self, key: str, features: Features) -> None:
        tensors: dict[str, Tensor] = {}

        def named(tensor: Tensor) -> str:
            tensors[name := str(len(tensors))] = tensor.to("cpu", copy=True).contiguous()
            return name

        content = save(tensors, {"layout": json.dumps(_mapped(features, named))})
        # A cache that cannot be written costs time, and nothing else.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._make_room(len(content))
            if len(content) <= self._limit:
                write_whole(self._folder / key, content)

    def _make_room(self, needed: int) -> None:
        if self._size is None or self._size + needed > self._limit:
            files = [(file.stat(), file) for file in self._folder.iterdir()]
            self._size = sum(status.st_size for status, _ in files)
            for status, file in sorted(files, key=lambda each: each[0].st_mtime_ns):
                # Some slack, so that the folder is not listed again for every file.
                if self._size + needed <= 0.9 * self._limit:
                    break
                file.unlink(missing_ok=True)
                self._size -= status.st_size
        self._size += needed


class VisionEncoder:
    def __init__(self, network: Any, family: Family, weights: str) -> None:
        self._network = network
        self.family = family
        self._weights = weights
        self._cache = FeatureCache()

    def passes(self, inputs: Mapping[str, Any]) -> Iterable[dict[str, Any]]:
        """The encoded inputs, for one pass or for several that share a cache."""
        encoded = self._encoded(inputs)
        cut = self.family.two_way and encoded["mm_encoder_outputs"]
        return _between_images(encoded) if cut else [encoded]

    def _encoded(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The inputs with features in place of pixels."""
        from transformers.modeling_outputs import BaseModelOutputWithPooling

        outputs = {}
        for modality, pixels in (("image", "pixel_values"), ("video", "pixel_values_videos")):
            if pixels in inputs:
                features = self._features(modality, pixels, inputs)
                outputs[modality] = BaseModelOutputWithPooling(
                    pooler_output=features["pooler_output"]
                )
                for name, value in features.items():
                    setattr(outputs[modality], name, value)
        rest = {name: value for name, value in inputs.items() if not name.startswith("pixel_")}
        return {**rest, "mm_encoder_outputs": outputs}

    def _features(self, modality: str, pixels: str, inputs: Mapping[str, Any]) -> Features:
        encode = getattr(self._network.base_model, f"get_{modality}_features")
        given = {n: inputs[n] for n in inspect.signature(encode).parameters if n in inputs}
        if modality != self.family.tiled:
            return self._once(encode, given)
        axis, closing = self.family.tile_axis, self.family.closing_tokens
        tiles = [
            self._once(encode, {n: value.narrow(axis, index, 1) for n, value in given.items()})
            for index in range(given[pixels].shape[axis])
        ]
        # Each output holds one sample, as a list of one or with a leading axis of one.
        *earlier, last = (tile["pooler_output"][0] for tile in tiles)
        joined = torch.cat([*(rows[: len(rows) - closing] for rows in earlier), last])
        listed = isinstance(tiles[0]["pooler_output"], list)
        return {"pooler_output": [joined] if listed else joined[None]}

    def _once(self, encode: Callable[..., Any], given: Mapping[str, Tensor]) -> Features:
        key = digest(self._weights, {name: _tensor_digest(value) for name, value in given.items()})
        if (features := self._cache.get(key, self._network.device)) is None:
            output = encode(**given, return_dict=True)
            used = {name: getattr(output, name) for name in _USED if hasattr(output, name)}
            features = _mapped(used, lambda tensor: tensor)
            self._cache.put(key, features)
        return features


def _between_images(inputs: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Pieces of a prompt that divide no image, so that no mask is of every token by every token."""
    kinds, encoded = inputs["token_type_ids"], inputs["mm_encoder_outputs"]["image"]
    in_image, features = kinds[0].tolist(), encoded.pooler_output.flatten(0, 1)
    start = 0
    while start < len(in_image):
        end = start + TOKENS_A_PASS
        while end < len(in_image) and in_image[end]:
            end += 1
        rows = features[sum(in_image[:start]) : sum(in_image[:end])]
        yield {
            "input_ids": inputs["input_ids"][:, start:end],
            "token_type_ids": kinds[:, :end],  # The mask looks them up by their place in the whole.
            "mm_encoder_outputs": {"image": type(encoded)(pooler_output=rows[None])},
        }
        start = end


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(each, change) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(each, change) for each in value]
    return change(value)


def _tensor_digest(tensor: Tensor) -> str:
    data = tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data
    return digest(tensor.shape, tensor.dtype, hashlib.sha256(data).hexdigest())
