"""The monitor at a million messages: delay, CPU and memory, with hermesd beside the same writer."""

import random
import time
from collections.abc import Iterator
from statistics import median

from .support.lab import BIG, FIRST_SCREEN, Figure, Lab, at_most, percentile
from .support.terminal import Terminal
from .support.writer import EVENTS_A_TURN, ROWS_A_TURN, Writer, writer_of

_IDLE_S, _BUSY_S, _FLOOD_S = 15, 20, 25
_LINES = 15
_EVENTS = 100_000
_FLAT_MB = 5


def run(lab: Lab) -> Iterator[Figure]:
    home = lab.home(BIG)
    with writer_of(home) as writer, lab.app(home, "monitor") as ours:
        ours.time_to(FIRST_SCREEN)
        writer.turn()
        time.sleep(2)
        yield at_most("CPU, idle with its clock running", ours.cpu_percent(_IDLE_S), 1, "%", 1)
        delays = list(_delays(ours, writer))
        yield at_most("Log line to screen, median", median(delays), 250, " ms")
        yield Figure("Log line to screen, p95", f"{percentile(delays, 95):.0f} ms")
        with writer.writing(60):
            time.sleep(5)
            yield at_most("CPU beside 60 rows a second", ours.cpu_percent(_BUSY_S), 4, "%", 1)
        yield from _memory(ours, writer)
        with writer.writing(60, cron_runs=9):
            time.sleep(5)
            yield at_most("CPU when ten conversations share those rows", ours.cpu_percent(_BUSY_S), 4, "%", 1)
    with writer_of(home) as writer, lab.hermesd(home) as theirs:
        theirs.time_to("scripted", 120)
        yield Figure("hermesd: CPU, idle", f"{theirs.cpu_percent(10):.1f}%")
        with writer.writing(60):
            yield Figure("hermesd: CPU beside 60 rows a second", f"{theirs.cpu_percent(15):.1f}%")
        yield Figure("hermesd: memory", f"{theirs.megabytes():.0f} MB")


def _delays(terminal: Terminal, writer: Writer) -> Iterator[float]:
    pick = random.Random(0)
    for number in range(_LINES):
        time.sleep(pick.uniform(0.7, 1.3))
        terminal.start_clock()
        writer.request(number + 3, (20 + number) * 1000 + 500)
        yield 1000 * terminal.time_to(f"{20 + number}.5k of")


def _memory(terminal: Terminal, writer: Writer) -> Iterator[Figure]:
    turns, sizes = _EVENTS // EVENTS_A_TURN, []
    for _ in range(_FLOOD_S * 2):
        due = time.monotonic() + 0.5
        for _ in range(turns // _FLOOD_S // 2):
            writer.turn()
        time.sleep(max(0, due - time.monotonic()))
        sizes.append(terminal.megabytes())
    quarter = len(sizes) // 4
    yield at_most(f"Memory, peak over {_EVENTS:,} events and {turns * ROWS_A_TURN:,} rows", max(sizes), 70, " MB")
    growth = median(sizes[-quarter:]) - median(sizes[quarter : 2 * quarter])
    yield at_most("Memory, last quarter less the second", growth, _FLAT_MB, " MB", 1)
