"""Where checkpoints live, how they are found, and whether their writer is still running.

A lock shows that across containers and reboots, which a process id cannot.
"""

import os
import re
import secrets
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from ...engine.checkpoints.model import Checkpoint
from ...engine.checkpoints.reading import MOST_BYTES, read_checkpoint
from ...engine.errors import WorkbenchError
from ...engine.values import digest
from ...files import locked, our_folder

_OUR_NAME = re.compile(r"\d{8}-\d{6}-\d{3}-([0-9a-f]{8})\.json")
_held = ExitStack()


@dataclass(frozen=True)
class CheckpointFolder:
    """The checkpoint files of one home."""

    home: Path

    @property
    def saved(self) -> Path:
        return self.home / "memory" / "Agent-Hermes" / "checkpoints"

    @property
    def active_session(self) -> Path:
        return self.saved.with_name("active_session")

    @property
    def daily(self) -> Path:
        return self.saved.with_name("daily")

    @property
    def running(self) -> Path:
        """The folder of each writer's lock, and of the state of each open turn at its last tool call."""
        return our_folder(self.home) / "running"

    def open_turn(self, conversation: str) -> Path:
        return self.running / f"turn-{key_of(conversation)}.json"

    def ours(self) -> dict[str, list[Path]]:
        """The files that are named as we name them, by `key_of` their conversation, oldest first."""
        found: dict[str, list[Path]] = {}
        folder = self.saved
        for name in json_names(folder):
            if named := _OUR_NAME.fullmatch(name):
                found.setdefault(named[1], []).append(folder / name)
        return found

    def others(self) -> list[Path]:
        return [self.saved / name for name in json_names(self.saved) if not _OUR_NAME.fullmatch(name)]

    def open_turns(self) -> list[Checkpoint]:
        return readable(self.running / name for name in json_names(self.running) if name.startswith("turn-"))

    def of(self, conversation: str) -> list[Checkpoint]:
        """Our checkpoints of one conversation, oldest first."""
        return [c for c in readable(self.ours().get(key_of(conversation), ())) if c.conversation == conversation]


def key_of(conversation: str) -> str:
    return digest(conversation, 8)


def name_of(checkpoint: Checkpoint) -> str:
    """A checkpoint's file name, without the ending. It is in UTC, so that names sort by time."""
    moment = f"{datetime.fromtimestamp(checkpoint.time, UTC):%Y%m%d-%H%M%S-%f}"[:-3]
    return f"{moment}-{key_of(checkpoint.conversation)}"


def json_names(folder: Path) -> list[str]:
    try:
        names = sorted(path.name for path in folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name for name in names if name.lower().endswith(".json") and not name.startswith(".")]


def load(path: Path) -> Checkpoint:
    found = path.stat()
    return _load(path, found.st_mtime, found.st_ctime_ns, found.st_size, found.st_ino)


def readable(paths: Iterable[Path]) -> list[Checkpoint]:
    found = []
    for path in paths:
        with suppress(OSError, WorkbenchError):
            found.append(load(path))
    return found


def bytes_of(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise WorkbenchError("It is not a file.")
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


@lru_cache(maxsize=1024)
def _load(path: Path, modified: float, *_stamp: int) -> Checkpoint:
    return read_checkpoint(bytes_of(path), path.stem, modified)


@cache
def hold_process_lock(folder: Path) -> str:
    """Take a lock that the system gives up when this process ends, however it ends. Gives its name."""
    name = secrets.token_hex(8)
    _held.enter_context(locked(folder / f"{name}.lock"))
    return name


def is_alive(folder: Path, name: str) -> bool | None:
    """Whether the process that took this lock still runs. None if there is no telling. Nothing is written."""
    if not (name.isascii() and name.isalnum()):
        return None
    try:
        descriptor = os.open(folder / f"{name}.lock", os.O_RDONLY)
    except OSError as error:
        return False if isinstance(error, FileNotFoundError) else None
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            # Shared, so that two readers do not take each other for the writer.
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return True if isinstance(error, BlockingIOError | PermissionError) else None
    finally:
        os.close(descriptor)
    return False
