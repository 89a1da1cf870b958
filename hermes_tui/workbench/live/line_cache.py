"""The last status line. It is good until a file changes, or the idle time reaches its next minute."""

import json
from contextlib import suppress

from ... import __version__
from ...engine.values import json_object
from ...hermes.store.connection import file_stamp
from ...ledger.bounded import read_file
from ..context import Workbench
from ..memory.stores import stores_stamp
from .seen import seen_file

_MINUTE_S = 60


class LineCache:
    def __init__(self, workbench: Workbench, session: str | None) -> None:
        home = workbench.home
        self._workbench = workbench
        self._path = home.our_folder / "cache" / "status-line.json"
        # Taken before the files are read, so that a change meanwhile is noticed next time.
        stamps = workbench.store.stamp(), stores_stamp(workbench), file_stamp(home.log_file)
        self._key = repr((__version__, session, workbench.settings.limits, stamps, file_stamp(seen_file(workbench))))

    def read(self) -> str | None:
        with suppress(OSError, KeyError, TypeError, ValueError):
            line, until = json_object(read_file(self._path))[self._key]
            if 0 < until - self._workbench.now() <= _MINUTE_S:
                return str(line)
        return None

    def keep(self, line: str, last_active: float) -> None:
        if not self._workbench.read_only:
            from ...ledger.files import write_atomically

            now = self._workbench.now()
            until = now + _MINUTE_S - (now - last_active) % _MINUTE_S
            with suppress(OSError):
                write_atomically(self._path, json.dumps({self._key: [line, until]}).encode())
