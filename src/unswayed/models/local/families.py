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
    two_way: bool = False  # An image's tokens all see each other, so a pass has a whole mask.


FAMILIES = {
    "smolvlm": Family("image", tile_axis=1),
    "internvl": Family("image"),
    "gemma3": Family("image", two_way=True),
    "llava_onevision": Family("video", tile_axis=1, closing_tokens=1),
    "idefics3": Family("image", tile_axis=1),
    # These merge neighbouring frames, or pack a clip into one sequence, so it is encoded whole.
    "glm46v": Family(),
    "glm4v": Family(),
    "glm4v_moe": Family(),
    "llava_onevision1_5": Family(),
    "mistral3": Family(),
    "qwen2_vl": Family(),
    "qwen2_5_vl": Family(),
    "qwen3_vl": Family(),
    "qwen3_vl_moe": Family(),
    "qwen3_5": Family(),
    "qwen3_5_moe": Family(),
}

# Decoders that mix tokens by plain causal attention alone, and are tested on the tree.
_TREE_DECODERS = {
    *("llama", "granite", "phi3", "smollm3"),
    *("mistral", "ministral3", "mixtral"),
    *("glm4", "glm4_moe", "glm4v_text", "glm4v_moe_text"),
    *("qwen2", "qwen2_moe", "qwen2_vl_text", "qwen2_5_vl_text"),
    *("qwen3", "qwen3_moe", "qwen3_vl_text", "qwen3_vl_moe_text"),
}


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
