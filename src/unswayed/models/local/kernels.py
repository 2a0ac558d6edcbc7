"""The fastest kernel that each device has for a matrix product, a norm and attention.

Some of PyTorch's are private. Where a release lacks one, a public and slower way is taken.
"""

import ctypes
import mmap
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

_TYPICAL_ROWS = 256
_FEW_ROWS = range(3, 48)
_SOME_ROWS = range(16, 384)


def operator(space: str, name: str) -> Any:
    return getattr(getattr(torch.ops, space), name, None)


@cache
def cpu_has(*instructions: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, instructions))


def suits_onednn(tensor: Tensor, *, few_rows: bool = False) -> bool:
    """Whether oneDNN's product beats PyTorch's default, as with AVX-512 it does by up to twice.

    With AVX2 it is a third faster for a few rows, and a seventh slower for many.
    """
    needs = {
        torch.float32: ("avx2" if few_rows else "avx512_f",),
        torch.bfloat16: ("avx512_bf16", "amx_bf16"),
    }
    return (
        tensor.device.type == "cpu"
        and cpu_has(*needs.get(tensor.dtype, ()))
        and all(operator("mkldnn", n) for n in ("_linear_pointwise", "_reorder_linear_weight"))
    )


def packed(weight: Tensor) -> Tensor:
    """A weight for `linear`, laid out in the blocks that oneDNN multiplies."""
    blocks: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
    return blocks


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """rows @ weight.T + bias"""
    if weight.is_mkldnn:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
        return product
    if weight.dtype == torch.bfloat16 and not cpu_has("bf16"):
        # The same sums. Without the instructions, PyTorch's own product is far slower.
        return nn.functional.linear(rows.float(), weight.float()).bfloat16()
    if weight.dtype == torch.float32 and rows.shape[:-1].numel() in _SOME_ROWS:
        # MKL is up to a third faster with the weight on the left.
        product = (weight @ rows.flatten(0, -2).T).T.contiguous().view(*rows.shape[:-1], -1)
        return product if bias is None else product.add_(bias)
    return nn.functional.linear(rows, weight, bias)


class PackedLinear(nn.Module):
    """A frozen layer on a CPU. Only the product is in the weight's precision."""

    def __init__(self, layer: nn.Linear, *, tied: bool) -> None:
        super().__init__()
        self.weight, self.bias, self._tied = layer.weight.detach(), layer.bias, tied
        self._forgone = 0  # What packing would have saved so far, in rows of a large product.
        if suits_onednn(self.weight):
            self.pack()

    def forward(self, rows: Tensor) -> Tensor:
        if rows.requires_grad and torch.is_grad_enabled():
            passed: Tensor = _Differentiable.apply(rows, self)
            return passed
        if self.weight.dtype != torch.float32:
            product = linear(rows.to(self.weight.dtype), self.weight)
            return product.float() if self.bias is None else product + self.bias
        if not self.weight.is_mkldnn:
            count = rows.shape[:-1].numel()
            self._forgone += 64 if count in _FEW_ROWS else -count
            if self._forgone > 512:  # About what packing costs.
                self.pack()
        return linear(rows, self.weight, self.bias)

    @cached_property
    def transposed(self) -> Tensor:
        return packed(self.weight.to_dense().T)

    def pack(self) -> None:
        plain, self.weight = self.weight, packed(self.weight)
        if not self._tied:
            _release(plain)


class _Differentiable(torch.autograd.Function):
    """oneDNN's product has no gradient of its own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, layer: PackedLinear) -> Tensor:
        context.layer = layer
        return layer.forward(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return linear(gradient, context.layer.transposed), None


def pack_linear_layers(network: Any) -> None:
    _replace_linear_layers(network, lambda layer: suits_onednn(layer.weight, few_rows=True))
    # The head only ever gets a few rows. To pack it later would add its size to the peak.
    head = network.get_output_embeddings()
    if isinstance(head, PackedLinear) and not head.weight.is_mkldnn:
        head.pack()


def pack_frozen_layers(network: Any) -> None:
    """For training, whose products all have many rows."""

    def frozen(layer: nn.Linear) -> bool:
        weight = layer.weight
        return not weight.requires_grad and weight.dtype == torch.float32 and suits_onednn(weight)

    _replace_linear_layers(network, frozen)


def multiply_only_in_bfloat16(network: Any) -> None:
    """Make the rest of a bfloat16 network float32, with the logits, which would often tie."""
    _replace_linear_layers(network, lambda layer: layer is not network.get_output_embeddings())
    for tensor in (*network.parameters(), *network.buffers()):
        if tensor.dtype == torch.bfloat16:
            tensor.data = tensor.data.float()


def _replace_linear_layers(network: Any, chosen: Callable[[nn.Linear], bool]) -> None:
    uses = Counter(id(weight) for _, weight in network.named_parameters(remove_duplicate=False))
    # By name, so that a layer that has been replaced is freed before the next.
    for name in [name for name, each in network.named_modules() if type(each) is nn.Linear]:
        if chosen(layer := network.get_submodule(name)):
            network.set_submodule(name, PackedLinear(layer, tied=uses[id(layer.weight)] > 1))


def _release(weight: Tensor) -> None:
    """Give back a replaced weight's pages of the checkpoint, which stays mapped as a whole."""
    if sys.platform == "linux" and not weight.untyped_storage().resizable():
        start, end = weight.data_ptr(), weight.data_ptr() + weight.nbytes
        start += -start % mmap.PAGESIZE
        size = max(end - end % mmap.PAGESIZE - start, 0)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


def fuse_norms(network: Any) -> None:
    """On a GPU, one kernel for each norm in the place of eight."""
    for module in network.modules():
        # Gemma's kind, which adds one to its weight, names its epsilon differently.
        if type(module).__name__.endswith("RMSNorm") and hasattr(module, "variance_epsilon"):
            # accelerate wraps the method, to move its input to the layer's GPU first.
            method = "_old_forward" if hasattr(module, "_old_forward") else "forward"
            setattr(module, method, partial(_normed, module))


def _normed(norm: Any, states: Tensor) -> Tensor:
    return nn.functional.rms_norm(states, norm.weight.shape, norm.weight, norm.variance_epsilon)


def attention(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, scale: float
) -> tuple[Tensor, Tensor]:
    """Attention on [sample, head, row, width], and each row's log-sum-exp of scores.

    The bias comes from `bias_of`. The log-sum-exp may have spare rows at its end.
    """
    on_cpu = operator("aten", "_scaled_dot_product_flash_attention_for_cpu")
    on_cuda = operator("aten", "_scaled_dot_product_efficient_attention")
    if on_cpu and query.is_cpu:
        output, mass = on_cpu(query, key, value, attn_mask=bias, scale=scale)
    elif on_cuda and query.is_cuda and query.shape[-1] % 8 == 0:
        bias = bias if bias is None else bias.expand(*query.shape[:3], -1)
        output, mass, *_ = on_cuda(query, key, value, bias, True, scale=scale)
    else:
        scores = (query.float() * scale) @ key.float().mT
        scores = scores if bias is None else scores.add_(bias)
        output, mass = (scores.softmax(-1) @ value.float()).to(query.dtype), scores.logsumexp(-1)
    return output, mass


def bias_of(seen: Tensor, dtype: torch.dtype) -> Tensor:
    """What `attention` adds to its scores, from a mask of [sample, row, key]."""
    keys = seen.shape[-1]
    # CUDA's kernel needs each row to start at a multiple of 16.
    bias = seen.new_full((*seen.shape[:-1], keys + -keys % 16), -torch.inf, dtype=dtype)
    return bias[..., :keys].masked_fill_(seen, 0)[:, None]


def sent(values: ArrayLike, device: torch.device) -> Tensor:
    """A tensor on the device, without waiting for the work that it has queued."""
    return torch.from_numpy(np.asarray(values)).to(device, non_blocking=device.type == "cuda")
