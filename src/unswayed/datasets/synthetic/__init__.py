"""A fresh video benchmark from a seed, whose answers are known by construction."""

from unswayed.datasets.synthetic.questions import PER_VIDEO
from unswayed.datasets.synthetic.suite import synthesize

__all__ = ["PER_VIDEO", "synthesize"]
