"""What state.db remembers of the memory stores: the copies frozen in prompts, and calls of the memory tool."""

from collections.abc import Iterator

from ...engine.conversation.messages import Message
from ...engine.conversation.sessions import Origin, Session
from ...engine.memory.format import OCTOBER_RULES
from ...engine.values import dig
from .activity import last_written
from .connection import Store
from .messages import newest_row_id, select_messages
from .search import scan
from .sessions import prompt_column, select_sessions
from .tool_use import stored_tools
from .values import as_float, as_text

_SESSIONS_PER_VISIT = 200
_ROWS_PER_VISIT = 5000
_HITS_PER_VISIT = 50
_OPEN_SESSIONS = 200
_SCHEMAS_READ = 10
# With no closing quote, the name is also found inside the escaped arguments of a bridge call.
_MEMORY_ROW = "(m.tool_name IN ('memory', 'tool_call') OR instr(m.tool_calls, '\"memory'))"


def stored_prompts(store: Store) -> Iterator[tuple[str, float | None, str]]:
    """Each session's id, start and system prompt."""
    last = 0
    while True:
        with store.read() as reader:
            columns = f"s.rowid, s.id, s.started_at, {prompt_column(reader)}"
            sql = f"SELECT {columns} FROM sessions s WHERE s.rowid > ? ORDER BY s.rowid LIMIT ?"
            rows = reader.rows(sql, [last, _SESSIONS_PER_VISIT])
        if not rows:
            return
        last = rows[-1][0]
        yield from ((as_text(row[1]) or "", as_float(row[2]), as_text(row[3]) or "") for row in rows)


def memory_tool_messages(store: Store) -> Iterator[Message]:
    """The calls and results of the memory tool.

    No index covers tool names, so this walks the whole table, a short stretch to a visit.
    """
    clause = f"WHERE m.id > ? AND m.id <= ? AND {_MEMORY_ROW}"
    newest, start = newest_row_id(store), 0
    while start < newest:
        with store.read() as reader:
            ends = reader.rows(
                "SELECT id FROM messages WHERE id > ? ORDER BY id LIMIT 1 OFFSET ?", [start, _ROWS_PER_VISIT]
            )
            end = ends[0][0] if ends else newest
            found = select_messages(reader, clause, [start, end])
        yield from found
        start = end


def messages_with(store: Store, text: str) -> Iterator[Message]:
    """The messages that may hold the text, in their content or in a call."""
    for hits, _ in scan(store, text):
        for start in range(0, len(hits), _HITS_PER_VISIT):
            rows = [row for row, _ in hits[start : start + _HITS_PER_VISIT]]
            with store.read() as reader:
                found = select_messages(reader, f"WHERE m.id IN ({', '.join('?' * len(rows))})", rows)
            yield from found


def recorded_actions(store: Store) -> tuple[str, ...]:
    """The memory tool's actions, by the newest stored schema or else a recent patch. Empty if unknown."""
    with store.read() as reader:
        sql = "SELECT id FROM sessions WHERE tool_names IS NOT NULL ORDER BY started_at DESC LIMIT ?"
        sessions = reader.rows(sql, [_SCHEMAS_READ]) if "tool_names" in reader.columns("sessions") else []
    for tool in (tool for session in sessions for tool in stored_tools(store, session[0])):
        schema = dig(tool, "function") or tool
        listed = dig(schema, "parameters", "properties", "action", "enum")
        if dig(schema, "name") == "memory" and listed and isinstance(listed, list):
            return tuple(map(str, listed))
    start = newest_row_id(store) - _ROWS_PER_VISIT
    with store.read() as reader:
        sql = (
            "SELECT 1 FROM messages WHERE id > ? AND tool_name = 'memory' AND instr(content, '\"patched_entr') LIMIT 1"
        )
        return OCTOBER_RULES.actions if reader.columns("messages") and reader.rows(sql, [start]) else ()


def open_conversations(store: Store) -> list[tuple[Session, float]]:
    """The newest conversations that have not ended, each with its last message's time. Subagents have no memory."""
    with store.read() as reader:
        clause = "WHERE s.ended_at IS NULL ORDER BY s.started_at DESC LIMIT ?"
        sessions = [s for s in select_sessions(reader, clause, [_OPEN_SESSIONS]) if s.origin is not Origin.DELEGATION]
        return [(session, last_written(reader, session.id) or session.started_at) for session in sessions]
