"""Time to the first screen with data, beside an empty Textual app and hermesd, and time to a status line."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

from .support.lab import BIG, FIRST_SCREEN, MEDIUM, Figure, Lab, at_most

_ROUNDS, _HERMESD_ROUNDS = 7, 3
_HERMESD_SCREEN = "scripted"


def run(lab: Lab) -> Iterator[Figure]:
    big, medium = lab.home(BIG), lab.home(MEDIUM)
    programs = {
        "Empty four-tab Textual app": (lab.empty_app, "Nothing here"),
        "hermes-tui, 100,000 messages": (lambda: lab.app(medium), FIRST_SCREEN),
        "hermes-tui, 1,000,000 messages": (lambda: lab.app(big), FIRST_SCREEN),
        "hermesd, 100,000 messages": (lambda: lab.hermesd(medium), _HERMESD_SCREEN),
        "hermesd, 1,000,000 messages": (lambda: lab.hermesd(big), _HERMESD_SCREEN),
    }
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
    # They take turns, so that a noisy moment is shared. The first round only warms the caches.
    for number in range(1 + _ROUNDS):
        for name, (start, text) in programs.items():
            if number <= _HERMESD_ROUNDS or "hermesd" not in name:
                with start() as terminal:
                    samples[name].append((terminal.time_to(text, 120), terminal.cpu_seconds()))
    seconds = []
    for name, taken in samples.items():
        wall, cpu = map(median, zip(*taken[1:], strict=True))
        seconds.append(wall)
        yield Figure(f"First screen: {name}", f"{wall:.2f} s ({cpu:.2f} s of CPU)")
    empty, ours_medium, ours, _, theirs = seconds
    yield at_most("At 1,000,000, against the empty app", ours / empty, 1.5, "x", 2)
    yield at_most("At 1,000,000, against hermesd", ours / theirs, 1 / 3, "x", 2)
    yield at_most("Growth from 100,000 to 1,000,000", 100 * (ours / ours_medium - 1), 20, "%")
    for name, fresh in (("first after a message", True), ("while nothing changes", False)):
        taken = median(_status_line(lab, fresh) for _ in range(9))
        yield at_most(f"`monitor --line` at 1,000,000, {name}", 1000 * taken, 200, " ms")


def _status_line(lab: Lab, fresh: bool) -> float:
    if fresh:
        for name in ("status-line.json", "missing-rules.json"):
            (lab.home(BIG) / "hermes-tui/cache" / name).unlink(missing_ok=True)
    command, start = lab.command(lab.home(BIG), "monitor", "--line"), time.perf_counter()
    subprocess.run(command, env=lab.environment(), check=True, capture_output=True)
    return time.perf_counter() - start
