"""Hermes' record of what each task has read. It answers a repeated read with a stub, and guards overwrites by it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...engine.lookup import require
from . import names

_PROOF_OF_A_WHOLE_READ = ("full_write_baselines", "read_coverage")
"""Newer builds keep these by path. Left there, they would let a read of one line count for the whole file again."""


class Read(NamedTuple):
    """A file that a task has read."""

    task_id: str
    path: str
    """As Hermes resolved it."""


def read_of(task_id: str, path: str) -> Read:
    """Resolve a path as Hermes does. A relative path goes by where the task's shell is now."""
    return Read(task_id, str(require(*names.RESOLVE_PATH)(path, task_id)))


def task_of(agent: Any) -> str:
    return str(getattr(agent, "_current_task_id", None) or "")


def serve_again(reads: Iterable[Read]) -> None:
    """Make the next read of each file give its text, and not count as a loop."""
    for task_id, path in reads:
        require(*names.FORGET_REPEATS)(path, task_id)
        require(*names.END_READ_STREAK)(task_id)


def count_as_unseen(reads: Iterable[Read]) -> None:
    """Mark each file as only partly read."""
    for task_id, path in reads:
        with require(*names.READS_LOCK):
            task = require(*names.READS).get(task_id, {})
            for proof in _PROOF_OF_A_WHOLE_READ:
                task.get(proof, {}).pop(path, None)
        # A new stamp would hide that somebody else has changed the file.
        if require(*names.CHECK_STALE)(task_id, path) is None:
            require(*names.RECORD_READ)(task_id, path, partial=True)


def allow_repeats(agent: Any) -> None:
    """Reset the agent's own loop guard.

    It counts calls that gave the same result in this turn, and warns, stubs or blocks.
    """
    guard = getattr(agent, "_tool_guardrails", None)
    for counted in ("_no_progress", "_call_history"):
        getattr(guard, counted, {}).clear()
    if guard and hasattr(guard, "_identical_streak_sig"):
        guard._identical_streak_sig = None
