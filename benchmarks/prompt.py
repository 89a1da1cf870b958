"""CPU time of a breakdown, without Hermes: python -m benchmarks.prompt HOME"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.prompt.breakdown import read_breakdown
from hermes_tui.workbench.prompt.sources import PromptQuestion


def main() -> None:
    bench = replace(open_workbench(Path(sys.argv[1]), read_only=True), is_demo=True)  # The demo never asks Hermes.
    for label in ("first", "again"):
        start = time.process_time()
        usage = read_breakdown(bench, PromptQuestion()).usage
        covered = f"{usage.days} days, {usage.conversations:,} conversations" if usage else "no use"
        print(f"{label}: {1000 * (time.process_time() - start):.0f} ms ({covered})")


if __name__ == "__main__":
    main()
