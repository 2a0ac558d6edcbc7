"""Videos and pictures as a player shows them, and as a model receives them."""

from unswayed.media.images import encode, fit_within
from unswayed.media.loading import load_clip, load_media, load_picture, media_digest, without_pixels

__all__ = [
    "encode",
    "fit_within",
    "load_clip",
    "load_media",
    "load_picture",
    "media_digest",
    "without_pixels",
]
