"""Scores the advisor on labelled stores: `python -m tests.advisor.scoring FILE...` lists its mistakes.

In a .txt file, `= name` starts a store, and each line is a label and an entry.
"""

import json
import sys
from collections import Counter
from datetime import date
from pathlib import Path

from hermes_tui.engine.memory.advisor.advise import advise
from hermes_tui.engine.memory.advisor.flags import AdvisedEntry

STORES = Path(__file__).parent / "stores"
TODAY = date(2026, 6, 1)
LABELS = {
    "k": "keep",
    "d": "duplicate",
    "s": "stale",
    "t": "task_note",
    "x": "secret",
    "v": "vague",
    "c": "contradiction",
}


def read_stores(path):
    text = path.read_text("utf-8")
    if path.suffix == ".json":
        return [[(entry["label"], entry["text"]) for entry in store["entries"]] for store in json.loads(text)["stores"]]
    blocks = [block.splitlines()[1:] for block in f"\n{text}".split("\n= ")[1:]]
    return [[(LABELS[line[0]], line[2:]) for line in block if line] for block in blocks]


def score(path):
    """Flagged and total entries by label, and the mistakes. Any flag counts, but a secret needs its own."""
    flagged, total, mistakes = Counter(), Counter(), []
    today = date.fromisoformat(json.loads(path.read_text("utf-8"))["as_of"]) if path.suffix == ".json" else TODAY
    for store in read_stores(path):
        advice = advise([AdvisedEntry("memory", text) for _, text in store], [], today)
        for (label, text), flags in zip(store, advice, strict=True):
            kinds = [flag.kind for flag in flags]
            total[label] += 1
            flagged[label] += "secret" in kinds if label == "secret" else bool(kinds)
            if label not in (kinds or ["keep"]):
                mistakes.append(f"{label} -> {[flag.reason for flag in flags]}: {text}")
    for counts in (flagged, total):
        counts["other bad"] = counts.total() - counts["keep"] - counts["secret"]
    return flagged, total, mistakes


if __name__ == "__main__":
    for name in sys.argv[1:]:
        flagged, total, mistakes = score(Path(name))
        print(*mistakes, name, {label: f"{flagged[label]}/{total[label]}" for label in total}, sep="\n")
