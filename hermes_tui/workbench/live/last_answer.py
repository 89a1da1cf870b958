"""One answer kept between runs, with the key that it is good for. Losing it only costs time."""

import json
from contextlib import suppress
from typing import Any

from ... import __version__
from ...engine.values import json_object
from ...ledger.bounded import read_file
from ..context import Workbench


class LastAnswer:
    def __init__(self, workbench: Workbench, file_name: str, key: str) -> None:
        self._path = workbench.home.our_folder / "cache" / file_name
        self._key = f"{__version__} {key}"
        self._writable = not workbench.read_only

    def read(self) -> Any:
        """None if there is none for this key. A damaged file can give a value of any shape."""
        try:
            return json_object(read_file(self._path)).get(self._key)
        except OSError:
            return None

    def keep(self, answer: object) -> None:
        if self._writable:
            from ...files import write_atomically

            with suppress(OSError):
                write_atomically(self._path, json.dumps({self._key: answer}).encode())
