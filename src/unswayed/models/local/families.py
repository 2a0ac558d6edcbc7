"""What is known about each family of models. Everything else in the engine is shared."""

from dataclasses import dataclass
from typing import Any, Literal

EnginePath = Literal["tree", "prefix", "plain"]


@dataclass(frozen=True)
class Family:
    """How a vision encoder's work divides, so that each frame or tile is encoded once."""

    tiled: Literal["image", "video"] | None = None  # The modality encoded tile by tile.
    tile_axis: int = 0
    closing_tokens: int = 0  # Appended once after the last tile.


FAMILIES = {
    "smolvlm": Family("image", tile_axis=1),
    "internvl": Family("image"),
    "gemma3": Family("image"),
    "llava_onevision": Family("video", tile_axis=1, closing_tokens=1),
    # These merge neighbouring frames, so a clip is encoded whole.
    "qwen2_5_vl": Family(),
    "qwen3_vl": Family(),
    "qwen3_5": Family(),
}

# Decoders that mix tokens by plain causal attention alone, and are tested on the tree.
_TREE_DECODERS = {"llama", "mistral", "qwen2", "qwen3", "qwen2_5_vl_text", "qwen3_vl_text"}


def fastest_path(config: Any) -> EnginePath | None:
    """None for an unknown model, which has to be tried."""
    text = config.get_text_config()
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return "plain"  # Its positions change with the length of the whole conversation.
    known = config.model_type in FAMILIES
    if text.model_type not in _TREE_DECODERS or not (known or text is config):
        return "prefix" if known else None
    layers = getattr(text, "layer_types", None)
    windowed = set(layers) != {"full_attention"} if layers else getattr(text, "sliding_window", 0)
    return "prefix" if windowed else "tree"
