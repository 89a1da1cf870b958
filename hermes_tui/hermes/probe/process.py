"""One question to a child process, which is then ended along with everything that it started."""

import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

_running: dict[subprocess.Popen[bytes], Path] = {}


def ask(
    argv: Sequence[str], question: bytes, environment: Mapping[str, str], scratch: Path, log: IO[bytes], seconds: float
) -> bytes:
    """Start a child, send it the question, and give its first line, which is empty if it died. Raises TimeoutError."""
    pipe, lines = subprocess.PIPE, list[bytes]()
    child = subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=log, env=environment, cwd=scratch, start_new_session=True
    )
    _running[child] = scratch

    def converse() -> None:
        assert child.stdin and child.stdout
        with suppress(OSError, ValueError), child.stdout:
            child.stdin.write(question + b"\n")
            child.stdin.flush()
            lines.append(child.stdout.readline())

    talker = threading.Thread(target=converse, daemon=True)
    try:
        talker.start()
        talker.join(seconds)
        if talker.is_alive():
            raise TimeoutError
        return b"".join(lines)
    finally:
        _end(child)
        del _running[child]
        with suppress(OSError):
            assert child.stdin
            child.stdin.close()


@cache
def without_network() -> tuple[str, ...]:
    """The words that cut a command and its children off from the network. Empty where the system cannot."""
    for words in (("unshare", "--net"), ("unshare", "--map-current-user", "--net")):
        with suppress(OSError):
            if subprocess.run([*words, "true"], capture_output=True).returncode == 0:
                return words
    return ()


def stop_probes() -> None:
    """End every probe in progress, so that quitting never waits for one, nor leaves its mirror behind."""
    for child, scratch in list(_running.items()):
        _end(child)
        shutil.rmtree(scratch, ignore_errors=True)


def _end(child: subprocess.Popen[bytes]) -> None:
    import psutil

    family = []
    if child.returncode is None:
        with suppress(psutil.Error):
            # MCP servers start sessions of their own, so a signal to the group would miss them.
            family = psutil.Process(child.pid).children(recursive=True)
    child.kill()
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    child.wait()
