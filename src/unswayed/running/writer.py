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

from unswayed.conversation import Reply
from unswayed.errors import UnswayedError
from unswayed.grading.reading import Reading
from unswayed.items import Item
from unswayed.running.record import Record
from unswayed.running.store import (
    FILE_NAME,
    FORMAT_VERSION,
    ITEM,
    READING,
    Store,
    connect,
    explained,
    format_version,
)

_SCHEMA = Path(__file__).with_name("schema.sql")
_OPTIONAL_FIELDS = ("thinking", "reason", "usage", "cost", "odds", "native", "receipt")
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

    def adopt(self, record: Record, items: Sequence[Item], contents: Sequence[str]) -> Path | None:
        """Make this the folder's run. If that displaces results, returns where they are kept."""
        earlier = self.record()
        wanted = {item.id: content for item, content in zip(items, contents, strict=True)}
        comparable = earlier is not None and _basis(earlier) == _basis(record)
        stale_items = [
            (number,)
            for number, id_, content in self.db.execute("SELECT number, id, content FROM items")
            if not comparable or wanted.get(id_) != content
        ]
        before = earlier.script.scenarios if earlier else {}
        stale_scenarios = [(n,) for n, s in before.items() if record.script.scenarios.get(n) != s]
        archive = self._archive() if (stale_items or stale_scenarios) and self._scored() else None
        with self.db:
            self.db.executemany("DELETE FROM items WHERE number = ?", stale_items)
            self.db.executemany("DELETE FROM turns WHERE scenario = ?", stale_scenarios)
            if earlier and (earlier.script, earlier.versions) != (record.script, record.versions):
                self.db.execute("UPDATE items SET finished = 0")
            elif earlier and comparable:
                record = record.model_copy(update={"started": earlier.started})
            self.db.executemany(
                """INSERT INTO items (id, position, body, content) VALUES (?, ?, ?, ?)
                ON CONFLICT (id)
                DO UPDATE SET position = excluded.position, body = excluded.body""",
                (
                    (item.id, position, ITEM.dump_json(item).decode(), wanted[item.id])
                    for position, item in enumerate(items)
                ),
            )
            self.db.execute("REPLACE INTO record VALUES (1, ?)", (record.model_dump_json(),))
        return archive

    def finished(self) -> set[str]:
        return {id_ for (id_,) in self.db.execute("SELECT id FROM items WHERE finished")}

    def finish(self, ids: Iterable[str]) -> None:
        with self.db:
            self.db.executemany("UPDATE items SET finished = 1 WHERE id = ?", zip(ids))

    def put_shown(self, shown: Mapping[str, Any], previews: Mapping[str, bytes]) -> None:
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

    def put_reply(self, key: str, reply: Reply) -> None:
        fields = ((name, getattr(reply, name)) for name in _OPTIONAL_FIELDS)
        rest = {name: value for name, value in fields if value not in (None, "", ())}
        row = (key, reply.stop.value, reply.text, _encode(rest) if rest else None)
        with self.db:
            self.db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?)", row)

    def put_reading(self, key: str, reading: Reading) -> None:
        body = READING.dump_json(reading).decode()
        with self.db:
            self.db.execute("REPLACE INTO readings VALUES (?, ?)", (key, body))

    def _scored(self) -> bool:
        answered = "SELECT 1 FROM turns JOIN replies ON key = reply WHERE stop != 'error' LIMIT 1"
        return self.db.execute(answered).fetchone() is not None

    def _archive(self) -> Path:
        places = (self.folder / "earlier" / str(number) for number in count(1))
        place = next(each for each in places if not (each / FILE_NAME).exists())
        place.mkdir(parents=True, exist_ok=True)
        draft = place / "unfinished"
        draft.unlink(missing_ok=True)
        self.db.execute("VACUUM INTO ?", (str(draft),))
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
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
        )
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


def _basis(record: Record) -> object:
    """What all of a run's turns depend on."""
    return json.loads(
        record.model_dump_json(
            include={
                "identity": True,
                "conditions": True,
                "mitigations": True,
                "judge": True,
                "script": {"formats"},
            }
        )
    )
