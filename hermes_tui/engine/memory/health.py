"""When memory needs the user: a store is over its limit, the agent's writes are refused, or writes wait for approval.

A store that is merely full is normal, and is not reported.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..display import duration, plural
from .format import MemoryFile

_NO_ROOM = re.compile(r"[Mm]emory (?:would be )?at [\d,]+/(\d[\d,]*) chars|exceed the limit|over the limit")
_DRIFT = "Refusing to write"
_STILL_FULL = 0.75
_WAYS = "In the Memory pane, + lists the ways to make room"


@dataclass(frozen=True)
class Backlog:
    """The writes that wait for approval."""

    count: int = 0
    oldest: float | None = None


@dataclass(frozen=True)
class MemoryCall:
    """One use of the memory tool."""

    time: float
    error: str | None


@dataclass(frozen=True)
class MemoryTrouble:
    """One thing to tell the user, worded once for Live and Doctor."""

    kind: str
    """full, refused or pending."""
    subject: str
    size: int
    """Changes when the trouble does."""
    message: str
    detail: str
    advice: str


def memory_troubles(
    files: Iterable[MemoryFile], backlog: Backlog, calls: Iterable[MemoryCall], now: float
) -> Iterator[MemoryTrouble]:
    """`calls` are the memory tool's recent uses, oldest first."""
    errors = _since_last_success(calls)
    for file in files:
        if file.enabled and file.chars and (trouble := _over_limit(file) or _refused(file, errors)):
            yield trouble
    if backlog.count:
        waiting = plural(backlog.count, "memory write waits", "memory writes wait")
        since = "" if backlog.oldest is None else f"for {duration(max(0, now - backlog.oldest))}"
        message = f"{waiting} for approval" + (f", {'the oldest ' * (backlog.count > 1)}{since}" if since else "")
        advice = "Press A in the app to review them, or run `hermes-tui memory pending`."
        yield MemoryTrouble("pending", "", backlog.count, message, "None takes effect until you approve it", advice)


def _since_last_success(calls: Iterable[MemoryCall]) -> list[str]:
    errors: list[str] = []
    for call in calls:
        errors = [] if call.error is None else [*errors, call.error]
    return errors


def _over_limit(file: MemoryFile) -> MemoryTrouble | None:
    if (chars := file.chars or 0) <= file.limit:
        return None
    name = file.target.file_name
    message = f"{name} is {plural(chars - file.limit, 'character')} over its limit, so the agent can add nothing"
    return MemoryTrouble("full", name, chars, message, f"{chars:,} of {file.limit:,} characters", f"{_WAYS}.")


def _refused(file: MemoryFile, errors: list[str]) -> MemoryTrouble | None:
    """Refusals whose cause still holds. Hermes names the limit, and not the store."""
    name, chars = file.target.file_name, file.chars or 0
    if file.drift and (count := sum(_DRIFT in error and name in error for error in errors)):
        why, advice = file.drift, "`hermes-tui memory repair` shows a fix."
    else:
        limits = [match[1] for error in errors if (match := _NO_ROOM.search(error))]
        count = sum(limit is None or limit.replace(",", "") == str(file.limit) for limit in limits)
        count *= chars >= _STILL_FULL * file.limit
        why, advice = f"no room at {chars:,} of {file.limit:,} characters", f"{_WAYS}."
    message = f"Hermes refused the agent's last {plural(count, 'write') if count > 1 else 'write'} to {name}"
    return MemoryTrouble("refused", name, count, message, why.capitalize(), advice) if count else None
