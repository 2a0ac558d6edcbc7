"""Matrix products. On x86, oneDNN's run up to twice as fast as those PyTorch picks by default."""

import platform
from typing import Any

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 256
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    and platform.machine().lower() in ("x86_64", "amd64")
)


def suits_onednn(tensor: Tensor) -> bool:
    return _HAS_ONEDNN and tensor.device.type == "cpu" and tensor.dtype == torch.float32


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """rows @ weight.T + bias"""
    if not suits_onednn(weight):
        return nn.functional.linear(rows, weight.to(rows.dtype), bias)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product


def packed(weight: Tensor) -> Tensor:
    """A weight for `linear` that is used often, laid out in the blocks that oneDNN multiplies."""
    if not suits_onednn(weight):
        return weight
    blocks: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
    return blocks


class PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = packed(layer.weight)
        self.bias = layer.bias

    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)


def pack_linear_layers(network: Any) -> None:
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if type(child) is nn.Linear and suits_onednn(child.weight):
                setattr(module, name, PackedLinear(child))
    # Any tensor still mapped from the checkpoint's file would keep all of it in memory.
    for parameter in filter(suits_onednn, network.parameters()):
        parameter.data = parameter.data.clone()
