"""Measure, explain and reduce sycophancy in video, image and text models."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so `--help` does not wait.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
