"""Which alerts the user has seen, shared between the app and the status line."""

from collections.abc import Iterable
from contextlib import suppress
from json import dumps
from pathlib import Path

from ...engine.values import json_object
from ...files import FileStamp, file_stamp, read_file
from ..context import Workbench

_FORMAT = 1
_MOST_IDS = 500


def seen_file(workbench: Workbench) -> Path:
    return workbench.home.our_folder / "seen-alerts.json"


class SeenAlerts:
    """The ids of dismissed alerts, in seen-alerts.json. I/O errors are ignored: they only bring alerts back."""

    def __init__(self, workbench: Workbench) -> None:
        self.ids: dict[str, None] = {}
        self._path = seen_file(workbench)
        self._writable = not workbench.read_only
        self._stamp: FileStamp | None = None

    def read(self) -> bool:
        """Whether the file has changed."""
        stamp = file_stamp(self._path)
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        with suppress(OSError):
            written = json_object(read_file(self._path))
            if written.get("format") == _FORMAT and isinstance(written.get("seen"), list):
                self.ids |= dict.fromkeys(map(str, written["seen"]))
        return True

    def add(self, ids: Iterable[str]) -> None:
        from ...files import write_atomically

        self.read()
        self.ids = dict.fromkeys([*self.ids, *ids][-_MOST_IDS:])
        if self._writable:
            with suppress(OSError):
                write_atomically(self._path, dumps({"format": _FORMAT, "seen": list(self.ids)}).encode())
