"""Reads and writes MEMORY.md and USER.md, and reads what Hermes keeps beside them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..engine.memory.format import SEPARATOR, Target
from ..files import locked, read_file, write_atomically
from .home import Home


def memory_path(home: Home, target: Target) -> Path:
    return home.memories / target.file_name


def read_bytes(path: Path) -> bytes | None:
    """The file's bytes, or None when there is no such file."""
    try:
        return read_file(path)
    except FileNotFoundError:
        return None


def file_bytes(entries: Iterable[str]) -> bytes:
    """The bytes that Hermes would write on this system."""
    return SEPARATOR.join(entries).replace("\n", os.linesep).encode()


@contextmanager
def hermes_locks(home: Home, targets: Iterable[Target]) -> Iterator[None]:
    with ExitStack() as stack:
        for target in sorted(targets):
            stack.enter_context(locked(home.memories / f"{target.file_name}.lock"))
        yield


def write_memory(home: Home, target: Target, raw: bytes | None) -> None:
    """Replace a memory file. Call under `hermes_locks`. None removes the file."""
    path = memory_path(home, target)
    if raw is None:
        path.resolve().unlink(missing_ok=True)
    else:
        write_atomically(path, raw)


def drift_backups(home: Home, target: Target) -> Iterator[tuple[float, bytes]]:
    """The copies that Hermes makes when it refuses a file, each with its time."""
    for path in home.memories.glob(f"{target.file_name}.bak.*"):
        with suppress(OSError):
            yield path.stat().st_mtime, read_bytes(path) or b""


def pending_folder(home: Home) -> Path:
    """Where writes wait when `memory.write_approval` is on."""
    return home.path / "pending" / "memory"
