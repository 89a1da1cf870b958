"""Lists sessions with the time of their last message, a page to a visit."""

from collections.abc import Collection, Iterator, Sequence

from ...engine.history.conversations import StoredSession
from .activity import last_written
from .connection import Store, StoreReader
from .messages import decode_content
from .sessions import select_sessions

_PAGE_SESSIONS = 500
_TITLE_CHARS = 4000


def lately_active(store: Store, count: int) -> list[StoredSession]:
    """The sessions that were begun or written to last. It costs the same in a store of any size."""
    begun = f"SELECT id FROM sessions ORDER BY started_at DESC LIMIT {count}"
    written = "SELECT session_id FROM messages ORDER BY id DESC LIMIT 2000"
    with store.read() as reader:
        return _stored(reader, f"WHERE s.id IN (SELECT * FROM ({begun}) UNION SELECT * FROM ({written}))", [])


def sessions_named(store: Store, session_ids: Collection[str]) -> list[StoredSession]:
    with store.read() as reader:
        return _stored(reader, f"WHERE s.id IN ({','.join('?' * len(session_ids))})", [*session_ids])


def every_session(store: Store) -> Iterator[StoredSession]:
    after = ""
    while True:
        with store.read() as reader:
            page = _stored(reader, "WHERE s.id > ? ORDER BY s.id LIMIT ?", [after, _PAGE_SESSIONS])
        yield from page
        if len(page) < _PAGE_SESSIONS:
            return
        after = page[-1].session.id


def _stored(reader: StoreReader, clause: str, parameters: Sequence[object]) -> list[StoredSession]:
    return [
        StoredSession(each, last_written(reader, each.id) or 0.0, "" if each.title else _first_words(reader, each.id))
        for each in select_sessions(reader, clause, parameters)
    ]


def _first_words(reader: StoreReader, session_id: str) -> str:
    sql = "SELECT content FROM messages WHERE session_id = ? AND role = 'user' ORDER BY timestamp LIMIT 1"
    return "".join(decode_content(row[0])[0][:_TITLE_CHARS] for row in reader.rows(sql, [session_id]))
