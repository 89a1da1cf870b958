"""Reads the analytics of Hermes Context Manager."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..store.connection import Store
from ..store.values import as_int, as_text

_PAGE = 5000
_COLUMNS = ("id", "timestamp", "session_id", "project_path", "strategy", "saved_tokens")


@dataclass(frozen=True, slots=True)
class SavedTokens:
    """One increase in HMC's total for a session and strategy."""

    id: int
    time: float | None
    session_id: str
    project: str
    strategy: str
    tokens: int


def analytics_in(folder: Path) -> Path:
    return folder / "hmc_state" / "analytics.db"


def read_increases(path: Path) -> Iterator[SavedTokens]:
    """Each increase in the running totals that HMC writes after every turn.

    They add up to the highest total, each on its own day.
    """
    highest: dict[tuple[str, str], int] = {}
    store, after = Store(path, read_only=True), -1
    while True:
        with store.read() as reader:
            columns = reader.select_list("hmc_savings", _COLUMNS)
            rows = reader.rows(f"SELECT {columns} FROM hmc_savings WHERE id > ? ORDER BY id LIMIT {_PAGE}", [after])
        for after, time, *names, total in rows:
            session_id, project, strategy = (as_text(name) or "" for name in names)
            if (increase := as_int(total) - highest.get((session_id, strategy), 0)) > 0:
                highest[session_id, strategy] = as_int(total)
                yield SavedTokens(after, _time(time), session_id, project, strategy, increase)
        if len(rows) < _PAGE:
            return


def _time(stored: object) -> float | None:
    try:
        moment = datetime.fromisoformat(as_text(stored) or "")
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
