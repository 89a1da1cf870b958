"""Searching a million messages, beside a bare SQL scan."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from statistics import median

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.history.search import search

from .support.lab import BIG, Figure, Lab, at_most

_ROUNDS = 3
_RECENT = 10
_OLDEST_CASE = "(case 0)"


def run(lab: Lab) -> Iterator[Figure]:
    workbench = open_workbench(lab.home(BIG))
    uri = f"{workbench.home.store_file.as_uri()}?mode=ro"

    def rows(sql: str, *parameters: object) -> list[tuple[int]]:
        with closing(sqlite3.connect(uri, uri=True)) as db:
            return db.execute(sql, parameters).fetchall()

    recent = f"(case {rows('SELECT count(*) FROM sessions')[0][0] - _RECENT})"
    [first] = _timed(lambda: next(progress for progress in search(workbench, recent) if progress.hits))
    yield at_most(f"First hit, {_RECENT} conversations back", 1000 * first, 200, " ms")
    bare, whole = _timed(
        lambda: rows("SELECT id FROM messages WHERE content LIKE ?", f"%{_OLDEST_CASE}%"),
        lambda: [hit for progress in search(workbench, _OLDEST_CASE) for hit in progress.hits],
    )
    yield Figure("Bare `LIKE` scan", f"{bare:.2f} s")
    yield Figure("Whole store", f"{whole:.2f} s")
    yield at_most("Whole store, against the bare scan", whole / bare, 1.5, "x", 2)


def _timed(*works: Callable[[], object]) -> list[float]:
    """They take turns, so that a noisy moment is shared."""
    taken: list[list[float]] = [[] for _ in works]
    for _ in range(_ROUNDS):
        for work, samples in zip(works, taken, strict=True):
            start = time.perf_counter()
            assert work(), "it found nothing"
            samples.append(time.perf_counter() - start)
    return [median(samples) for samples in taken]
