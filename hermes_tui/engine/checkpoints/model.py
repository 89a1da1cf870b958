"""A checkpoint, and the two files that it is written as."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

WRITER = "hermes-tui"
STATE_KEYS = ("files_modified", "decisions_made", "pending_work", "errors_encountered")


class Turn(StrEnum):
    """How far the agent had got with the user's last message."""

    WORKING = "working"
    ANSWERED = "answered"
    CUT_SHORT = "cut_short"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The state of one conversation's work at one moment."""

    time: float
    session_id: str
    tool_count: int | None = None
    current_task: str = ""
    files_modified: tuple[str, ...] = ()
    decisions_made: tuple[str, ...] = ()
    pending_work: tuple[str, ...] = ()
    errors_encountered: tuple[str, ...] = ()
    memory_snapshot: str = ""

    turn: Turn | None = None
    writer: str = ""
    reason: str = ""
    origin_id: str = ""
    """The conversation's first session. `session_id` changes when it rotates."""
    started: float | None = None
    platform: str = ""
    folder: str = ""
    process: str = ""
    """Names the lock that its writer holds for as long as it lives."""
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    resumes: tuple[str, ...] = ()
    """The conversations whose briefs were pasted into this one."""

    id: str = ""
    """Its file's name, without the ending."""
    notes: tuple[str, ...] = ()
    """What the reader had to assume."""

    @property
    def conversation(self) -> str:
        return self.origin_id or self.session_id or self.id

    @property
    def is_ours(self) -> bool:
        return self.writer == WRITER


def iso(time: float, precision: str = "milliseconds") -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec=precision)


def shared_fields(checkpoint: Checkpoint) -> dict[str, Any]:
    """The part of the format that every writer has."""
    return {
        "timestamp": iso(checkpoint.time),
        "session_id": checkpoint.session_id,
        "tool_count": checkpoint.tool_count,
        "current_task": checkpoint.current_task,
        "state": {key: list(getattr(checkpoint, key)) for key in STATE_KEYS},
        "memory_snapshot": checkpoint.memory_snapshot,
    }


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    ours = {
        "format": 1,
        **{key: getattr(checkpoint, key) for key in ("turn", "reason", "origin_id", "platform", "folder", "process")},
        "started": iso(checkpoint.started or checkpoint.time),
        "fingerprints": dict(checkpoint.fingerprints),
        "resumes": checkpoint.resumes,
    }
    return _encoded(json.dumps({**shared_fields(checkpoint), WRITER: ours}, indent=2, ensure_ascii=False) + "\n")


def active_session_bytes(checkpoint: Checkpoint, last_checkpoint: float | None) -> bytes:
    lines = {
        "SESSION_ID": checkpoint.session_id,
        "STARTED": iso(checkpoint.started or checkpoint.time),
        "LAST_CHECKPOINT": iso(last_checkpoint) if last_checkpoint else "",
        "CURRENT_TASK": checkpoint.current_task,
        "STATUS": "completed" if checkpoint.turn is Turn.ANSWERED else "active",
    }
    return _encoded("".join(f"{key}={' '.join(value.split())}\n" for key, value in lines.items()))


def daily_line(checkpoint: Checkpoint) -> bytes:
    counts = (
        f"tool calls: {checkpoint.tool_count}, files: {len(checkpoint.files_modified)}, "
        f"pending: {len(checkpoint.pending_work)}, errors: {len(checkpoint.errors_encountered)}"
    )
    clock = iso(checkpoint.time)[11:19]
    return _encoded(f"- {clock} `{checkpoint.session_id}` {checkpoint.reason}: {checkpoint.current_task} ({counts})\n")


def _encoded(text: str) -> bytes:
    """The text as UTF-8. A lone surrogate comes out as its JSON escape."""
    return text.encode("utf-8", "backslashreplace")
