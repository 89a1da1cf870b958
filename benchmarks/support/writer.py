"""Writes rows and log lines as Hermes does, at rates that a real one cannot reach. It leaves the home as it was."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import cycle
from pathlib import Path

from .grow import without_triggers

ROWS_A_TURN, EVENTS_A_TURN = 4, 5
_TURNS_TO_COMPACT, _TURNS_TO_END = 60, 600
_SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns.\n## Goal\nReview.\n--- END OF CONTEXT SUMMARY ---"
_RESULT = json.dumps({"output": "step ok\n" * 150, "exit_code": 0})


class Writer:
    """One conversation at a time, compacted in place every 60 turns and ended after 600."""

    def __init__(self, db: sqlite3.Connection, log: Path, name: str = "bench", source: str = "cli") -> None:
        self._db, self._log, self._name, self._source = db, log, name, source
        self._turns = 0
        self._session = ""

    def log(self, message: str) -> None:
        stamp = datetime.now().isoformat(" ", "milliseconds").replace(".", ",")
        with self._log.open("a", encoding="utf-8") as file:
            file.write(f"{stamp} INFO [{self._session}] agent.conversation_loop: {message}\n")

    def request(self, number: int, size: int) -> None:
        figures = f"in={size} out=40 total={size + 40} latency=0.0s cache={size - 400}/{size} (98%)"
        self.log(f"API call #{number}: model=scripted provider=custom {figures}")

    def turn(self) -> None:
        number, self._turns = self._turns, self._turns + 1
        if number % _TURNS_TO_END == 0:
            self._session = f"{self._name}_{number}"
            sql = "INSERT INTO sessions (id, source, model, started_at) VALUES (?, ?, 'scripted', ?)"
            self._db.execute(sql, [self._session, self._source, time.time()])
        elif number % _TURNS_TO_COMPACT == 0:
            self._compact()
        size, prompt = 14_000 + number % _TURNS_TO_COMPACT * 600, f"What does step {number} do?"
        call = {"id": f"c{number}", "function": {"name": "terminal", "arguments": f'{{"command": "step {number}"}}'}}
        about = f"session={self._session} model=scripted platform={self._source}"
        self.log(f"conversation turn: {about} history=4 msg={prompt!r}")
        self._row("user", prompt)
        self.request(2 * number + 1, size)
        self._row("assistant", None, tool_calls=json.dumps([call]))
        self.log(f"tool terminal completed (0.00s, {len(_RESULT)} chars)")
        self._row("tool", _RESULT, tool_call_id=f"c{number}", tool_name="terminal")
        self.request(2 * number + 2, size + 500)
        self._row("assistant", f"Step {number} passes.")
        self.log(f"Turn ended: reason=text_response model=scripted api_calls=2/90 session={self._session}")

    def _row(self, role: str, content: str | None, **more: str) -> None:
        row = {"session_id": self._session, "role": role, "content": content, "timestamp": time.time()} | more
        self._db.execute(
            f"INSERT INTO messages ({', '.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()]
        )

    def _compact(self) -> None:
        self.log(f"context compression started: session={self._session} messages=240 tokens=~55,000 model=scripted")
        self._db.execute("BEGIN")
        self._db.execute(
            "UPDATE messages SET active = 0, compacted = 1 WHERE session_id = ? AND active", [self._session]
        )
        self._row("user", _SUMMARY)
        self._db.execute("COMMIT")
        self.log(f"context compression done: session={self._session} messages=240->1 rough_tokens=~14,000")

    @contextmanager
    def writing(self, rows_a_second: float, cron_runs: int = 0) -> Iterator[None]:
        """Keeps writing turns, shared out between this conversation and some cron runs."""
        stop = threading.Event()
        writers = cycle([self, *(Writer(self._db, self._log, f"bench_cron{n}", "cron") for n in range(cron_runs))])

        def keep_writing() -> None:
            due = time.monotonic()
            while not stop.wait(max(0, due - time.monotonic())):
                next(writers).turn()
                due += ROWS_A_TURN / rows_a_second

        thread = threading.Thread(target=keep_writing)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@contextmanager
def writer_of(home: Path) -> Iterator[Writer]:
    log = home / "logs/agent.log"
    size = log.stat().st_size
    db = sqlite3.connect(home / "state.db", timeout=30, isolation_level=None, check_same_thread=False)
    with closing(db), without_triggers(db):
        try:
            yield Writer(db, log)
        finally:
            db.execute("DELETE FROM messages WHERE session_id GLOB 'bench_*'")
            db.execute("DELETE FROM sessions WHERE id GLOB 'bench_*'")
            os.truncate(log, size)
