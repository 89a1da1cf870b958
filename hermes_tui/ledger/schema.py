"""The ledger's tables. Its format version is the number of migrations."""

_AUDIT = (
    """CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, continues_in TEXT, time REAL NOT NULL, seconds REAL NOT NULL,
        manual INTEGER NOT NULL, path TEXT NOT NULL, reason TEXT NOT NULL, status TEXT NOT NULL,
        context_tokens INTEGER, tokens_before INTEGER NOT NULL, tokens_after INTEGER NOT NULL,
        messages_after INTEGER NOT NULL, summary_digest TEXT, figures TEXT NOT NULL, messages TEXT NOT NULL)""",
    "CREATE INDEX attempts_by_session ON attempts (session_id)",
    "CREATE TABLE carried_rules (digest TEXT PRIMARY KEY) WITHOUT ROWID",
)
_CAPTURES = (
    "CREATE TABLE tool_sets (digest TEXT PRIMARY KEY, schemas TEXT NOT NULL)",
    """CREATE TABLE captures (
        session_id TEXT PRIMARY KEY, time REAL NOT NULL, tool_set TEXT NOT NULL, engine TEXT NOT NULL,
        window_tokens INTEGER, trigger_tokens INTEGER)""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        *_AUDIT,
        *_CAPTURES,
    ),
)
"""Append only: a released ledger has run the ones that it knew."""
