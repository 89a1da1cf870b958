"""What a conversation is doing. Hermes often leaves `ended_at` unset, so only activity tells."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..conversation.logs import events as log
from ..conversation.transcript import Transcript
from .feed import Tidy

_TELLING = (
    *(log.TurnStarted, log.Request, log.RequestFailed, log.ToolFinished, log.TurnEnded),
    *(log.CompactionStarted, log.CompactionDone),
)


@dataclass(frozen=True, slots=True)
class Activity:
    state: str
    """model, tool, compacting or waiting: the last thing that it was seen to begin."""
    since: float
    tool: str | None = None

    @property
    def words(self) -> str:
        running = f"running {self.tool or 'a tool'}"
        return {"model": "waiting for the model", "tool": running, "waiting": "your turn"}.get(self.state, self.state)


def activity_of(events: Sequence[log.LogEvent], transcript: Transcript, tidy: Tidy) -> Activity | None:
    last = next((event for event in reversed(events) if isinstance(event, _TELLING) and not event.background), None)
    if last is None:
        return None
    if isinstance(last, log.CompactionStarted):
        return Activity("compacting", last.time)
    if isinstance(last, log.TurnEnded) or (isinstance(last, log.CompactionDone) and not _in_turn(events)):
        return Activity("waiting", last.time)
    if isinstance(last, log.Request | log.ToolFinished) and (calls := transcript.open_calls()):
        subject = f": {tidy(calls[0].subject)}" if calls[0].subject else ""
        return Activity("tool", last.time, calls[0].name + subject + (f" (+{len(calls) - 1})" if calls[1:] else ""))
    # Old releases store no call until the turn ends, but a request that ends no turn has called a tool.
    return Activity("tool" if isinstance(last, log.Request) else "model", last.time)


def _in_turn(events: Sequence[log.LogEvent]) -> bool:
    edges = (e for e in reversed(events) if isinstance(e, log.TurnStarted | log.TurnEnded) and not e.background)
    return isinstance(next(edges, None), log.TurnStarted)
