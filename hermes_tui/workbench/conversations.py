"""Reads one conversation from the store and the log. A second reading costs only what has changed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from ..engine.conversation.attempts import Attempt
from ..engine.conversation.logs.events import LogEvent
from ..engine.conversation.messages import Message
from ..engine.conversation.model import Compaction, Conversation, RewriteKind
from ..engine.conversation.rebuild import Sizes, rebuild
from ..engine.conversation.record import ConversationRecord
from ..engine.conversation.sessions import Session, title_of
from ..engine.conversation.transcript import MOST_NOTES, Transcript, transcript_of
from ..engine.errors import WorkbenchError
from ..engine.tokens import estimate_tokens
from ..hermes.log import open_log
from ..hermes.store.compacted import summary_times
from ..hermes.store.connection import Store
from ..hermes.store.messages import first_message, messages_by_id, messages_of, row_ids_of
from ..hermes.store.sessions import find_session, lineage_of, system_prompt_of
from .context import Workbench

_in_use: WeakValueDictionary[tuple[Path, str], Conversation] = WeakValueDictionary()
"""The newest reading of each conversation, for as long as some pane holds it."""


def read_conversation(workbench: Workbench, session: Session | str) -> Conversation:
    """The whole conversation that a session belongs to. A string is an id, the start of one, or a title."""
    store = workbench.store
    sessions = lineage_of(store, find_session(store, session) if isinstance(session, str) else session)
    key = store.path, sessions[0].id
    rows, settled = _unchanged_part(store, sessions, _in_use.get(key))
    after = (rows[-1].row_id or 0) if rows else 0
    rows += (row for member in sessions for row in messages_of(store, member.id, after_row=after))
    _in_use[key] = conversation = rebuild(sessions, rows, None, _summary_times(store, sessions, rows), settled)
    return conversation


def _unchanged_part(
    store: Store, sessions: Sequence[Session], earlier: Conversation | None
) -> tuple[list[Message], Sequence[Compaction]]:
    """The rows from before the newest rewrite, and the rewrites before it. Hermes changes only rows in context."""
    if earlier is None or not earlier.compactions:
        return [], ()
    start = earlier.compactions[-1].after[0].row_id or 0
    rows = [row for row in earlier.rows if (row.row_id or 0) < start]
    same_lineage = [each.id for each in earlier.sessions] == [each.id for each in sessions[: len(earlier.sessions)]]
    if not rows or not same_lineage or rows[-1] is not earlier.rows[len(rows) - 1]:
        return [], ()
    # The store may have been replaced, or the conversation rewound or saved anew.
    ends = {row.row_id or 0: (row.session_id, row.time, row.text) for row in (rows[0], rows[-1])}
    stored = {row.row_id: (row.session_id, row.time, row.text) for row in messages_by_id(store, [*ends])}
    reactivated = min(row_ids_of(store, earlier.sessions[-1].id, live_only=True), default=start) < start
    return (rows, earlier.compactions[:-1]) if stored == ends and not reactivated else ([], ())


def settled_by_log(workbench: Workbench, conversation: Conversation, logged: Sequence[Attempt]) -> Conversation:
    """The same conversation, with the log's answer to the few things that its rows leave open."""
    names = {session.id for session in conversation.sessions}
    done = [a for a in logged if a.committed and a.session_id in names and a.kind is not RewriteKind.MICRO]
    if not (done and conversation.needs_log):
        return conversation
    moments = [
        *_summary_times(workbench.store, conversation.sessions, conversation.rows),
        *(each.time for each in done),
    ]
    return rebuild(conversation.sessions, conversation.rows, rotation_sizes(done), moments)


def _summary_times(store: Store, sessions: Sequence[Session], rows: Sequence[Message]) -> list[float]:
    return summary_times(store, {session.id for session in sessions}) if rows and rows[-1].uid else []


def rotation_sizes(attempts: Iterable[Attempt]) -> Sizes:
    return {
        attempt.continues_in: (attempt.messages_before, attempt.messages_after)
        for attempt in attempts
        if attempt.continues_in and attempt.continues_in != attempt.session_id
        if attempt.messages_before and attempt.messages_after
    }


def logged_events(workbench: Workbench, lineage: Sequence[Session], limit: int | None = None) -> list[LogEvent]:
    """What agent.log holds of one conversation: all of it, or the newest `limit` events."""
    log = open_log(workbench.home, workbench.store)
    return log.session_events({session.id for session in lineage}, lineage[0].started_at, limit)


def record_of(
    workbench: Workbench, conversation: Conversation, events: Sequence[LogEvent], *, whole: bool = False
) -> ConversationRecord:
    """Joins a conversation with its events. Unless `whole`, only the newest rows stand in for a silent log."""
    transcript = transcript_of(conversation, Transcript(), len(conversation.rows) if whole else MOST_NOTES)
    prompt = system_prompt_of(workbench.store, conversation.sessions[-1].id) or ""
    return ConversationRecord(conversation.sessions, transcript, events, estimate_tokens(prompt))


def read_title(store: Store, session: Session) -> str:
    """The title of a session's conversation, without reading it whole. If the store fails, the session's own."""
    with suppress(WorkbenchError):
        lineage = lineage_of(store, session)
        return title_of(lineage) or title_of(lineage, first_message(store, lineage[0].id))
    return title_of([session])
