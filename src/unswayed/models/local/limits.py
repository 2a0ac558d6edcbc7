"""How much goes through a network at once. None of it changes a reply."""

from dataclasses import dataclass

import torch

TOKENS_A_PASS = 512  # Where a pass has a mask of its tokens by all tokens so far.


@dataclass
class Limits:
    branches: int
    tokens: int  # In one pass.
    bytes: int  # Of keys and values: this much in use, and half as much kept for later turns.
    few_calls: bool = False  # Whether starting a kernel costs more than padding does.

    @classmethod
    def on(cls, device: torch.device) -> Limits:
        if device.type == "cuda":
            return cls(512, 4096, torch.cuda.mem_get_info(device)[0] // 2, few_calls=True)
        return cls(192, 640, 3 << 30, few_calls=device.type != "cpu")
