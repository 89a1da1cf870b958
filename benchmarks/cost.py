"""The spend of the last 30 days, at a million messages."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.cost.details import CostQuestion, DetailsReader
from hermes_tui.workbench.cost.spend import DAYS, read_cost, read_cost_in_stages

from .support.lab import BIG, FIRST_SCREEN, Figure, Lab, at_most

_ROUNDS = 3
_TOTALS_SHOWN = "Everything"


def run(lab: Lab) -> Iterator[Figure]:
    # A home of its own, so that nothing has been split yet.
    home = lab.scratch("cost")
    for name in ("state.db", "logs", "memories"):
        (home / name).symlink_to(lab.home(BIG) / name)
    newest = (home / "state.db").stat().st_mtime
    workbench = replace(open_workbench(home), now=lambda: newest)
    yield at_most("The totals, from the key, the first time", _in_the_app(lab, home, is_first=True), 1, " s", 2)
    shutil.rmtree(home / "hermes-tui", ignore_errors=True)
    yield Figure("Working them out", f"{_seconds(lambda: next(read_cost_in_stages(workbench, DAYS))):.2f} s")
    yield Figure("Splitting every conversation by cause, once", f"{_seconds(lambda: read_cost(workbench)):.0f} s")
    yield Figure("Conversations in the period", f"{read_cost(workbench).conversations:,}")
    yield at_most("Totals and causes, from the key, after that", _in_the_app(lab, home, is_first=False), 1, " s", 2)
    yield Figure("Working them out", f"{_seconds(lambda: read_cost(workbench)):.2f} s")
    reader = DetailsReader(workbench, DAYS)
    yield Figure("The dearest results and requests", f"{_seconds(lambda: [*reader.read(CostQuestion())]):.1f} s")


def _in_the_app(lab: Lab, home: Path, *, is_first: bool) -> float:
    taken = []
    for _ in range(_ROUNDS):
        if is_first:
            shutil.rmtree(home / "hermes-tui", ignore_errors=True)
        with lab.app(home) as terminal:
            terminal.time_to(FIRST_SCREEN)
            terminal.wait_until_idle()
            terminal.press("6")
            taken.append(terminal.time_to(_TOTALS_SHOWN))
    return median(taken)


def _seconds(work: Callable[[], object]) -> float:
    """CPU time, which a busy machine disturbs least."""
    start = time.process_time()
    work()
    return time.process_time() - start
