"""Checks the conversations that were used last, and those that the log shows in trouble."""

from collections.abc import Iterator, Sequence

from ...engine.conversation.logs.events import (
    CompactionEvent,
    CompactionSkipped,
    CompactionTimedOut,
    LogEvent,
    SummarizerFellBack,
    SummaryFailed,
)
from ...engine.conversation.model import Conversation
from ...engine.conversation.sessions import Origin, Session
from ...engine.conversation.troubles import troubles_of
from ...engine.doctor.findings import Finding, downgraded_if_old
from ...engine.doctor.history import RULES_KINDS, compaction_loop, failed_summaries, past_window, trouble_finding
from ...engine.doctor.stalled_work import goal_placeholder, repeated_failures
from ...files import file_stamp
from ...hermes.config import Config
from ...hermes.log import open_log
from ...hermes.store.health import last_written_sessions, stored_goals
from ...hermes.store.sessions import newest_sessions, session_by_id
from ..context import Workbench
from ..conversations import read_conversation, record_of
from ..limits import context_limits
from ..troubles import circumstances_of

RECENT_CONVERSATIONS = 20
TROUBLED_CONVERSATIONS = 10
_RECENT_EVENTS = 20_000
_SIGNS_OF_TROUBLE = (SummaryFailed, CompactionSkipped, CompactionTimedOut, SummarizerFellBack)


def conversations_to_check(workbench: Workbench, compactions: Sequence[CompactionEvent]) -> list[Conversation]:
    # A chat on a gateway can be months old and still in use, so the newest rows count before the newest starts.
    store = workbench.store
    recent = {s.id: s for s in (*last_written_sessions(store), *newest_sessions(store, RECENT_CONVERSATIONS))}
    in_trouble = (e.session_id or "" for e in reversed(compactions) if isinstance(e, _SIGNS_OF_TROUBLE))
    names = list(dict.fromkeys(in_trouble))[:TROUBLED_CONVERSATIONS]
    troubled = [session_by_id(store, name) or Session(name) for name in names]
    found: list[Conversation] = []
    for session in [*recent.values()][:RECENT_CONVERSATIONS] + troubled:
        if all(member.id != session.id for conversation in found for member in conversation.sessions):
            found.append(read_conversation(workbench, session))
    return found


def events_of(workbench: Workbench, conversations: Sequence[Conversation]) -> list[LogEvent]:
    sessions = [session for conversation in conversations for session in conversation.sessions if session.id]
    if not sessions:
        return []
    since = min(session.started_at for session in sessions)
    return open_log(workbench.home, workbench.store).session_events({s.id for s in sessions}, since, _RECENT_EVENTS)


def conversation_findings(
    workbench: Workbench,
    config: Config,
    conversations: Sequence[Conversation],
    compactions: Sequence[CompactionEvent],
    events: Sequence[LogEvent],
) -> Iterator[Finding]:
    now = workbench.now()
    stamp = file_stamp(workbench.home.config_file)
    configured_at = stamp.modified_ns / 1e9 if stamp else 0
    latest_use = max((_last_used(conversation, ()) for conversation in conversations), default=0.0)
    reported: set[str] = set()
    folders: set[str | None] = set()
    for conversation in sorted(conversations, key=lambda each: _last_used(each, ()), reverse=True):
        own = _own_events(conversation, events) or _own_events(conversation, compactions)
        record = record_of(workbench, conversation, own)
        found = [*failed_summaries(conversation, record, now), *repeated_failures(conversation)]
        own_limits = context_limits(workbench, conversation.sessions[-1], logged=record.logged_limits, config=config)
        trigger = own_limits.trigger_tokens
        # Today's settings say nothing of the trigger under which a conversation ran long ago.
        in_force = trigger if _last_used(conversation, own) >= configured_at else record.logged_limits.trigger
        found += compaction_loop(conversation, record, in_force, now)
        if window := own_limits.window_tokens:
            found += past_window(conversation, record, window, trigger, now)
        yield from (downgraded_if_old(finding, _last_used(conversation, own), latest_use) for finding in found)
        folder = conversation.sessions[-1].cwd
        for trouble in troubles_of(record, circumstances_of(workbench, record, config, own_limits)):
            finding = trouble_finding(conversation, trouble, now)
            # A later conversation in the same folder shows how its rules files fare now.
            if finding.id not in reported and not (finding.kind in RULES_KINDS and folder in folders):
                reported.add(finding.id)
                yield downgraded_if_old(finding, trouble.time, latest_use)
        if folder and record.system_prompt_tokens and conversation.sessions[-1].origin is not Origin.DELEGATION:
            folders.add(folder)


def goal_findings(workbench: Workbench) -> Iterator[Finding]:
    for session_id, state in stored_goals(workbench.store).items():
        yield from goal_placeholder(session_id, state)


def _own_events(conversation: Conversation, events: Sequence[LogEvent]) -> list[LogEvent]:
    ids = {session.id for session in conversation.sessions}
    return [event for event in events if (event.session_id or "") in ids]


def _last_used(conversation: Conversation, events: Sequence[LogEvent]) -> float:
    return max([0.0, *(row.time or 0.0 for row in conversation.rows), *(event.time for event in events)])
