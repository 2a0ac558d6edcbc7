"""Training-free ways to make a model less sycophantic, and the controls that keep them honest."""

from unswayed.mitigations.specs import implied_options, split_specs, treatments

__all__ = ["implied_options", "split_specs", "treatments"]
