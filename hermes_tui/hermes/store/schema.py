"""Which generation of Hermes last opened the store."""

from .connection import Store
from .values import as_int


def schema_version(store: Store) -> int | None:
    with store.read() as reader:
        rows = reader.rows("SELECT max(version) FROM schema_version") if reader.columns("schema_version") else []
    return (as_int(rows[0][0]) or None) if rows else None
