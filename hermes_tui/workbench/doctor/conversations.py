"""Checks the conversations that were used last."""

from collections.abc import Iterator, Sequence

from ...engine.doctor.findings import Finding
from ...engine.doctor.goals import goal_placeholder
from ...engine.doctor.history import compaction_loop, failed_summaries, past_window, summariser_fallback
from ...engine.doctor.tool_failures import repeated_failures
from ...engine.history.model import Conversation
from ...engine.log_events import CompactionTriggered, LogEvent
from ...engine.sessions import Session
from ...hermes.config import Config
from ...hermes.log import open_log
from ...hermes.store.connection import file_stamp
from ...hermes.store.health import stored_goals
from ...hermes.store.sessions import newest_sessions, select_sessions
from ..context import Workbench
from ..history.conversations import read_conversation
from ..limits import ContextLimits, context_limits

RECENT_CONVERSATIONS = 20
_RECENT_ROWS = 2000
_RECENT_EVENTS = 20_000


def recent_conversations(workbench: Workbench) -> list[Conversation]:
    """A chat on a gateway can be months old and still in use, so the newest rows count before the newest starts."""
    with workbench.store.read() as reader:
        active = select_sessions(
            reader,
            "JOIN (SELECT session_id, max(id) AS newest FROM (SELECT id, session_id FROM messages ORDER BY id DESC "
            "LIMIT ?) GROUP BY session_id) m ON m.session_id = s.id ORDER BY m.newest DESC",
            [_RECENT_ROWS],
        )
    found: list[Conversation] = []
    seen: set[str] = set()
    for session in (*active, *newest_sessions(workbench.store, RECENT_CONVERSATIONS)):
        if session.id not in seen and len(found) < RECENT_CONVERSATIONS:
            found.append(read_conversation(workbench, session))
            seen.update(member.id for member in found[-1].sessions)
    return found


def recent_events(workbench: Workbench, conversations: Sequence[Conversation]) -> list[LogEvent]:
    sessions = [session for conversation in conversations for session in conversation.sessions]
    if not sessions:
        return []
    since = min(session.started_at for session in sessions)
    return open_log(workbench.home, workbench.store).session_events({s.id for s in sessions}, since, _RECENT_EVENTS)


def conversation_findings(
    workbench: Workbench,
    config: Config,
    limits: ContextLimits,
    conversations: Sequence[Conversation],
    events: Sequence[LogEvent],
) -> Iterator[Finding]:
    now = workbench.now()
    windows = {limits.route.model: limits.window_tokens}

    def window_of(session: Session, own: Sequence[LogEvent]) -> int | None:
        logged = [event.window_tokens for event in own if isinstance(event, CompactionTriggered)]
        if logged and logged[-1]:
            return logged[-1]
        if session.model not in windows:
            windows[session.model] = context_limits(workbench, session, config=config).window_tokens
        return windows[session.model]

    for conversation in conversations:
        ids = {session.id for session in conversation.sessions}
        own = [event for event in events if event.session_id in ids]
        yield from failed_summaries(conversation, own, now)
        yield from repeated_failures(conversation)
        # Micro-compaction commits a small step after every turn, by design.
        if not config.get("compression.micro_compact"):
            yield from compaction_loop(conversation, own, now)
        if window := window_of(conversation.sessions[-1], own):
            yield from past_window(conversation, own, window, now)
    stamp = file_stamp(workbench.home.config_file)
    yield from summariser_fallback(
        events, limits.route, limits.summariser, stamp.modified_ns / 1e9 if stamp else 0, now
    )


def goal_findings(workbench: Workbench) -> Iterator[Finding]:
    for session_id, state in stored_goals(workbench.store).items():
        yield from goal_placeholder(session_id, state)
