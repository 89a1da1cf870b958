"""Plain values out of data that anyone may have written. What cannot be read gives None."""

import hashlib
import json
import math
from collections.abc import Iterator
from typing import Any


def number(value: Any) -> float | None:
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) and abs(parsed) < 1e15 else None


def positive_integer(value: Any) -> int | None:
    """As Hermes reads a size: 128000 and "128000" count, "128K" does not."""
    try:
        parsed = int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if 0 < parsed < 10**15 and not isinstance(value, bool) else None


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
