"""Runs a program on a pseudo-terminal, and times what it draws."""

import codecs
import os
import pty
import re
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

import psutil

COLUMNS, ROWS = 120, 36
_ESCAPE = re.compile(r"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")
_KEPT_CHARS = 1_000_000


class Terminal:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._command, self._environment = command, environment
        self._drawn = self._earlier = ""
        self._drawn_at = 0.0
        self._changed = threading.Condition()

    def __enter__(self) -> Self:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        self._since = time.perf_counter()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self._child = subprocess.Popen(self._command, env=self._environment, start_new_session=True, **streams)
        os.close(theirs)
        self._process = psutil.Process(self._child.pid)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._reader.join(5)
        os.close(self._ours)

    def _read(self) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        with suppress(OSError):
            while data := os.read(self._ours, 1 << 16):
                with self._changed:
                    self._drawn, self._drawn_at = self._drawn[-_KEPT_CHARS:] + decode(data), time.perf_counter()
                    self._changed.notify_all()

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    @property
    def last_drawn(self) -> str:
        return _ESCAPE.sub("", self._drawn or self._earlier)[-3000:]

    def start_clock(self) -> None:
        """Forget what has been drawn."""
        with self._changed:
            self._earlier = self._drawn or self._earlier
            self._drawn, self._since = "", time.perf_counter()

    def press(self, keys: str) -> None:
        self.start_clock()
        os.write(self._ours, keys.encode())

    def time_to(self, text: str, timeout: float = 60) -> float:
        """Seconds from the start, the last key or `start_clock`, until `text` is drawn."""
        with self._changed:
            if not self._changed.wait_for(lambda: text in _ESCAPE.sub("", self._drawn), timeout):
                raise TimeoutError(f"{text!r} was never drawn. The last was:\n{self.last_drawn}")
            return self._drawn_at - self._since

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self._family())

    def cpu_percent(self, seconds: float) -> float:
        """Of one core, over the coming seconds."""
        before, start = self.cpu_seconds(), time.perf_counter()
        time.sleep(seconds)
        return 100 * (self.cpu_seconds() - before) / (time.perf_counter() - start)

    def wait_until_idle(self) -> None:
        """Waits for the work of start-up to end."""
        time.sleep(1.5)
        while self.cpu_percent(0.5) > 10:
            pass

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self._family()) / 1e6
