"""The brief that lets a conversation take up interrupted work."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from enum import StrEnum

from ..display import plural
from ..secrets.masking import mask_secrets
from .model import STATE_KEYS, Checkpoint, iso

_OPENING = "Resume the work of conversation"


class FileChange(StrEnum):
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    MISSING = "missing"
    UNKNOWN = "unknown"


_REMARKS = {
    FileChange.UNCHANGED: "",
    FileChange.CHANGED: " (CHANGED since the checkpoint)",
    FileChange.MISSING: " (MISSING now)",
    FileChange.UNKNOWN: " (could not be checked)",
}


def resume_brief(saved: Checkpoint, latest: Checkpoint, changes: Mapping[str, FileChange]) -> str:
    """The brief, in Markdown.

    `latest` is the state at the last tool call, which may be later than the `saved` checkpoint.
    """
    calls = "" if saved.tool_count is None else f", after {plural(saved.tool_count, 'tool call')}"
    later = (latest.tool_count or 0) - (saved.tool_count or 0)
    since = f" The lists also cover the {plural(later, 'call')} after it." if later > 0 else ""
    differ = any(change in {FileChange.CHANGED, FileChange.MISSING} for change in changes.values())
    sections = (
        f"{_OPENING} `{latest.conversation}`. Its checkpoint is from {iso(saved.time, 'seconds')}{calls}.{since}",
        latest.current_task and f"## Task\n{latest.current_task}",
        latest.folder and f"Working folder: {latest.folder}",
        _section("Pending work", latest.pending_work),
        _section("Decisions made", latest.decisions_made),
        _section("Files modified", (path + _REMARKS[change] for path, change in changes.items())),
        differ and "Some files differ from the checkpoint. Read them again before you edit them.",
        _section("Errors encountered", latest.errors_encountered),
        latest.memory_snapshot and f"## Context\n{latest.memory_snapshot}",
    )
    return "\n\n".join(section for section in sections if isinstance(section, str) and section)


def resumed_in(message: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"{_OPENING} `([^`\n]{{1,200}})`", message[:20_000]))


def pasted_task(message: str) -> str:
    return message.partition("## Task\n")[2].partition("\n\n")[0] if resumed_in(message) else ""


def masked(checkpoint: Checkpoint, hide: Callable[[str], str] = mask_secrets) -> Checkpoint:
    """The checkpoint with its secrets hidden.

    Its task is the user's words, and another writer's may hold secrets anywhere.
    """
    files, decisions, pending, errors, notes = (
        tuple(map(hide, getattr(checkpoint, key))) for key in (*STATE_KEYS, "notes")
    )
    return replace(
        checkpoint,
        current_task=hide(checkpoint.current_task),
        memory_snapshot=hide(checkpoint.memory_snapshot),
        files_modified=files,
        decisions_made=decisions,
        pending_work=pending,
        errors_encountered=errors,
        notes=notes,
    )


def _section(title: str, items: Iterable[str]) -> str:
    lines = "".join(f"\n- {item}" for item in items)
    return lines and f"## {title}{lines}"
