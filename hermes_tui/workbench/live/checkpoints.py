"""What the monitor shows of checkpoints: a line in the feed for each, and an alert for abandoned work."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine.display import Tidy, plural, when
from ...engine.errors import WorkbenchError
from ...engine.live.alerts import Alert, alert_id
from ..context import Workbench

if TYPE_CHECKING:
    from ...engine.checkpoints.model import Checkpoint
    from ...engine.live.feed import FeedEvent
    from ..checkpoints import CheckpointListing

_EVERY_S = 1.0
_EVERY_IDLE_S = 5.0
"""A writer's death changes no file, so the folder is also read when it looks the same."""
_REASONS = {"compaction": "before compaction", "end": "end of turn", "agent": "by the agent", "user": "by you"}


class CheckpointWatch:
    """Lists the checkpoints again when their folder changes."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._listing: CheckpointListing | None = None
        self._stamp: object = None
        self._read_at = self._polled_at = 0.0

    @property
    def problem(self) -> WorkbenchError | None:
        if self._listing and self._listing.unreadable:
            file = self._listing.unreadable[0]
            return WorkbenchError(f"{file.path.name} cannot be read.", file.reason)
        return None

    def poll(self) -> bool:
        """Whether there is something new."""
        now, home = self._workbench.now(), self._workbench.home
        if 0 <= now - self._polled_at < _EVERY_S:
            return False
        self._polled_at = now
        folders = (home.path / "memory" / "Agent-Hermes", home.our_folder / "running")
        stamp = [folder.stat().st_mtime_ns for folder in folders if folder.exists()]
        if not (stamp or self._listing) or (stamp == self._stamp and 0 <= now - self._read_at < _EVERY_IDLE_S):
            return False
        from ..checkpoints import list_checkpoints  # most homes have none, and start sooner without it

        self._stamp, self._read_at = stamp, now
        before, self._listing = self._listing, list_checkpoints(self._workbench, every=False)
        return self._listing != before

    def events(self, session_ids: list[str], since: float, tidy: Tidy) -> "list[FeedEvent]":
        if self._listing is None:
            return []
        from ...engine.live.feed import FeedEvent
        from ..checkpoints import checkpoints_of

        found = checkpoints_of(self._workbench, self._listing, session_ids)
        return [
            FeedEvent(each.time, "checkpoint", "checkpoint", tidy(_describe(each)), checkpoint_id=each.id)
            for each in found
            if each.time >= since
        ]

    def alerts(self, tidy: Tidy) -> Iterator[Alert]:
        for work in self._listing.abandoned if self._listing else ():
            last = work.latest
            yield Alert(
                alert_id("work_interrupted", last.conversation, last.time),
                "work_interrupted",
                f"Work was interrupted ({when(last.time, self._workbench.now())})",
                tidy(last.current_task),
                f"{work.why} Paste the brief into Hermes to go on.",
                session_id=last.session_id,
                checkpoint_id=work.saved.id,
                lasting=False,
            )


def _describe(checkpoint: "Checkpoint") -> str:
    parts = (
        _REASONS.get(checkpoint.reason),
        checkpoint.tool_count and plural(checkpoint.tool_count, "call"),
        checkpoint.files_modified and plural(len(checkpoint.files_modified), "file"),
        checkpoint.pending_work and f"{len(checkpoint.pending_work)} pending",
    )
    return ", ".join(part for part in parts if isinstance(part, str))
