"""The o200k_base vocabulary file: where it may be, and how it is fetched. Every copy is hash checked."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..files import write_atomically

SOURCE = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
SIZE = 3_613_922
_NAMES = ("o200k_base.tiktoken", hashlib.sha1(SOURCE.encode(), usedforsecurity=False).hexdigest())
"""Ours, and the one that tiktoken gives its cached copy."""


def our_copy() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("hermes-tui") / _NAMES[0]


def find_vocabulary(named: Path | None = None) -> Path | None:
    """The path of a sound copy, if there is one.

    A file that the user named has to be right. A bad copy anywhere else is passed over.
    """
    if named is not None:
        named = named.expanduser()
        if found := _first_genuine([named, *(named / name for name in _NAMES)]):
            return found
        problem = "is not the o200k_base vocabulary: its hash differs" if named.exists() else "does not exist"
        raise WorkbenchError(f"--tokenizer {named} {problem}.", "`hermes-tui tokenizer fetch` gets the right file.")
    theirs = os.environ.get("TIKTOKEN_CACHE_DIR")
    return _first_genuine([our_copy(), *(Path(theirs, name) for name in _NAMES if theirs)])


def _first_genuine(paths: list[Path]) -> Path | None:
    for path in paths:
        try:
            status = path.stat()
            if status.st_size == SIZE and _hash_matches(path, status.st_mtime_ns):
                return path
        except OSError:
            continue
    return None


@lru_cache(maxsize=8)
def _hash_matches(path: Path, _modified_ns: int) -> bool:
    return hashlib.sha256(path.read_bytes()).hexdigest() == SHA256


def download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=30) as response:
            data: bytes = response.read(SIZE + 1)
    except (OSError, HTTPException, ValueError) as error:
        hint = "Without a network, copy the file here and name it with --tokenizer FILE."
        reason = getattr(error, "reason", error)
        raise WorkbenchError(
            f"{url} could not be fetched: {getattr(reason, 'strerror', None) or reason}.", hint
        ) from error
    return data


def keep(data: bytes, origin: str) -> Path:
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise WorkbenchError(
            f"{origin} did not give the o200k_base vocabulary: its hash differs.", "Nothing was saved."
        )
    write_atomically(our_copy(), data)
    return our_copy()
