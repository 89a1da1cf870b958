"""CPU time of the advisor on large stores, and of masking on source code and on hostile text."""

import random
import sysconfig
import time
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path

from hermes_tui.engine.memory.advisor.advise import advise
from hermes_tui.engine.memory.advisor.flags import AdvisedEntry, Reference
from hermes_tui.engine.secrets.masking import mask_secrets

from .support.lab import CHECKOUT, Figure, Lab

_HOSTILE = ("password ", "sk-", "://a:", "eyJ", "key=", "密码", "curl ", "door code ")


def run(lab: Lab) -> Iterator[Figure]:
    lines = (CHECKOUT / "tests/advisor/stores/development.txt").read_text("utf-8").splitlines()
    words, chance = [word for line in lines for word in line[2:].split()], random.Random(1)
    entries = [AdvisedEntry("memory", " ".join(chance.choices(words, k=12))) for _ in range(5000)]
    source = "".join(path.read_text("utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))[
        :1_000_000
    ]
    today = date(2026, 6, 1)
    advise(entries[:50], [], today)
    for count in (300, 5000):
        yield Figure(f"Advising on {count:,} entries", _cpu(partial(advise, entries[:count], [], today)))
    yield Figure(
        "30 entries against 1 MB of references", _cpu(lambda: advise(entries[:30], [Reference("", source)], today))
    )
    yield Figure("Masking 1 MB of source code", _cpu(lambda: mask_secrets(source)))
    for piece in _HOSTILE:
        yield Figure(f"Masking 10 MB of {piece!r}", _cpu(partial(mask_secrets, piece * (10_000_000 // len(piece)))))


def _cpu(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.2f} s"
