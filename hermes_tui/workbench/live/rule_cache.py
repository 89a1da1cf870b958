"""Spares a status line the search for missing rules, which is a quarter of its time and changes once a turn."""

import json
from collections.abc import Callable
from contextlib import suppress

from ... import __version__
from ...engine.live.alerts import Alert, alert_id
from ...engine.values import json_object
from ...ledger.bounded import read_file
from .followed import Followed


def remembered(followed: Followed, search: Callable[[], list[Alert]]) -> list[Alert]:
    """Only the ids and headlines are kept, so the file holds no stored text."""
    workbench, transcript = followed.profile.workbench, followed.transcript
    path = workbench.home.our_folder / "cache" / "missing-rules.json"
    spoken = [(note.row_id, note.chars) for note in transcript.context if note.role in {"user", "summary"}]
    memory = [(file.raw, file.enabled) for file in followed.profile.memory.values()]
    key = alert_id(__version__, followed.session.id, followed.is_complete, spoken, memory)
    with suppress(OSError, KeyError, TypeError, ValueError):
        return [Alert(str(id_), "rule_missing", str(message)) for id_, message in json_object(read_file(path))[key]]
    found = search()
    if not workbench.read_only:
        from ...ledger.files import write_atomically

        with suppress(OSError):
            write_atomically(path, json.dumps({key: [(alert.id, alert.message) for alert in found]}).encode())
    return found
