"""From a key to its paint, in every pane at a million messages, from a cold cache and so while indexing."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from hermes_tui.ui.app import PANES

from .support.lab import BIG, FIRST_SCREEN, Figure, Lab, at_most, percentile
from .support.terminal import Terminal

_MOVES, _SWITCH_ROUNDS = 40, 6
_BETWEEN_KEYS_S = 0.06
_CURSOR, _KEY_BAR = "▌", "? help"


def run(lab: Lab) -> Iterator[Figure]:
    home = lab.home(BIG)
    shutil.rmtree(home / "hermes-tui", ignore_errors=True)
    with lab.app(home) as terminal:
        terminal.time_to(FIRST_SCREEN)
        time.sleep(2)
        for digit, name in enumerate(PANES, 1):
            terminal.press(str(digit))
            if delays := _moves(terminal, first=digit == 1):
                yield at_most(f"Cursor in {name}, p95", percentile(delays, 95), 50, " ms")
            else:
                yield Figure(f"Cursor in {name}", "no list to move in")
        digits = [str(digit) for digit in range(1, len(PANES) + 1)] * _SWITCH_ROUNDS
        switches = [_timed(terminal, digit, _KEY_BAR, pause=0.25) for digit in digits]
        yield at_most("Switching pane, p95", percentile(switches, 95), 50, " ms")


def _moves(terminal: Terminal, first: bool) -> list[float]:
    """They begin as soon as the pane has a row, while it may still be reading."""
    with suppress(TimeoutError):
        if first:
            terminal.press("j")  # from an alert to the events
        terminal.time_to(_CURSOR, 10 * (not first) or 1)
    delays = []
    with suppress(TimeoutError):
        for number in range(_MOVES):
            delays.append(_timed(terminal, "jk"[number % 2], _CURSOR))
    return delays


def _timed(terminal: Terminal, key: str, text: str, pause: float = _BETWEEN_KEYS_S) -> float:
    time.sleep(pause)
    terminal.press(key)
    return 1000 * terminal.time_to(text, 5)
