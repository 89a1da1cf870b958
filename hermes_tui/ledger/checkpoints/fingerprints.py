"""Tells whether a file has changed since a checkpoint."""

import hashlib
import stat
from functools import lru_cache
from pathlib import Path

from ...engine.checkpoints.brief import FileChange
from ...engine.checkpoints.model import Checkpoint

_ABSENT = "absent"
_LARGEST_HASHED = 1_000_000
_WHOLE_SECONDS = 1.0


def fingerprint(path: str) -> str:
    """A file's hash, or its size and time. Empty if it cannot be read."""
    try:
        found = Path(path).stat()
        if stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_HASHED and not _is_database(path):
            return _hashed(path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    except (OSError, ValueError) as error:
        return _ABSENT if isinstance(error, FileNotFoundError | NotADirectoryError) else ""
    return f"{found.st_size}@{found.st_mtime_ns}"


def change_since(checkpoint: Checkpoint, path: str) -> FileChange:
    """Whether a file has changed since the checkpoint. Without a fingerprint, the file's time has to do."""
    whole = Path(path).expanduser() if path.startswith("~/") else Path(checkpoint.folder, path)
    if not whole.is_absolute() or not (now := fingerprint(str(whole))):
        return FileChange.UNKNOWN
    then = checkpoint.fingerprints.get(path)
    if now == _ABSENT:
        # Absent then too: the agent deleted it, or works on another machine.
        return FileChange.UNKNOWN if then == _ABSENT else FileChange.MISSING
    if then:
        return FileChange.UNCHANGED if now == then else FileChange.CHANGED
    is_newer = whole.stat().st_mtime > checkpoint.time + _WHOLE_SECONDS
    return FileChange.CHANGED if is_newer or (checkpoint.is_ours and then is None) else FileChange.UNCHANGED


def touched_between(path: str, start: float, end: float) -> bool:
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return False
    return stat.S_ISREG(found.st_mode) and start <= max(found.st_mtime, found.st_ctime) <= end


def _is_database(path: str) -> bool:
    """Whether the path names a SQLite file.

    Inside Hermes, opening one of its databases as a plain file would drop its locks.
    """
    return Path(path).resolve().name.endswith((".db", ".sqlite", ".sqlite3", "-wal", "-shm"))


@lru_cache(maxsize=1024)
def _hashed(path: str, *_stamp: int) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
