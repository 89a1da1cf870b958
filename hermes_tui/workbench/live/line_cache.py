"""What `monitor --line` keeps between runs."""

import json
from contextlib import suppress
from typing import Any

from ... import __version__
from ...engine.values import json_object
from ...files import file_stamp, read_file
from ...hermes.answers import answers_stamp
from ..context import Workbench
from ..memory.stores import stores_stamp
from .seen import seen_file

_MINUTE_S = 60


class LineCache:
    """The last status line. It is good until a file changes, or the idle time reaches its next minute."""

    def __init__(self, workbench: Workbench, followed: object) -> None:
        # Taken before the files are read, so that a change meanwhile is noticed next time.
        stamps = workbench.store.stamp(), stores_stamp(workbench), file_stamp(workbench.home.log_file)
        answers = answers_stamp(workbench.home), file_stamp(workbench.home.windows_file)
        key = repr((followed, workbench.settings.limits, stamps, file_stamp(seen_file(workbench)), answers))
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


class LastAnswer:
    """One answer kept between runs, with the key that it is good for. Losing it only costs time."""

    def __init__(self, workbench: Workbench, file_name: str, key: str) -> None:
        self._path = workbench.home.our_folder / "cache" / file_name
        self._key = f"{__version__} {key}"
        self._writable = not workbench.read_only

    def read(self) -> Any:
        """The kept answer, or None if there is none for this key. A damaged file can give a value of any shape."""
        try:
            return json_object(read_file(self._path)).get(self._key)
        except OSError:
            return None

    def keep(self, answer: object) -> None:
        if self._writable:
            from ...files import write_atomically

            with suppress(OSError):
                write_atomically(self._path, json.dumps({self._key: answer}).encode())
