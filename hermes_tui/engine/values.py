"""Plain values out of data that anyone may have written. A value that cannot be read gives None."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

Span = tuple[int, int]
"""The start and end of a stretch of text."""
NOT_IN_JSON = {"json": False}
"""Metadata for a dataclass field that the commands do not print."""


def number(value: Any) -> float | None:
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) and abs(parsed) < 1e15 else None


def positive_integer(value: Any) -> int | None:
    """Read a size as Hermes does: 128000 and "128000" count, "128K" does not."""
    try:
        parsed = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if 0 < parsed < 10**15 and not isinstance(value, bool) else None


def decode_text(raw: bytes, errors: str = "strict") -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, without its byte-order mark. Raises as `bytes.decode` does."""
    return raw.decode(json.detect_encoding(raw), errors)


def json_value(text: object) -> Any:
    """Parse stored JSON. Anything else, however damaged or deeply nested, gives None."""
    if not isinstance(text, str | bytes):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def json_object(text: object) -> dict[str, Any]:
    value = json_value(text)
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def strings_in(value: object) -> Iterator[str]:
    """Every string in nested lists and dictionaries, apart from the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def digest(text: str, length: int = 16) -> str:
    """A short name for a text, for a record that must not hold the text itself."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:length]
