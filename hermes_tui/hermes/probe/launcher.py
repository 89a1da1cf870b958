"""Runs on Hermes' interpreter: reads one request line, fences the process in, runs a script, writes one answer line."""

import errno
import importlib
import json
import os
import shutil
import signal
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

_PACKAGE = "hermes_tui_probe"
_LOOKUPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"})
_SENDS = frozenset({"socket.connect", "socket.sendto"})
# The positions of the paths that each audit event changes.
_CHANGES = {
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.chmod", "os.utime"), (0,)),
    **dict.fromkeys(("shutil.rmtree", "sqlite3.connect"), (0,)),
    **dict.fromkeys(("os.link", "os.symlink"), (1,)),
    "os.rename": (0, 1),
}
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def refuse_connections(event: str, args: tuple[Any, ...]) -> None:
    # Windows builds its socket pairs, which asyncio needs, from a loopback connection.
    if event in _LOOKUPS or (event in _SENDS and "socketpair" not in sys._getframe(1).f_code.co_name):
        raise OSError(errno.ENETUNREACH, "hermes-tui runs Hermes offline")


def confine_writes(scratch: Path) -> None:
    """Refuse every write outside the scratch folder.

    Config can point Hermes and its plugins at any path, the real home included.
    """

    def check(event: str, args: tuple[Any, ...]) -> None:
        positions = (0,) if event == "open" and args[2] & _WRITE_FLAGS else _CHANGES.get(event, ())
        for path in (args[position] for position in positions):
            if isinstance(path, int) or (name := os.fsdecode(path).removeprefix("file:")) in {os.devnull, ":memory:"}:
                continue
            within_open_folder = event in {"os.remove", "os.rmdir"} and args[-1] != -1
            already_there = event == "os.mkdir" and Path(name).is_dir()
            if not (within_open_folder or already_there or Path(name).resolve().is_relative_to(scratch)):
                raise PermissionError(errno.EACCES, "hermes-tui lets Hermes write only to a scratch folder", name)

    sys.addaudithook(check)


def die_with_parent(requests: TextIO, scratch: str) -> None:
    """Once the parent has gone, remove the scratch folder and exit.

    The mirror holds a copy of the user's keys, which a parent that was killed cannot remove.
    """
    requests.read()
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def load_script(path: Path) -> ModuleType:
    """Import a script as part of our package, without putting our other dependencies within Hermes' reach."""
    package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    package.__path__ = [str(Path(__file__).parents[2])]
    scripts = importlib.import_module(f"{_PACKAGE}.hermes.probe.scripts")
    scripts.__path__.insert(0, str(path.parent))
    return importlib.import_module(f"{scripts.__name__}.{path.stem}")


def answer(request: dict[str, Any]) -> str:
    try:
        return json.dumps({"answer": load_script(Path(request["script"])).run(request["arguments"])})
    except BaseException as error:
        return json.dumps({"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()})


def main() -> None:
    # Hermes and its children print freely, so the pipes move out of their reach.
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    request = json.loads(requests.readline())
    sys.path[:0] = request["import_paths"]
    if not request["online"]:
        sys.addaudithook(refuse_connections)
    if request["confined"]:
        confine_writes(Path(request["scratch"]).resolve())
    watcher = threading.Thread(target=die_with_parent, args=[requests, request["scratch"]])
    watcher.start()
    print(answer(request), file=answers, flush=True)
    # Staying alive keeps our children findable, for the parent to end.
    watcher.join()


if __name__ == "__main__":
    main()
