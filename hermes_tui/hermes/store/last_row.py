"""How a session's stored messages end."""

from .connection import Store
from .values import as_float


def last_row(store: Store, session_id: str) -> tuple[float, bool]:
    """Its time (0 without one), and whether it is a reply that the model finished."""
    with store.read() as reader:
        columns = reader.select_list("messages", ("timestamp", "role", "finish_reason"), "m")
        sql = (
            f"SELECT {columns} FROM messages m WHERE session_id = ? AND role != 'session_meta' ORDER BY id DESC LIMIT 1"
        )
        for row in reader.rows(sql, [session_id]):
            return as_float(row["timestamp"]) or 0.0, row["role"] == "assistant" and row["finish_reason"] == "stop"
    return 0.0, False
