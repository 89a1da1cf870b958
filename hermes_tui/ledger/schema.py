"""The ledger's tables. Its format version is the number of migrations."""

_AUDIT = (
    """CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, continues_in TEXT, time REAL NOT NULL, seconds REAL NOT NULL,
        manual INTEGER NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL, status TEXT NOT NULL,
        context_tokens INTEGER, tokens_before INTEGER NOT NULL, tokens_after INTEGER NOT NULL,
        messages_after INTEGER NOT NULL, figures TEXT NOT NULL, messages TEXT NOT NULL)""",
    "CREATE INDEX attempts_by_session ON attempts (session_id)",
    "CREATE TABLE carried_rules (digest TEXT PRIMARY KEY) WITHOUT ROWID",
)
_CAPTURES = (
    "CREATE TABLE tool_sets (digest TEXT PRIMARY KEY, schemas TEXT NOT NULL)",
    """CREATE TABLE captures (
        session_id TEXT PRIMARY KEY, time REAL NOT NULL, tool_set TEXT NOT NULL, engine TEXT NOT NULL,
        window_tokens INTEGER, trigger_tokens INTEGER)""",
)
_PRUNING = (
    """CREATE TABLE savings (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, tool_call_id TEXT NOT NULL, original_id TEXT NOT NULL,
        time REAL NOT NULL, project TEXT NOT NULL, tool TEXT NOT NULL, subject TEXT NOT NULL, stage TEXT NOT NULL,
        chars TEXT NOT NULL, tokens INTEGER NOT NULL, sent_at REAL, UNIQUE (session_id, tool_call_id, original_id))""",
    """CREATE TABLE originals (
        session_id TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL, chars INTEGER NOT NULL, bytes INTEGER NOT NULL,
        text BLOB, shown BLOB, UNIQUE (id, session_id))""",
    "CREATE INDEX originals_held ON originals (time, bytes) WHERE bytes > 0",
    "CREATE TABLE manual_sessions (session_id TEXT PRIMARY KEY) WITHOUT ROWID",
)
_SUMMARIES = (
    """CREATE TABLE summaries (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, time REAL NOT NULL, model TEXT NOT NULL,
        messages INTEGER NOT NULL, turns INTEGER NOT NULL, tokens INTEGER NOT NULL, digest TEXT NOT NULL,
        text BLOB NOT NULL, used_at REAL)""",
    "CREATE INDEX summaries_by_session ON summaries (session_id)",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        *_AUDIT,
        *_CAPTURES,
        *_PRUNING,
        *_SUMMARIES,
    ),
)
"""Append only: a released ledger has run the ones that it knew."""
