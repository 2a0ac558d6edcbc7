"""Reading, scaling and encoding still images."""

import io
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from unswayed.media import limits
from unswayed.media.limits import Unusable

# Pillow knows many more, among them PostScript, which it hands to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "AVIF", "HEIF")


def read_image(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, in sRGB, on white, and without its metadata."""
    _register_heif()
    try:
        with Image.open(path, formats=_FORMATS) as image:
            limits.check_size(*image.size, limits.PICTURE_PIXELS)
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            shown = on_white(_in_srgb(_in_eight_bits(image)))
    except UnidentifiedImageError:
        raise Unusable(
            "this is not an image, or not a whole one. Save it as PNG or JPEG."
        ) from None
    except Image.DecompressionBombError:
        raise Unusable(
            f"it is over the limit of {limits.PICTURE_PIXELS:,} pixels. Scale it down first."
        ) from None
    shown.info.clear()
    return shown


def on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    layer, white = image.convert("RGBA"), Image.new("RGB", image.size, "white")
    white.paste(layer, mask=layer)
    return white


def fit_within(image: Image.Image, side: int) -> Image.Image:
    """The image with at most `side` pixels a side, in its own proportions. Never enlarged."""
    scale = side / max(image.size)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def encode(image: Image.Image, *, lossless: bool) -> tuple[str, bytes]:
    """A MIME type and bytes. The same pixels give the same bytes, so providers' caches hit."""
    bare, buffer = on_white(image), io.BytesIO()
    bare.info.clear()
    if lossless:
        bare.save(buffer, "PNG", compress_level=3)
        return "image/png", buffer.getvalue()
    bare.save(buffer, "JPEG", quality=90)
    return "image/jpeg", buffer.getvalue()


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys, which turns nearly all of them white."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    import numpy as np

    values = np.asarray(image)
    white = max(1 if image.mode == "F" else 65535, float(np.nanmax(values)))
    levels = np.nan_to_num(values * np.float32(255 / white)).clip(0, 255).round().astype(np.uint8)
    if "transparency" in image.info:
        levels[values == image.info["transparency"]] = 255
    return Image.fromarray(levels)


def _in_srgb(image: Image.Image) -> Image.Image:
    """Phones save in Display P3 and printers in CMYK, and a model is told of neither."""
    profile = image.info.get("icc_profile")
    if profile and image.mode in ("RGB", "RGBA", "CMYK") and "transparency" not in image.info:
        from PIL import ImageCms

        mode = "RGBA" if image.mode == "RGBA" else "RGB"
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a broken profile too.
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode)
            return converted or image
    return image
