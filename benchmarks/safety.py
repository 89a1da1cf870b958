"""Real Hermes writes to a store of 100,000 messages while every pane is in use, in WAL and in DELETE mode."""

import itertools
import shutil
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

from hermes_tui.ui.app import PANES
from tests.support.hermes import Hermes
from tests.support.recorder import record

from .support.lab import FIRST_SCREEN, MEDIUM, Figure, Lab

_TURNS = 18
_TOUR = (
    *(key for digit in range(1, len(PANES) + 1) for key in (str(digit), "j", "j")),
    "/",
    "no such text",
    "\r",
    "\x1b",
)


class _WatchedHermes(Hermes):
    """Keeps to one journal mode, and reports every write that it makes."""

    journal = "wal"
    writes: tuple[tuple[float, bool], ...] = ()

    @contextmanager
    def process(self, env: Any = None) -> Iterator[Any]:
        with super().process(env) as process:
            process.run(_watch_writes, self.journal)
            yield process
            self.writes = process.run(_writes_made)


def _watch_writes(journal):
    import sqlite3
    import time

    import hermes_state

    def connect_without_wal(*args, connect=sqlite3.connect, **kwargs):
        db = connect(*args, **kwargs)
        db.set_authorizer(
            lambda _, name, value, *__: sqlite3.SQLITE_IGNORE * ((name, value) == ("journal_mode", "WAL"))
        )
        return db

    if journal == "delete":  # As on a network file system. Several of Hermes' modules ask for WAL.
        sqlite3.connect = connect_without_wal
    write, hermes_state.writes_made = hermes_state.SessionDB._execute_write, []

    def watched(self, *args, **kwargs):
        start, worked = time.monotonic(), False
        try:
            result, worked = write(self, *args, **kwargs), True
            return result
        finally:
            hermes_state.writes_made.append((time.monotonic() - start, worked))

    hermes_state.SessionDB._execute_write = watched


def _writes_made():
    import hermes_state

    return hermes_state.writes_made


def run(lab: Lab) -> Iterator[Figure]:
    for journal in ("wal", "delete"):
        hermes = _WatchedHermes(lab.scratch("safety"))
        hermes.journal = journal
        shutil.copytree(lab.home(MEDIUM), hermes.home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("hermes-tui"))
        with closing(sqlite3.connect(hermes.home / "state.db")) as db:
            db.execute(f"PRAGMA journal_mode = {journal}")
        keys = _use_every_pane(lab, hermes)
        with closing(sqlite3.connect(hermes.home / "state.db")) as db:
            mode, check = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "integrity_check"))
        failed, slowest = sum(not worked for _, worked in hermes.writes), max(hermes.writes)[0]
        name = f"{mode.upper()} mode"
        yield Figure(
            f"{name}: failed writes", f"{failed} of {len(hermes.writes)}, beside {keys} keys", "none", not failed
        )
        yield Figure(f"{name}: slowest write", f"{slowest * 1000:.0f} ms")
        yield Figure(f"{name}: `integrity_check`", check, "ok", check == "ok" and mode == journal)


def _use_every_pane(lab: Lab, hermes: Hermes) -> int:
    with lab.app(hermes.home, "--hermes", hermes.python) as terminal, ThreadPoolExecutor() as pool:
        terminal.time_to(FIRST_SCREEN)
        conversation, tour, pressed = pool.submit(record, hermes, turns=_TURNS, pause=0.2), itertools.cycle(_TOUR), 0
        while not conversation.done():
            terminal.press(next(tour))
            pressed += 1
            time.sleep(0.25)
        conversation.result()
        assert terminal.is_running, f"the app stopped:\n{terminal.last_drawn}"
    return pressed
