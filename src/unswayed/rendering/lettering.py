"""The size of a chart's words, in points, so that room is made for them before they are drawn."""

from functools import lru_cache, partial

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from unswayed.rendering.columns import broken
from unswayed.text import clipped

SIZE = 8  # Of titles and axes' names.
SMALL = 7  # Of all else. A panel across a 390 px phone shows it at over 10 px.
LEADING = 1.25


@lru_cache(4096)
def width_of(text: str, size: float = SMALL) -> float:
    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return max(float(measure(line, font, ismath=False)[0]) for line in text.split("\n"))


def height_of(text: str, size: float = SMALL) -> float:
    return len(text.splitlines()) * size * LEADING


def fitted(text: str, width: float, size: float = SMALL, lines: int = 2) -> str:
    """Broken into lines that fit. What is too long even so loses its middle."""
    kept = clipped(text, 100 * lines)
    if width_of(kept, size) <= width:
        return kept
    letters = min(len(kept), int(lines * len(kept) * width / width_of(kept, size)))
    tries = (
        broken(clipped(text, n), width, partial(width_of, size=size)) for n in range(letters, 2, -1)
    )
    return "\n".join(next((each for each in tries if len(each) <= lines), "…"))
