"""File I/O for the workbench and the plugin: bounded reads, private folders, locks and atomic writes."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .engine.errors import BusyError

LOCK_WAIT_S = 10.0
MOST_BYTES = 32_000_000


class FileStamp(NamedTuple):
    """What tells one state of a file from another, without reading it."""

    inode: int
    size: int
    modified_ns: int


def file_stamp(path: Path) -> FileStamp | None:
    """What changes when the file does. None if it is missing or empty: reading a store can leave an empty WAL."""
    try:
        status = path.stat()
    except OSError:
        return None
    return FileStamp(status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None


def our_folder(home: Path) -> Path:
    return home / "hermes-tui"


def private_folder(path: Path) -> Path:
    """Create the folder, and any missing parents, for their owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _give_to_owner_of(path.parent, path)
    return path


def private_file(path: Path) -> Path:
    """Create an empty file for its owner alone, unless there is one. SQLite gives its sidecars the same mode."""
    private_folder(path.parent)
    # Exclusive, because closing a descriptor of an existing file would drop this process's locks on it.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        _give_to_owner_of(path.parent, path)
    return path


def real_path(path: Path) -> Path:
    """The path with its links resolved.

    Unlike `Path.resolve`, it raises nothing for links that go round in a circle.
    """
    return Path(os.path.realpath(path))


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's content.

    Readers see the old bytes or the new, whenever we are killed. A symlink, mode and owner are kept. The exception is a
    file that is a mount point of its own.
    """
    import tempfile  # slow to import, and most runs write nothing

    target = real_path(path)
    descriptor, name = tempfile.mkstemp(dir=private_folder(target.parent), prefix=f".{target.name}.", suffix=".tmp")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        _give_to_owner_of(target if target.exists() else target.parent, draft)
        _replace(draft, target, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path, data: bytes) -> None:
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno not in {errno.EBUSY, errno.EXDEV}:
            raise
        # A file that is mounted by itself, as in Docker, can only be written in place. Hermes does the same.
        with target.open("r+b") as file:
            file.write(data)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def locked(lock_file: Path, wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
    """Hold the kind of lock that Hermes takes: flock, or the first byte on Windows."""
    descriptor = os.open(private_file(lock_file), os.O_RDWR)
    try:
        deadline = time.monotonic() + wait_s
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise BusyError(f"Another program holds {lock_file}.", "Nothing was written; try again in a moment.")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _give_to_owner_of(model: Path, path: Path) -> None:
    """Give a path the owner of `model`. Under sudo, a private file of root's would lock Hermes out of its own home."""
    if sys.platform != "win32" and os.geteuid() == 0:
        owner = model.stat()
        with suppress(OSError):
            os.chown(path, owner.st_uid, owner.st_gid)


def open_file(path: Path) -> BinaryIO:
    if not stat.S_ISREG(mode := path.stat().st_mode):
        raise OSError(0, "it is a directory" if stat.S_ISDIR(mode) else "it is not a regular file", str(path))
    return path.open("rb")


def read_file(path: Path, limit: int = MOST_BYTES) -> bytes:
    with open_file(path) as file:
        if path.stat().st_size > limit:
            raise _too_large(str(path), limit)
        return file.read()


def read_named(path: Path, limit: int = MOST_BYTES) -> bytes:
    """Read the file that a command's argument names, which may be a pipe, or - for standard input."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.expanduser().open("rb") as file:
        if len(data := file.read(limit + 1)) > limit:
            raise _too_large("standard input" if str(path) == "-" else str(path), limit)
    return data


def _too_large(name: str, limit: int) -> OSError:
    return OSError(0, f"it is larger than {limit // 1_000_000} MB", name)
