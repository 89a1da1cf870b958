"""CPU time of pruning one result on arrival, as the output of a test run, which is examined the most."""

import json
import random
import statistics
import time
from collections.abc import Callable, Iterator

from hermes_tui.engine.pruning.arrival import prune

from .support.lab import Figure, Lab, at_most

WORDS = ("parse", "load", "store", "merge", "split", "render", "fetch", "close", "alpha", "bravo", "cedar", "delta")


def name(rng: random.Random) -> str:
    return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randrange(4, 12)))


def clock(second: int) -> str:
    return f"10:{second // 60 % 60:02}:{second % 60:02}"


PIECES: dict[str, Callable[[random.Random, int], str]] = {
    "log": lambda r, n: f"2026-05-01T{clock(n)}Z INFO posted batch {n} in {r.randrange(90)} ms\n",
    "varied log": lambda r, n: (
        f"{clock(n)} INFO [{r.choice(WORDS)}] user={r.choice(WORDS)} req={r.getrandbits(48):012x}\n"
    ),
    "passing tests": lambda r, n: f"tests/test_{r.choice(WORDS)}.py::test_{name(r)} PASSED{'':30}[ {n % 100}%]\n",
    "only errors": lambda r, n: f"src/{name(r)}.c:{n}:1: error: unknown type name '{name(r)}'\n",
    "table of names": lambda r, n: f"-rw-r--r-- 1 dev dev {r.randrange(99999):8} May  1 10:00 {name(r)}.py\n",
    "JSON": lambda r, n: json.dumps({"id": n, "kind": r.choice(WORDS), "cents": r.randrange(9999)}, indent=2) + ",\n",
    "short lines": lambda r, n: f"{n}\n",
    "one huge line": lambda r, n: f"{name(r)}={n};",
}


def result_of(kind: str, size: int) -> str:
    rng, pieces, length = random.Random(1), [], 0
    while length < size:
        pieces.append(PIECES[kind](rng, len(pieces)))
        length += len(json.dumps(pieces[-1])) - 2
    text = "".join(pieces).strip()
    return json.dumps({"output": f"[{text[:-1]}]" if kind == "JSON" else text, "exit_code": 0, "error": None})


def milliseconds(result: str, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        prune("terminal", {"command": "make test"}, result)
        times.append(time.process_time() - start)
    return statistics.median(times) * 1000


def run(lab: Lab) -> Iterator[Figure]:
    for kind in PIECES:
        yield at_most(f"50 KB, {kind}", milliseconds(result_of(kind, 50_000), 21), 10, " ms", 1)
    for kind in PIECES:
        small, large = (milliseconds(result_of(kind, size), 1) for size in (10**6, 10**7))
        figure = f"{large / 1000:.2f} s, {large / small:.0f} times 1 MB"
        yield Figure(f"10 MB, {kind}", figure, "at most 20 times", large <= 20 * small)
