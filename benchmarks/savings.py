"""Replaying stored history through the pruner, on a million messages."""

import time
from collections.abc import Iterator
from itertools import pairwise

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.savings.replay import replay
from hermes_tui.workbench.savings.scope import Scope

from .support.lab import BIG, Figure, Lab, at_most


def run(lab: Lab) -> Iterator[Figure]:
    workbench = open_workbench(lab.home(BIG), read_only=True)
    moments, messages = [time.process_time()], 0
    for report in replay(workbench, Scope()):
        moments.append(time.process_time())
        messages = report.progress.messages if report.progress else 0
    yield Figure(f"The newest {messages:,} messages, CPU time", f"{moments[-1] - moments[0]:.1f} s")
    yield at_most("Longest wait for new totals, CPU time", max(b - a for a, b in pairwise(moments)), 1, " s", 2)
