"""Grows a recorded home into a large one.

One conversation in ten, the newest included, has the recording's whole history with its compactions. The rest are
its opening turns. Hermes' full-text tables stay empty. The log rotates as Hermes' does.
"""

import json
import random
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_SUMMARY = "[CONTEXT COMPACTION"
_TIMES = ("started_at", "ended_at", "timestamp")
_COUNTERS = {"api_call_count": 0, "input_tokens": 3, "cache_read_tokens": 0.3, "output_tokens": 15}
"""With the dollars for a million of each."""
_SPAN_S = 180 * 86400
_LONGEST_OPENING = 50
_LOG_BYTES, _LOGGED_CONVERSATIONS = 5 * 2**20, 1200
_CALL_ID = re.compile(r'"(?:call_)?id": ?"')
_LOG_LINE = re.compile(r"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(,.*\n)", re.MULTILINE)


@contextmanager
def without_triggers(db: sqlite3.Connection) -> Iterator[None]:
    triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
    db.executescript("PRAGMA synchronous = OFF;" + "".join(f'DROP TRIGGER "{name}";' for name, _ in triggers))
    try:
        yield
    finally:
        db.executescript("".join(f"{sql};" for _, sql in triggers))


def grow(seed: Path, home: Path, messages: int) -> None:
    shutil.copytree(seed, home, ignore=shutil.ignore_patterns("state.db-shm", "requests.jsonl"), dirs_exist_ok=True)
    log = home / "logs/agent.log"
    lines = [(datetime.fromisoformat(at).timestamp(), rest) for at, rest in _LOG_LINE.findall(log.read_text("utf-8"))]
    logs = [bytearray()]
    with closing(sqlite3.connect(home / "state.db")) as db:
        db.row_factory = sqlite3.Row
        template = dict(db.execute("SELECT * FROM sessions").fetchone())
        history = [dict(row) for row in db.execute("SELECT * FROM messages ORDER BY id")]
        db.executescript("DELETE FROM messages; DELETE FROM sessions; DELETE FROM session_model_usage;")
        lengths = _lengths(history, messages)
        with without_triggers(db):
            for number, length in enumerate(lengths):
                age = len(lengths) - 1 - number
                shift = -age * _SPAN_S // len(lengths)
                name, end = _add_conversation(db, template, history, length, number, shift)
                if age < _LOGGED_CONVERSATIONS:
                    text = "".join(f"{datetime.fromtimestamp(at + shift)}{rest}" for at, rest in lines if at <= end + 1)
                    logs += [bytearray()] if len(logs[-1]) + len(text) > _LOG_BYTES else []
                    logs[-1] += text.replace(template["id"], name).encode()
                if number % 500 == 0:
                    db.commit()
    for suffix, data in zip(("", ".1", ".2", ".3"), reversed(logs), strict=False):
        log.with_name(log.name + suffix).write_bytes(data)


def _lengths(history: list[Row], messages: int) -> list[int]:
    """How many of the recording's rows each conversation has, oldest first."""
    first_summary = next(index for index, row in enumerate(history) if _SUMMARY in (row["content"] or ""))
    opening = history[: min(_LONGEST_OPENING, first_summary - 5)]
    ends = [count for count, row in enumerate(opening, 1) if row["role"] == "assistant" and not row["tool_calls"]]
    pick, lengths = random.Random(0), []
    while messages > 0:
        lengths.append(pick.choice(ends[len(ends) // 3 :]) if len(lengths) % 10 else len(history))
        messages -= lengths[-1]
    return lengths[::-1]


def _add_conversation(
    db: sqlite3.Connection, template: Row, history: list[Row], length: int, number: int, shift: int
) -> tuple[str, float]:
    name = f"{datetime.fromtimestamp(template['started_at'] + shift):%Y%m%d_%H%M%S}_{number:06x}"
    changes = {"session_id": name} | ({} if length == len(history) else {"active": 1, "compacted": 0})
    rows = [_varied(row, number) | changes for row in history[:length]]
    end = rows[-1]["timestamp"]
    session = template | {"id": name, "title": f"Case {number}", "message_count": sum(row["active"] for row in rows)}
    session |= _usage(template, len(rows) / len(history))
    used = {key: session[key] for key in (*_COUNTERS, "model", "estimated_cost_usd")}
    used |= {"session_id": name, "first_seen": template["started_at"] + shift, "last_seen": end + shift}
    db.execute(
        f"INSERT INTO session_model_usage ({','.join(used)}) VALUES ({','.join('?' * len(used))})", [*used.values()]
    )
    _insert(db, "sessions", [session | ({"ended_at": end, "end_reason": "cli_close"} if shift else {})], shift)
    _insert(db, "messages", rows, shift)
    return name, end


def _usage(template: Row, share: float) -> Row:
    """A share of the recording's counters, at an invented price."""
    counts = {key: round(template[key] * share) for key in _COUNTERS}
    usd = sum(counts[key] * price for key, price in _COUNTERS.items()) / 1e6
    return counts | {"estimated_cost_usd": usd, "cost_status": "estimated"}


def _varied(row: Row, number: int) -> Row:
    """Changed alike in every generation, so that a copy still matches its original."""
    text, call, calls = row["content"], row["tool_call_id"], row["tool_calls"]
    if text and _SUMMARY not in text:
        text = _trimmed(text, 1300 + number % 11 * 100) if row["role"] == "tool" else f"{text} (case {number})"
    calls = calls and _CALL_ID.sub(rf"\g<0>s{number}_", calls)
    return row | {"id": None, "content": text, "tool_call_id": call and f"s{number}_{call}", "tool_calls": calls}


@cache
def _trimmed(result: str, chars: int) -> str:
    try:
        fields = json.loads(result).items()
    except (ValueError, AttributeError):
        return result[:chars]
    return json.dumps({key: value[:chars] if isinstance(value, str) else value for key, value in fields})


def _insert(db: sqlite3.Connection, table: str, rows: list[Row], shift: float) -> None:
    moved = (row | {key: row[key] + shift for key in _TIMES if row.get(key)} for row in rows)
    db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", ([*row.values()] for row in moved))
