"""Checking a batch, and searching a million messages for lost memory entries."""

import random
import time
from collections.abc import Iterator

from hermes_tui.engine.memory.batch import Batch, Operation, check_batch
from hermes_tui.engine.memory.format import SEPARATOR, MemoryFile, Target
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.memory.recovery import find_lost

from .support.lab import BIG, Figure, Lab


def run(lab: Lab) -> Iterator[Figure]:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(2000)]
    for count in (25, 1000):
        entries = [" ".join(chance.choices(words, k=12)) for _ in range(count)]
        file = MemoryFile(Target.MEMORY, SEPARATOR.join(entries).encode(), limit=10**6)
        batch = Batch(Target.MEMORY, tuple(Operation("remove", old_text=text.upper()) for text in entries[-5:]))
        start = time.process_time()
        check_batch(batch, file)
        spent = 1000 * (time.process_time() - start)
        yield Figure(f"Explaining five near misses among {count:,} entries, CPU time", f"{spent:.0f} ms")
    workbench, start = open_workbench(lab.home(BIG), read_only=True), time.process_time()
    find_lost(workbench)
    yield Figure("Searching a million messages for lost entries, CPU time", f"{time.process_time() - start:.1f} s")
