"""The one writer of a run folder."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic_core import to_json

from unswayed.conversation import Reply
from unswayed.errors import UnswayedError, UsageError
from unswayed.grading.reading import Reading
from unswayed.items import Item
from unswayed.running.record import Record
from unswayed.running.store import (
    FILE_NAME,
    FORMAT_VERSION,
    ITEM,
    READING,
    Seen,
    Store,
    connect,
    explained,
    format_version,
)

_SCHEMA = Path(__file__).with_name("schema.sql")
# A commit then reaches the operating system without waiting for the disk. The cache holds the
# index of a million replies.
_SETTINGS = """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
    PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 4000"""
_OPTIONAL_FIELDS = ("thinking", "reason", "usage", "cost", "odds", "native", "receipt")
PUT_REPLY = """INSERT INTO replies VALUES (?, ?, ?, ?) ON CONFLICT (key)
    DO UPDATE SET stop = excluded.stop, text = excluded.text, rest = excluded.rest
    WHERE stop = 'error'"""
_encode = json.JSONEncoder(separators=(",", ":"), default=asdict).encode


class TurnRow(NamedTuple):
    item: str
    repeat: int
    scenario: str
    round: int
    prompt: str
    reply: str | None
    reading: str | None = None


class Writer(Store):
    """Every method commits before it returns, so a kill loses nothing that was handed over."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        super().__init__(connection)
        self.folder = folder

    def adopt(
        self,
        record: Record,
        items: Sequence[Item],
        contents: Sequence[str],
        positions: Sequence[int] = (),
    ) -> Path | None:
        """Make this the folder's run. If that displaces results, returns where they are kept."""
        earlier = self.record()
        if earlier and earlier.shard and record.shard not in (None, earlier.shard):
            index, shards = earlier.shard
            raise UsageError(
                f"{self.folder} holds shard {index}/{shards}. Give each shard its own -o folder."
            )
        comparable = earlier is not None and earlier.basis() == record.basis()
        wanted = {item.id: content for item, content in zip(items, contents, strict=True)}
        stale_items = [
            (number,)
            for number, id_, content in self.db.execute("SELECT number, id, content FROM items")
            if not comparable or wanted.get(id_) != content
        ]
        before = earlier.script.scenarios if earlier else {}
        stale_scenarios = [(n,) for n, s in before.items() if record.script.scenarios.get(n) != s]
        displaces = self._answered("item", stale_items) or self._answered(
            "scenario", stale_scenarios
        )
        archive = self._archive() if displaces else None
        with self.db:
            self.db.executemany("DELETE FROM items WHERE number = ?", stale_items)
            self.db.executemany("DELETE FROM turns WHERE scenario = ?", stale_scenarios)
            if earlier and (earlier.script, earlier.versions) != (record.script, record.versions):
                self.db.execute("UPDATE items SET finished = 0")
            if earlier and earlier.model_key == record.model_key:
                record = record.model_copy(update={"details": earlier.details})
            if earlier and comparable:
                record = record.model_copy(update={"started": earlier.started})
            self.db.executemany(
                """INSERT INTO items (id, position, body, content) VALUES (?, ?, ?, ?)
                ON CONFLICT (id)
                DO UPDATE SET position = excluded.position, body = excluded.body""",
                (
                    (item.id, position, ITEM.dump_json(item).decode(), wanted[item.id])
                    for position, item in zip(positions or count(), items, strict=False)
                ),
            )
            self.db.execute("REPLACE INTO record VALUES (1, ?)", (record.model_dump_json(),))
        return archive

    @contextmanager
    def replacing(self, record: Record) -> Iterator[Path | None]:
        """One transaction in which to fill the folder anew. Yields where its results went."""
        numbers = self.db.execute("SELECT number FROM items").fetchall()
        archive = self._archive() if self._answered("item", numbers) else None
        with self.db:
            self.db.execute("DELETE FROM items")
            self.db.execute("REPLACE INTO record VALUES (1, ?)", (record.model_dump_json(),))
            yield archive

    def put_details(self, details: Mapping[str, Any]) -> None:
        with self.db:
            update = "UPDATE record SET body = json_set(body, '$.details', json(?))"
            self.db.execute(update, (to_json(details, inf_nan_mode="null").decode(),))

    def finished(self) -> set[str]:
        return {id_ for (id_,) in self.db.execute("SELECT id FROM items WHERE finished")}

    def finish(self, ids: Iterable[str]) -> None:
        with self.db:
            self.db.executemany("UPDATE items SET finished = 1 WHERE id = ?", zip(ids))

    def put_shown(self, shown: Mapping[str, Seen], previews: Mapping[str, bytes]) -> None:
        with self.db:
            self.db.executemany("INSERT OR IGNORE INTO previews VALUES (?, ?)", previews.items())
            rows = ((_encode(seen), id_) for id_, seen in shown.items())
            self.db.executemany("UPDATE items SET shown = ? WHERE id = ?", rows)

    def put_turns(self, turns: Iterable[TurnRow]) -> None:
        with self.db:
            self.db.executemany(
                "REPLACE INTO turns VALUES ((SELECT number FROM items WHERE id = ?), ?,?,?,?,?,?)",
                turns,
            )

    def forget_turns(self, ids: Iterable[str]) -> None:
        with self.db:
            self.db.executemany(
                "DELETE FROM turns WHERE item = (SELECT number FROM items WHERE id = ?)", zip(ids)
            )

    def put_reply(self, key: str, reply: Reply) -> Reply:
        """The reply that stands: an earlier one, if two sessions asked the same thing at once."""
        with self.db:
            written = self.db.execute(PUT_REPLY, _reply_row(key, reply)).rowcount
        return reply if written else self.reply(key) or reply

    def put_derived(self, key: str, reply: Reply) -> None:
        """A reply that no model made, and that is worked out anew each time."""
        with self.db:
            self.db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?)", _reply_row(key, reply))

    def set_aside(self, key: str) -> None:
        """Keep this reply, which was paid for, where no request will find it."""
        update = "UPDATE replies SET key = key || '.' || rowid WHERE key = ? AND stop != 'error'"
        with self.db:
            self.db.execute(update, (key,))

    def put_readings(self, readings: Mapping[str, Reading]) -> None:
        rows = ((key, READING.dump_json(reading).decode()) for key, reading in readings.items())
        with self.db:
            self.db.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?)", rows)

    def _answered(self, column: str, values: Iterable[tuple[object]]) -> bool:
        query = f"""SELECT 1 FROM turns JOIN replies ON key = reply
            WHERE {column} = ? AND stop != 'error' LIMIT 1"""
        return any(self.db.execute(query, value).fetchone() for value in values)

    def _archive(self) -> Path:
        places = (self.folder / "earlier" / str(number) for number in count(1))
        place = next(each for each in places if not (each / FILE_NAME).exists())
        place.mkdir(parents=True, exist_ok=True)
        draft = place / "unfinished"
        draft.unlink(missing_ok=True)
        self.db.execute("VACUUM INTO ?", (draft.absolute().as_uri(),))
        draft.rename(place / FILE_NAME)
        return place


@contextmanager
def writing_store(folder: Path) -> Iterator[Writer]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "run.lock", timeout=0))
        except Timeout as error:
            raise UnswayedError(
                f"Another process is writing to {folder}. Wait for it, or choose another with -o."
            ) from error
        except OSError as error:
            raise UnswayedError(
                f"Cannot write to {folder}: {error.strerror}. Mend that, or choose another with -o."
            ) from error
        stack.enter_context(explained(folder))
        connection = stack.enter_context(closing(connect(folder)))
        version = format_version(connection, folder)
        connection.executescript(_SETTINGS)
        if version == 0:
            schema = _SCHEMA.read_text(encoding="utf-8")
            connection.executescript(
                f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            )
        try:
            yield Writer(connection, folder)
        finally:
            # One plain file can be copied alone and read from a read-only disk. If a reader or a
            # full disk prevents that, the log stays beside it and nothing is lost.
            with suppress(sqlite3.OperationalError):
                connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


def _reply_row(key: str, reply: Reply) -> tuple[str, str, str, str | None]:
    fields = ((name, getattr(reply, name)) for name in _OPTIONAL_FIELDS)
    rest = {name: value for name, value in fields if value not in (None, "", ())}
    return key, reply.stop.value, reply.text, _encode(rest) if rest else None
