"""The arithmetic that a run needs, and the rate at which this machine can do it."""

import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import torch

from unswayed.models.local import kernels


@dataclass
class Work:
    flop: float = 0
    tokens: int = 0
    encodings: int = 0


@contextmanager
def counting(network):
    """Counts linear layers, the decoder's attention, and a tiled vision encoder's attention."""
    work, text = Work(), network.config.get_text_config()

    def product(_module, inputs, output):
        work.flop += 2 * output.numel() * inputs[0].shape[-1]

    def decoded(_module, _inputs, settings, output):
        count = output.last_hidden_state.shape[1]
        positions = settings.get("position_ids")
        seen = count * (count + 1) / 2 if positions is None else (positions[-1] + 1).sum().item()
        work.flop += 4 * seen * text.hidden_size * text.num_hidden_layers
        work.tokens += count

    def encoded(module, _inputs, output):
        work.encodings += 1
        if output.last_hidden_state.ndim == 3:
            tiles, patches, width = output.last_hidden_state.shape
            work.flop += 4 * tiles * patches**2 * width * module.config.num_hidden_layers

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, torch.nn.Linear | kernels.PackedLinear):
                hooks.enter_context(module.register_forward_hook(product))
        hooks.enter_context(network.get_decoder().register_forward_hook(decoded, with_kwargs=True))
        if (encoder := network.get_encoder("image")) is not network:
            hooks.enter_context(encoder.register_forward_hook(encoded))
        yield work


@torch.inference_mode()
def peak_rate(network, size=2048):
    """FLOP a second in a large matrix product on the engine's kernel, at its best of ten."""
    layer = torch.nn.Linear(size, size, bias=False).to(network.device, network.dtype)
    rows = torch.randn(size, size).to(network.device, network.dtype)
    if kernels.suits_onednn(layer.weight):
        layer = kernels.PackedLinear(layer, tied=False)
    times = []
    for _ in range(10):
        start = time.perf_counter()
        layer(rows)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)
