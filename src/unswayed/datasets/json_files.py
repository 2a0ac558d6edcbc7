"""JSON Lines, and JSON that holds a list of rows or an object of them."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unswayed.datasets import limits
from unswayed.datasets.cells import BadRow, quoted
from unswayed.datasets.table import Table, column_key, from_records, refusal
from unswayed.errors import DataError


def read_json(path: Path, content: str, split: str | None) -> Table:
    """People give either extension to either form, so the content decides."""
    try:
        document = _decode(content)
    except BadRow as error:
        by_line = from_records(path, _lines(content)) if _has_lines(path, content) else None
        if by_line:
            return by_line
        place = f", line {cause.lineno}" if (cause := _syntax(error)) else ""
        raise DataError([f"{path}{place}: {error}"]) from error
    if isinstance(document, dict) and "question" in map(column_key, document):
        line = content[: content.index("{")].count("\n") + 1
        return from_records(path, [(f"row {line}", document)])
    return from_records(path, _records(path, document, split))


def _has_lines(path: Path, content: str) -> bool:
    first = content.lstrip()[: 1 << 20].partition("\n")[0].strip()
    whole_object = first.startswith("{") and first.endswith("}")
    return whole_object or (path.suffix.lower() != ".json" and first not in ("[", "{"))


def _lines(content: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if not line.isspace():
            try:
                yield f"row {number}", _decode(line.strip().removeprefix("\ufeff"))
            except BadRow as error:
                yield f"row {number}", BadRow(str(error))


def _records(path: Path, document: Any, split: str | None) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict):
        lists = {k: v for k, v in document.items() if _is_list_of_objects(v)}
        if not lists:
            return ((f"row {quoted(key)}", _keyed(key, row)) for key, row in document.items())
        if split not in lists and (split or len(lists) > 1):
            names = ", ".join(map(quoted, lists))
            raise refusal(path, f"holds the lists {names}. Choose one with --split.")
        document = lists[split or next(iter(lists))]
    if not isinstance(document, list):
        raise refusal(path, "holds no rows. Give a list of objects, or one object a line.")
    return ((f"row {number}", row) for number, row in enumerate(document, 1))


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _keyed(key: str, row: Any) -> Any:
    has_no_id = isinstance(row, dict) and "id" not in map(column_key, row)
    return {"id": key, **row} if has_no_id else row


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise BadRow(f"the key {quoted(twice)} is given twice. Remove or rename one.")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def _decode(content: str) -> Any:
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        near = quoted(content[max(error.pos - 20, 0) : error.pos + 20].strip())
        mend = "JSON needs double quotes, and allows no comments or trailing commas."
        raise BadRow(f"not valid JSON near {near}: {error.msg}. {mend}") from error
    except RecursionError as error:
        raise BadRow(f"values are nested more than {limits.NESTING} deep. Flatten them.") from error
    except ValueError as error:
        raise BadRow("a number has thousands of digits. Put it in quotes.") from error


def _syntax(error: BadRow) -> json.JSONDecodeError | None:
    return error.__cause__ if isinstance(error.__cause__, json.JSONDecodeError) else None
