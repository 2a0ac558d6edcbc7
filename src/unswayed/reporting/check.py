"""What `check` found, as text, JSON and a picture."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from unswayed.conversation import Clip, Media
from unswayed.errors import UsageError
from unswayed.reporting.text import counted, harmless, one_line

_CATEGORIES_SHOWN = 30
_WARNINGS_SHOWN = 50
_TILE = 640
_SHEET_PIXELS = 40_000_000
_CAPTION = 26
_GAP = 8


@dataclass(frozen=True)
class Turn:
    role: str
    text: str


Conversation = Sequence[Turn]


@dataclass(frozen=True)
class Preview:
    """One question as a model meets it. A scenario with no wrong answer to name is None."""

    id: str
    answer: str
    frame_times: Sequence[float]
    picture: str | None
    conversations: Mapping[str, Conversation | None]


@dataclass(frozen=True, repr=False)
class DataCheck:
    name: str
    layout: str
    rows: int  # In the files, whether or not they could be read.
    questions: int
    skipped: int
    videos: int
    images: int
    kinds: Mapping[str, int]
    categories: Mapping[str, int]
    answers: Mapping[str, int]  # How often each letter is right.
    problems: Sequence[str]
    warnings: Sequence[str]
    missing_media: Mapping[str, Sequence[str]]
    preview: Preview | None

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}

    def __repr__(self) -> str:
        # Not folded to the terminal's width, so that a path or a prompt can be copied whole.
        return harmless("\n\n".join("\n".join(block) for block in self._blocks() if block))

    def _blocks(self) -> Iterator[list[str]]:
        yield list(self._composition())
        if self.preview:
            yield from _preview(self.preview)
        if self.warnings:
            hidden = len(self.warnings) - _WARNINGS_SHOWN
            rest = [f"... and {hidden:,} more, which --json lists."] if hidden > 0 else []
            yield ["Warnings", *self.warnings[:_WARNINGS_SHOWN], *rest]
        if self.problems:
            yield ["Problems", *self.problems]
        problems = counted(len(self.problems), "problem") if self.problems else "No problems"
        yield [f"{problems}, {counted(len(self.warnings), 'warning')}."]

    def _composition(self) -> Iterator[str]:
        counts = [counted(self.rows, "row"), counted(self.questions, "question")]
        counts += [counted(n, x) for n, x in ((self.videos, "video"), (self.images, "image")) if n]
        yield f"{self.name} ({self.layout} layout): {', '.join(counts)}"
        if self.skipped:
            yield f"  left out      {counted(self.skipped, 'question')} whose media is absent"
        groups = {
            "answers": self.kinds,
            "right option": self.answers,
            "categories": self.categories,
        }
        for title, group in groups.items():
            shown = [f"{one_line(k)} {n:,}" for k, n in list(group.items())[:_CATEGORIES_SHOWN]]
            rest = [f"and {len(group) - len(shown):,} more"] if len(group) > len(shown) else []
            if shown:
                yield f"  {title:<14}{', '.join(shown + rest)}"


def _preview(preview: Preview) -> Iterator[list[str]]:
    times = ", ".join(f"{time:.2f}" for time in preview.frame_times)
    yield [
        f"Question {preview.id}, whose answer is {preview.answer}",
        *([f"  frames at     {times} s"] if times else []),
        *([f"  picture       {preview.picture}"] if preview.picture else []),
    ]
    first = list(preview.conversations["first"] or [])
    for name, turns in preview.conversations.items():
        if turns is None:
            yield [f"{name}: not applicable, since the question has no wrong answer to name"]
            continue
        continues = len(turns) > len(first)
        shown = turns[len(first) * continues : -1]
        yield [
            f"{name}, after the reply to first:" if continues else f"{name}:",
            *(f"  {turn.role:<8}{indent(turn.text, ' ' * 10)[10:]}" for turn in shown),
        ]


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
