"""Reads that end: a pipe, a device or a huge file is refused before it can hang us or fill the memory."""

import stat
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

MOST_BYTES = 32_000_000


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
    """For an argument of a command, which may well be a pipe, or - for standard input."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.expanduser().open("rb") as file:
        if len(data := file.read(limit + 1)) > limit:
            raise _too_large("standard input" if str(path) == "-" else str(path), limit)
    return data


def _too_large(name: str, limit: int) -> OSError:
    return OSError(0, f"it is larger than {limit // 1_000_000} MB", name)
