"""Whether a writer still lives. A lock says so across containers and reboots, which a process id cannot."""

import os
import secrets
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from ...files import locked

_held = ExitStack()


@cache
def announce(folder: Path) -> str:
    """Take a lock that the system gives up when this process ends, however it ends. Gives its name."""
    name = secrets.token_hex(8)
    _held.enter_context(locked(folder / f"{name}.lock"))
    return name


def is_alive(folder: Path, name: str) -> bool | None:
    """None if there is no telling. Nothing is written."""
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
