"""Spares a status line the search for missing rules, which is a quarter of its time and changes once a turn."""

from collections.abc import Callable
from contextlib import suppress

from ...engine.live.alerts import Alert, alert_id
from .followed import Followed
from .last_answer import LastAnswer


def remembered(followed: Followed, search: Callable[[], list[Alert]]) -> list[Alert]:
    """Only the ids and headlines are kept, so the file holds no stored text."""
    context = followed.transcript.context
    spoken = [(note.row_id, note.chars) for note in context if note.role in {"user", "summary"}]
    memory = [(file.raw, file.enabled) for file in followed.profile.memory.values()]
    key = alert_id(followed.session.id, followed.is_complete, spoken, memory)
    last = LastAnswer(followed.profile.workbench, "missing-rules.json", key)
    with suppress(TypeError, ValueError):
        return [Alert(str(id_), "rule_missing", str(message)) for id_, message in last.read()]
    found = search()
    last.keep([(alert.id, alert.message) for alert in found])
    return found
