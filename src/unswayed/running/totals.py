"""Figures about a whole store, which SQLite works out without handing over every row."""

import hashlib
from typing import NamedTuple

from unswayed.running.store import Store

_TOKENS = ("input", "output", "cached", "cache_written", "reasoning")
_SUMS = ", ".join(f"total(json_extract(rest, '$.usage.{kind}'))" for kind in _TOKENS)
# A call that failed before any token was counted has no price to know.
_SPENDING = f"""
    SELECT count(*), count(json_extract(rest, '$.usage')), {_SUMS},
        count(json_extract(rest, '$.cost')), total(json_extract(rest, '$.cost'))
    FROM replies
    WHERE key GLOB ? AND (stop != 'error' OR json_extract(rest, '$.usage') IS NOT NULL)"""
_MEDIA = """
    SELECT count(DISTINCT json_extract(body, '$.video.path')),
        count(DISTINCT nullif(json_extract(body, '$.images'), '[]'))
    FROM items"""
_LAST_FRAMES = """
    SELECT json_extract(body, '$.video'), max(json_extract(frame.value, '$[1]'))
    FROM items, json_each(shown, '$.previews') AS frame
    WHERE json_extract(body, '$.video') IS NOT NULL GROUP BY 1"""
_CONTENTS = (
    "SELECT body FROM record",
    "SELECT number, position, body, content, shown FROM items",
    "SELECT * FROM turns",
    "SELECT * FROM replies",
    "SELECT * FROM readings",
    "SELECT key FROM previews",
)


class Spending(NamedTuple):
    """Over every reply of one model in a folder. `input` includes `cached`."""

    replies: int
    counted: int  # The replies that came with token counts.
    input: int
    output: int
    cached: int
    cache_written: int
    reasoning: int
    priced: int
    known_cost: float

    @property
    def cost(self) -> float | None:
        """US dollars, or None if any reply's price is unknown."""
        return self.known_cost if self.priced == self.replies else None


def spending(store: Store, speaker: str) -> Spending:
    *counts, cost = store.db.execute(_SPENDING, (f"{speaker}*",)).fetchone()
    return Spending._make([*map(int, counts), round(cost, 10)])


def videos_and_images(store: Store) -> tuple[int, int]:
    videos, images = store.db.execute(_MEDIA).fetchone()
    return videos, images


def last_frames(store: Store) -> dict[str, float]:
    """For each clip, the time of the last frame that was shown."""
    return {video: time or 0 for video, time in store.db.execute(_LAST_FRAMES)}


def contents_digest(store: Store) -> str:
    hashed = hashlib.sha256()
    for query in _CONTENTS:
        rows = store.db.execute(query)
        while some := rows.fetchmany(200):
            hashed.update(repr(some).encode())
    return hashed.hexdigest()
