"""What agent.log says about compactions."""

from collections.abc import Sequence

from ...engine.conversation.attempts import LONGEST_ATTEMPT_S, Attempt, read_attempts
from ...engine.conversation.logs.events import CompactionDone, CompactionEvent, LogEvent
from ...engine.conversation.sessions import Session
from ...hermes.log import open_log
from ..context import Workbench


def logged_events(workbench: Workbench, chain: Sequence[Session]) -> list[LogEvent]:
    """Everything logged for one conversation."""
    log = open_log(workbench.home, workbench.store)
    return log.session_events({session.id for session in chain}, chain[0].started_at)


def logged_attempts(workbench: Workbench, chain: Sequence[Session] | None, since: float | None) -> list[Attempt]:
    """One conversation's, or every conversation's."""
    if chain:
        events = logged_events(workbench, chain)
    else:
        log = open_log(workbench.home, workbench.store)
        steps = log.compaction_events(since and since - LONGEST_ATTEMPT_S)
        heirs = {step.new_session_id for step in steps if isinstance(step, CompactionDone)}
        names = {name for name in heirs | {step.session_id for step in steps} if name}
        # The requests give reported sizes. The steps are taken from the first reading, which misses no untagged one.
        others = log.session_events(names, since) if names else []
        events = [*(event for event in others if not isinstance(event, CompactionEvent)), *steps]
        events.sort(key=lambda event: event.time)
    attempts = read_attempts(events, workbench.now())
    return [attempt for attempt in attempts if since is None or attempt.time >= since]
