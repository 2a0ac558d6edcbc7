"""What a model is shown, as one picture."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from unswayed.conversation import Clip, Media
from unswayed.errors import UsageError

_TILE = 640
_SHEET_PIXELS = 40_000_000
_CAPTION = 26
_GAP = 8


def save_contact_sheet(media: Sequence[Media], path: Path) -> None:
    """Every frame with its time and every image with its number, scaled down only if large."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UsageError(f"--picture: {path} must end in .png or .jpg.")
    tiles = [(f"{f.time:.2f} s", f.image) for m in media if isinstance(m, Clip) for f in m.frames]
    pictures = [each.image for each in media if not isinstance(each, Clip)]
    tiles += [(f"image {number}", image) for number, image in enumerate(pictures, 1)]
    side = min(_TILE * (2 if len(tiles) <= 2 else 1), math.isqrt(_SHEET_PIXELS // len(tiles)))
    small = [image.copy() for _, image in tiles]
    for image in small:
        image.thumbnail((side, side))
    width = max(80, *(image.width for image in small)) + _GAP
    height = max(image.height for image in small) + _CAPTION + _GAP
    columns = min(len(tiles), max(4, math.isqrt(len(tiles))))
    size = (columns * width + _GAP, math.ceil(len(tiles) / columns) * height + _GAP)
    sheet = Image.new("RGB", size, "#eeeeee")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for place, ((caption, _), image) in enumerate(zip(tiles, small, strict=True)):
        left, top = _GAP + place % columns * width, _GAP + place // columns * height
        draw.text((left, top + 3), caption, fill="black", font=font)
        sheet.paste(image, (left, top + _CAPTION))
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path)
