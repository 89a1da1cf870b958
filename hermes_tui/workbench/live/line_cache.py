"""The last status line. It is good until a file changes, or the idle time reaches its next minute."""

from contextlib import suppress

from ...hermes.answers import answers_stamp
from ...hermes.store.connection import file_stamp
from ..context import Workbench
from ..memory.stores import stores_stamp
from .last_answer import LastAnswer
from .seen import seen_file

_MINUTE_S = 60


class LineCache:
    def __init__(self, workbench: Workbench, session: str | None) -> None:
        # Taken before the files are read, so that a change meanwhile is noticed next time.
        stamps = workbench.store.stamp(), stores_stamp(workbench), file_stamp(workbench.home.log_file)
        answers = answers_stamp(workbench.home)
        key = repr((session, workbench.settings.limits, stamps, file_stamp(seen_file(workbench)), answers))
        self._last = LastAnswer(workbench, "status-line.json", key)
        self._now = workbench.now

    def read(self) -> str | None:
        with suppress(TypeError, ValueError):
            line, until = self._last.read()
            if 0 < until - self._now() <= _MINUTE_S:
                return str(line)
        return None

    def keep(self, line: str, last_active: float) -> None:
        now = self._now()
        self._last.keep([line, now + _MINUTE_S - (now - last_active) % _MINUTE_S])
