"""Reads the dates that users type into filters."""

import re
from datetime import date, datetime, time, timedelta

from ..errors import WorkbenchError

_AGO = re.compile(r"(\d{1,5}) ?([mhdw])")
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}
_DAYS_BACK = {"today": 0, "yesterday": 1}

PERIODS = {"today": "today", "last 7 days": "7d", "last 30 days": "30d"}
"""What the filters offer, each with the text that `read_moment` takes for its start."""


def read_moment(text: str, now: float, *, end: bool = False) -> float:
    """A typed date or age as a timestamp, read in local time. With `end`, a whole day means the moment it is over."""
    text = text.strip()
    if ago := _AGO.fullmatch(text.lower()):
        return now - int(ago[1]) * _UNITS[ago[2]]
    try:
        if text.lower() in _DAYS_BACK:
            day = date.fromtimestamp(now) - timedelta(_DAYS_BACK[text.lower()])
        elif ":" in text:
            return datetime.fromisoformat(text).timestamp()
        else:
            day = date.fromisoformat(text)
        return datetime.combine(day + timedelta(end), time.min).timestamp()
    except (ValueError, OverflowError, OSError):
        raise WorkbenchError(f"{text!r} is not a date.", "Use 2026-03-01, '2026-03-01 14:30', today or 7d.") from None
