"""From `d` to its paint in the Memory pane, on a store of 2,000 entries."""

import random
import time
from collections.abc import Iterator
from pathlib import Path

from hermes_tui.engine.memory.format import SEPARATOR

from .support.lab import CHECKOUT, Figure, Lab, at_most, percentile

ENTRIES, _DROPS = 2000, 40
# A key straight after another meets the advisor at work, and one after a pause meets the redraw that follows it.
_PAUSES_S = (0.1, 0.3, 0.7, 1.5)


def run(lab: Lab) -> Iterator[Figure]:
    home = write_home(lab.scratch("large-memory"))
    with lab.app(home) as terminal:
        terminal.time_to("? help")
        terminal.press("3")
        yield Figure(f"Opening {ENTRIES:,} entries, with their flags", f"{terminal.time_to('flagged first'):.1f} s")
        delays = []
        for number in range(_DROPS):
            time.sleep(_PAUSES_S[number % len(_PAUSES_S)])
            terminal.press("d")
            delays.append(1000 * terminal.time_to(f"{number + 1} staged"))
        yield Figure(f"`d` among {ENTRIES:,} entries, median", f"{percentile(delays, 50):.0f} ms")
        yield at_most(f"`d` among {ENTRIES:,} entries, p95", percentile(delays, 95), 100, " ms")


def write_home(home: Path) -> Path:
    """Fill a home with entries of twelve words each, drawn from the advisor's test stores."""
    lines = (CHECKOUT / "tests/advisor/stores/development.txt").read_text("utf-8").splitlines()
    words, chance = [word for line in lines for word in line[2:].split()], random.Random(1)
    entries = [" ".join(chance.choices(words, k=12)) for _ in range(ENTRIES)]
    (home / "memories").mkdir()
    (home / "memories/MEMORY.md").write_text(SEPARATOR.join(entries), "utf-8")
    (home / "config.yaml").write_text("memory:\n  memory_char_limit: 1000000\n", "utf-8")
    return home
