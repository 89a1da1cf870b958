"""Counts tokens with o200k where its vocabulary is at hand, and estimates them where it is not."""

import atexit
import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..engine.tokens import Basis, Counts, estimate_tokens
from ..storage import vocabulary
from .context import Workbench

SOURCE = vocabulary.SOURCE


class _Worker:
    """The tokenizer's process, started on first use. It ends when its input closes, so it cannot outlive us."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def count(self, file: Path, texts: Sequence[str]) -> tuple[int, ...] | None:
        with self._turn:
            try:
                process = self._process = self._process or _start(file)
                assert process.stdin and process.stdout
                process.stdin.write(json.dumps(list(texts)).encode() + b"\n")
                process.stdin.flush()
                return tuple(json.loads(process.stdout.readline()))
            except (OSError, ValueError):
                self.stop()
                return None

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _start(file: Path) -> subprocess.Popen[bytes]:
    argv = [sys.executable, "-P", str(Path(__file__).with_name("tokenizer_worker.py")), str(file)]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


_worker = _Worker()
atexit.register(_worker.stop)


def vocabulary_file(workbench: Workbench) -> Path | None:
    return vocabulary.find_vocabulary(workbench.tokenizer_file)


def count_tokens(workbench: Workbench, texts: Sequence[str]) -> Counts:
    """Count or estimate each text's tokens.

    The first count takes about half a second, so call it off the UI thread, and with all the texts at once.
    """
    file = vocabulary_file(workbench)
    counted = (_worker.count(file, texts) if texts else ()) if file else None
    if counted is None:
        return Counts(tuple(map(estimate_tokens, texts)), Basis.ESTIMATED)
    return Counts(counted, Basis.COUNTED)


def fetch_vocabulary(named: Path | None = None, url: str = SOURCE) -> Path:
    """Put the vocabulary in our cache: the user's own copy if they named one, else a download."""
    if named and (file := vocabulary.find_vocabulary(named)):
        return vocabulary.keep(file.read_bytes(), str(file))
    return vocabulary.keep(vocabulary.download(url), url)
