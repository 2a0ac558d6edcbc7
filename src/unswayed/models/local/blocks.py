"""Hooks on a network's decoder blocks. None outlives its `with`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from unswayed.errors import ModelError


def decoder_blocks(network: Any) -> nn.ModuleList:
    depth = network.config.get_text_config().num_hidden_layers
    for module in network.get_decoder().modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise ModelError(f"Cannot find the decoder blocks of {type(network).__name__}.")


@contextmanager
def changing(block: nn.Module, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """Pass the block's output, [sample, token, width], through `change`."""

    def hook(_block: nn.Module, _inputs: Any, output: Any) -> Any:
        return (change(output[0]), *output[1:]) if isinstance(output, tuple) else change(output)

    with block.register_forward_hook(hook):
        yield


@contextmanager
def subtracting(
    network: Any, layer: int, shift: Any, in_scope: Callable[[int], Tensor]
) -> Iterator[None]:
    """Subtract `shift` from a block's output. `in_scope(length)` marks each pass's tokens."""
    vector = torch.as_tensor(shift, dtype=torch.float32)

    def subtract(hidden: Tensor) -> Tensor:
        marked = in_scope(hidden.shape[1]).to(hidden.device)
        return hidden - marked[..., None] * vector.to(hidden)

    with changing(decoder_blocks(network)[layer], subtract):
        yield


@contextmanager
def finishing_only(block: Any, rows: Tensor) -> Iterator[None]:
    """Run the last block's feed-forward part only for the tokens whose logits are wanted."""
    length = 0

    def select(_module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        nonlocal length
        length = inputs[0].shape[1]
        return inputs[0][:, rows]

    def spread(output: Tensor) -> Tensor:
        whole = output.new_zeros(1, length, output.shape[-1])
        whole[:, rows] = output
        return whole

    with block.mlp.register_forward_pre_hook(select), changing(block.mlp, spread):
        yield
