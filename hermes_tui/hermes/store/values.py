"""Converts column values. SQLite lets any column hold any type, and imports and repairs make use of that."""

import math


def as_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return None if value is None else str(value)


def as_float(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def as_int(value: object) -> int:
    return int(as_float(value) or 0)
