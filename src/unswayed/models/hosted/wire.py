"""JSON on the wire. Media is nearly all of a request, so its bytes are spliced in, never copied
through an encoder."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
Chunks = list[bytes]

_MARK = secrets.token_hex(16)


@dataclass(frozen=True, slots=True)
class Verbatim:
    """A JSON string, in pieces that need no escaping."""

    pieces: tuple[bytes, ...]


def chunks(body: Json) -> Chunks:
    """The body as JSON, in pieces that share their media with every other request about it."""
    held: list[Verbatim] = []

    def hold(value: Verbatim) -> str:
        held.append(value)
        return _MARK

    text = json.dumps(body, default=hold, separators=(",", ":"))
    first, *rest = text.encode().split(_MARK.encode())
    pairs = zip(held, rest, strict=True)
    return [first, *(piece for value, after in pairs for piece in (*value.pieces, after))]


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> Json:
    """Nested objects are merged. None removes a field, and an object left empty goes too."""
    result = dict(base)
    for name, value in over.items():
        if isinstance(value, Mapping) and value:
            below = result.get(name)
            value = merged(below if isinstance(below, Mapping) else {}, value) or None
        if value is None:
            result.pop(name, None)
        else:
            result[name] = value
    return result


def count(fields: Any, *path: str) -> int:
    """A token count that a service may leave out, or give as null, at any level."""
    for name in path:
        fields = fields.get(name) if isinstance(fields, dict) else None
    return int(fields) if isinstance(fields, int | float) and 0 <= fields < 1e12 else 0
