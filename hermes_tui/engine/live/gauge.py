"""The figures around the gauge: the turns that are left, the cache's share, and what the conversation is doing."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..conversation.logs import events as log
from ..conversation.model import RewriteKind
from ..conversation.notes import CallInfo
from ..conversation.requests import ModelRequest
from ..conversation.timeline import TimelineEntry
from ..conversation.transcript import Transcript
from ..display import Tidy

_TURNS_AVERAGED = 8
_RISKY = (
    r"(?i)\b(?:rm\s+(?:\S+\s+)*?(?:-\w*r|/)|chmod\s.*(?:777|666)|chown\s+-R|dd\s+if=|kill(?:all)?\s+-9|pkill\s+-9"
    r"|git\s+(?:reset\s+--hard|push\s.*(?:--force|-f\b)|clean\s+-\w*f|branch\s+(?-i:-D))|find\s.*-delete"
    r"|systemctl\s+(?:stop|restart|disable)|drop\s+(?:table|database)|(?:curl|wget)\s.*\|\s*(?:ba)?sh"
    r"|(?:(?:ba|z)?sh|python3?|node|perl|ruby)\s+-[ce]\s)"
)
"""The commonest of the commands that Hermes asks about. An earlier "always" may have let one through."""
_ACTIVITY_EVENTS = (
    *(log.TurnStarted, log.Request, log.RequestFailed, log.ToolFinished, log.TurnEnded),
    *(log.CompactionStarted, log.CompactionDone),
    *(log.CompactionTimedOut, log.CompactionSkipped, log.CompactionTelemetry),
)


@dataclass(frozen=True, slots=True)
class Activity:
    """What a conversation is doing. Hermes often leaves `ended_at` unset, so only its events tell."""

    state: str
    """The last thing that it was seen to begin: one of the keys in `words`, or compacting."""
    since: float
    tool: str | None = None

    @property
    def words(self) -> str:
        return {
            "model": "waiting for the model",
            "tool": f"running {self.tool or 'a tool'}",
            "approval": f"waiting for your approval: {self.tool}",
            "maybe_approval": f"waiting for your approval, or running {self.tool}",
            "question": "waiting for your answer",
            "waiting": "your turn",
        }.get(self.state, self.state)


class Approvals(NamedTuple):
    """What Hermes stops to ask about. It records nothing while it waits."""

    memory: bool = False
    commands: bool = False


def turns_left(
    requests: Sequence[ModelRequest], rewrites: Sequence[TimelineEntry], size: int, trigger: int
) -> int | None:
    """How many turns remain before the trigger.

    At the pace of the last few turns, less what micro passes freed. None until the context is seen to grow.
    """
    if size >= trigger:
        return 0
    growth: dict[int, int] = defaultdict(int)
    # Step by step, since the longest turns are the ones that hold a compaction or a pruning pass.
    for before, after in pairwise(requests):
        between, step = rewrites[before.compactions_before : after.compactions_before], after.tokens - before.tokens
        if all(rewrite.kind is RewriteKind.MICRO for rewrite in between) if between else step > 0:
            growth[before.turn] += step
    growth.pop(requests[-1].turn if requests else 0, None)  # The turn under way has not finished growing.
    recent = list(growth.values())[-_TURNS_AVERAGED:]
    return math.ceil((trigger - size) * len(recent) / sum(recent)) if sum(recent) > 0 else None


def turns_to_message_limit(transcript: Transcript, limit: int) -> int | None:
    """How many turns remain before a gateway compacts by count, at the pace of the last few."""
    if (room := limit - len(transcript.context)) <= 0:
        return 0
    starts = [at for at, note in enumerate(transcript.notes) if note.role == "user"][-_TURNS_AVERAGED - 1 :]
    return math.ceil(room * (len(starts) - 1) / (starts[-1] - starts[0])) if len(starts) > 1 else None


def cache_rate(requests: Sequence[ModelRequest]) -> float | None:
    known = [request for request in requests if request.cached_tokens is not None]
    return min(1, sum(p.cached_tokens or 0 for p in known) / sum(p.tokens for p in known)) if known else None


def activity_of(events: Sequence[log.LogEvent], transcript: Transcript, tidy: Tidy, asks: Approvals) -> Activity | None:
    last = next(
        (event for event in reversed(events) if isinstance(event, _ACTIVITY_EVENTS) and not event.background), None
    )
    if last is None:
        return None
    if isinstance(last, log.CompactionStarted):
        return Activity("compacting", last.time)
    if isinstance(last, log.TurnEnded) or (isinstance(last, log.CompactionEvent) and not _in_turn(events)):
        return Activity("waiting", last.time)
    if isinstance(last, log.Request | log.ToolFinished) and (calls := transcript.open_calls()):
        subject = f": {tidy(calls[0].subject)}" if calls[0].subject else ""
        tool = calls[0].name + subject + (f" (+{len(calls) - 1})" if calls[1:] else "")
        return Activity(_state_during(calls[0], asks), last.time, tool)
    # A turn that fails can end with a reply of Hermes' own, and no line in the log.
    if any(note.role == "assistant" and not note.calls and note.time > last.time for note in transcript.context[-1:]):
        return Activity("waiting", transcript.context[-1].time)
    # Old releases store no call until the turn ends, but a request that ends no turn has called a tool.
    return Activity("tool" if isinstance(last, log.Request) else "model", last.time)


def _state_during(call: CallInfo, asks: Approvals) -> str:
    if call.name == "clarify":
        return "question"
    if call.edits and asks.memory:
        return "approval"  # The write itself takes no time.
    return "maybe_approval" if asks.commands and call.name == "terminal" and re.search(_RISKY, call.subject) else "tool"


def _in_turn(events: Sequence[log.LogEvent]) -> bool:
    edges = (e for e in reversed(events) if isinstance(e, log.TurnStarted | log.TurnEnded) and not e.background)
    return isinstance(next(edges, None), log.TurnStarted)
