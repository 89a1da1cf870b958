"""Decides whether a conversation's work is going on, done or abandoned."""

from dataclasses import dataclass
from enum import StrEnum

from .model import Checkpoint, Turn

QUIET_MINUTES = 30


class WorkStatus(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    COMPLETED = "completed"
    ABANDONED = "abandoned"
    RESUMED = "resumed"
    DISMISSED = "dismissed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Liveness:
    """What is known of a conversation from outside its checkpoint."""

    alive: bool | None = None
    """Whether the process that wrote it still lives. None for another writer's."""
    last_row: float = 0.0
    answered: bool = False
    """The store's last row is the agent's reply."""


def work_status(last: Checkpoint, liveness: Liveness, now: float, quiet_minutes: float) -> tuple[WorkStatus, str]:
    """The status, and a sentence that gives the reason."""
    if last.turn is Turn.ANSWERED:
        if last.pending_work and last.is_ours:
            return WorkStatus.WAITING, "Hermes answered, and its to-do list waits for you."
        return WorkStatus.COMPLETED, "The last request was finished."
    if liveness.answered and liveness.last_row > last.time and not (liveness.alive and last.turn is Turn.WORKING):
        return WorkStatus.WAITING, "Hermes has answered since the checkpoint."
    if liveness.alive is None:
        return _status_by_quiet_time(last, now - max(last.time, liveness.last_row), quiet_minutes)
    if last.turn is Turn.WORKING:
        if liveness.alive:
            return WorkStatus.RUNNING, "Hermes is working on it."
        return WorkStatus.ABANDONED, "Hermes stopped in the middle of a turn."
    if last.platform == "cron":
        return WorkStatus.ABANDONED, "The scheduled job was cut short."
    if liveness.alive:
        return WorkStatus.WAITING, "The turn was cut short, and Hermes waits for you."
    return WorkStatus.ABANDONED, "The turn was cut short, and Hermes has exited."


def _status_by_quiet_time(last: Checkpoint, quiet_s: float, quiet_minutes: float) -> tuple[WorkStatus, str]:
    if last.turn is None and not last.pending_work:
        return WorkStatus.UNKNOWN, "Nothing is pending, and nothing says that it finished."
    if quiet_s < quiet_minutes * 60:
        return WorkStatus.RUNNING, f"It was active in the last {quiet_minutes:g} minutes."
    return WorkStatus.ABANDONED, f"It is unfinished, and has been quiet for over {quiet_minutes:g} minutes."
