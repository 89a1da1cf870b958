"""CPU time of the loss check: python -m benchmarks.loss"""

import random
import statistics
import time

from hermes_tui.engine.conversation.markers import SUMMARY_OPENING
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.words.loss import check_loss


def context(turns: int, seed: int) -> list[Message]:
    """A turn is about 10 KB, nearly all of it tool output. Every third one holds a rule."""
    rng, messages = random.Random(seed), []
    for turn in range(turns):
        name = f"job_{seed}_{turn}"
        rule = f" Never deploy {name} on a Friday." if turn % 3 == 0 else ""
        output = "\n".join(f"{line}|    total += count(items, limit={rng.randrange(500)})" for line in range(240))
        messages += [
            Message("user", f"Review {name}.py and tell me what it does.{rule}"),
            Message("tool", output),
            Message("assistant", f"{name}.py adds up the items; nothing looks wrong."),
        ]
    return messages


def milliseconds(turns: int, max_details: int, runs: int) -> float:
    times = []
    for seed in range(runs):
        # New text each time, so that nothing comes from a cache.
        before = context(turns, seed + 1000 * max_details)
        after = [Message("user", f"{SUMMARY_OPENING}\nModules were reviewed in run {seed}."), *before[-12:]]
        start = time.process_time()
        check_loss(before, after, max_details=max_details)
        times.append(time.process_time() - start)
    return statistics.median(times) * 1000


def main() -> None:
    for label, turns, runs in (("200 KB", 20, 21), ("1 MB", 100, 5), ("10 MB", 1000, 3)):
        rules, both = (milliseconds(turns, max_details, runs) for max_details in (0, 40))
        print(f"{label:>7}: instructions {rules:6.1f} ms, with details {both:6.1f} ms")


if __name__ == "__main__":
    main()
