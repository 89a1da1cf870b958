"""Works out what the log leaves unsaid: whose event each one is, and which time zone it was written in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .events import (
    CompactionDone,
    CompactionEvent,
    CompactionStarted,
    CompactionTelemetry,
    CompactionTriggered,
    LogEvent,
    PruningPass,
    Request,
    StoreLocked,
    TurnEnded,
    TurnStarted,
)

_REVIEW_OPENING = "Review the conversation above and "
_REVIEW_REQUEST_LIMIT = 16
_ABANDONED_AFTER_S = 900
_MOST_SESSIONS = 500
_ZONE_STEP_S, _WIDEST_ZONE_S, _SAME_MOMENT_S = 900, 14 * 3600, 5


@dataclass
class _Agent:
    """One of the two agents that can log under a session id: the conversation's own, or its review."""

    last_time: float = 0.0
    next_number: int = 1
    in_turn: bool = False
    is_compacting: bool = False


class Threads:
    """Assigns each event to its session and agent. Feed it events in the order of the log."""

    def __init__(self) -> None:
        self._latest: str | None = None
        self._compacting: dict[str | None, float] = {}
        self._successors: dict[str | None, str] = {}
        self._agents: dict[str | None, tuple[_Agent, _Agent]] = {}

    def place(self, events: Iterable[LogEvent]) -> list[LogEvent]:
        """Give untagged events their session, and mark those of a background review."""
        return [self._mark_review(self._name_session(event)) for event in events]

    def _name_session(self, event: LogEvent) -> LogEvent:
        if isinstance(event, StoreLocked):
            return event
        if isinstance(event, TurnStarted | CompactionStarted):
            self._successors.pop(event.session_id, None)
        # After a rotation, Hermes tags the rest of the turn with the session that has ended.
        session_id = event.session_id
        if not isinstance(event, CompactionTelemetry):
            session_id = self._successors.get(session_id, session_id)
        if isinstance(event, CompactionEvent):
            self._compacting = {s: t for s, t in self._compacting.items() if event.time - t < _ABANDONED_AFTER_S}
            newest = next(reversed(self._compacting), None)
            if isinstance(event, CompactionDone):
                # It belongs to the session that was compacted, although after a rotation it names the successor.
                started = (s for s in (event.new_session_id, session_id) if s in self._compacting)
                session_id = next(started, None) or newest or session_id or event.new_session_id
                self._compacting.pop(session_id, None)
                if event.new_session_id and event.new_session_id != session_id:
                    self._successors = dict([*self._successors.items()][-_MOST_SESSIONS:])
                    self._successors |= {session_id: event.new_session_id}
            elif isinstance(event, CompactionStarted):
                self._compacting.pop(session_id, None)
                self._compacting[session_id] = event.time
            session_id = session_id or newest
        self._latest = session_id = session_id or self._latest
        return event if session_id == event.session_id else replace(event, session_id=session_id)

    def _mark_review(self, event: LogEvent) -> LogEvent:
        if isinstance(event, PruningPass | StoreLocked):
            return event
        if isinstance(event, CompactionEvent):
            agents = self._agents.get(event.session_id)
            return replace(event, background=True) if agents and _compacts_review(event, *agents) else event
        main, review = self._agents[event.session_id] = self._agents.pop(event.session_id, (_Agent(), _Agent()))
        if len(self._agents) > _MOST_SESSIONS:
            del self._agents[next(iter(self._agents))]
        agent = review if _belongs_to_review(event, main, review) else main
        agent.last_time, agent.is_compacting = event.time, False
        if isinstance(event, TurnStarted | TurnEnded):
            agent.in_turn = isinstance(event, TurnStarted)
            if agent is review:
                agent.next_number = 1
        elif isinstance(event, Request):
            agent.next_number = event.number + 1
        return replace(event, background=True) if agent is review else event


def _compacts_review(event: CompactionEvent, main: _Agent, review: _Agent) -> bool:
    """Whether it is a review's own copy of the conversation that is compacted, between two of its requests."""
    if isinstance(event, CompactionTriggered | CompactionStarted):
        review.is_compacting = review.in_turn and not main.in_turn and event.time - review.last_time < _SAME_MOMENT_S
    return review.is_compacting


def _belongs_to_review(event: LogEvent, main: _Agent, review: _Agent) -> bool:
    if isinstance(event, TurnStarted):
        return event.preview.startswith(_REVIEW_OPENING)
    if not review.in_turn or event.time - review.last_time > _ABANDONED_AFTER_S:
        return False
    if isinstance(event, Request):
        if event.number != review.next_number:
            return False
        if not main.in_turn or event.number not in {main.next_number, 1}:
            return True
        # Either could have made it. An agent sends its request just after its own last event.
        sent = event.time - (event.seconds or 0)
        return abs(sent - review.last_time) < abs(sent - main.last_time)
    if not main.in_turn:
        return True
    if isinstance(event, TurnEnded):
        return event.request_limit == _REVIEW_REQUEST_LIMIT
    return review.last_time > main.last_time


def infer_utc_offset(logged: Sequence[float], stored: Sequence[float], ours: float) -> float | None:
    """Hermes' zone: the shift that lines up most `logged` times with `stored`, since it stores a reply as it logs it.

    `logged` are read as if they were UTC. None means that the evidence is missing, or fits our own zone.
    """
    misses: dict[int, dict[float, float]] = {}
    for log_time in logged:
        for row_time in stored:
            zone = round((log_time - row_time) / _ZONE_STEP_S) * _ZONE_STEP_S
            miss = abs(log_time - row_time - zone)
            if miss <= _SAME_MOMENT_S and abs(zone) <= _WIDEST_ZONE_S:
                found = misses.setdefault(zone, {})
                found[log_time] = min(miss, found.get(log_time, miss))
    best = max(misses, key=lambda zone: (len(misses[zone]), zone == ours, -sum(misses[zone].values())), default=ours)
    return None if best == ours else best
