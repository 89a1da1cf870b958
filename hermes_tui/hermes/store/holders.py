"""Which other processes have state.db open. They are only looked at, never signalled."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...engine.display import one_line
from ...engine.doctor.store import StoreHolder
from ...engine.secrets.masking import mask_secrets

_PROC = Path("/proc")


def holders_of(path: Path) -> list[StoreHolder]:
    """The other processes that have the file open. Another user's are hidden from us, unless we are root."""
    import psutil

    store, holders = path.resolve(), []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            if any(_is_same(file, store) for file in _open_files(pid, store.name)):
                process = psutil.Process(pid)
                words = [Path(word).name if word.startswith("/") else word for word in process.cmdline()]
                holders.append(StoreHolder(pid, one_line(mask_secrets(" ".join(words) or process.name()), 60)))
    return sorted(holders, key=lambda holder: holder.pid)


def can_see_holders(path: Path) -> bool:
    return not hasattr(os, "geteuid") or os.geteuid() in {0, path.stat().st_uid}


def _open_files(pid: int, name: str) -> Iterator[Path]:
    # A container knows the file by another path, so on Linux the descriptor itself is compared.
    if (_PROC / "self/fd").is_dir():
        for descriptor in (_PROC / str(pid) / "fd").iterdir():
            with suppress(OSError):
                if descriptor.readlink().name == name:
                    yield descriptor
    else:
        import psutil

        yield from (Path(file.path) for file in psutil.Process(pid).open_files() if file.path.endswith(name))


def _is_same(file: Path, store: Path) -> bool:
    with suppress(OSError):
        return file.samefile(store)
    return False
