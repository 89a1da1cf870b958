"""The doctor on a million messages, and how long it holds the store at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from unittest.mock import patch

from hermes_tui.hermes.store.connection import Store, StoreReader
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.doctor.report import examine

from .support.lab import BIG, Figure, Lab, at_most


def run(lab: Lab) -> Iterator[Figure]:
    workbench, read = open_workbench(lab.home(BIG), read_only=True), Store.read
    rounds, visits = [], []

    @contextmanager
    def timed_read(store: Store) -> Iterator[StoreReader]:
        start = time.process_time()
        with read(store) as reader:
            yield reader
        visits.append(time.process_time() - start)

    with patch.object(Store, "read", timed_read):
        for _ in range(3):
            start = time.process_time()
            examine(workbench, probe=False)
            rounds.append(time.process_time() - start)
    yield Figure("Every check, CPU time", f"{median(rounds):.2f} s")
    yield at_most("Longest visit to the store, CPU time", 1000 * max(visits), 100, " ms")
