"""Listing and opening conversations and compactions, at a million messages and in one very long conversation."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from hermes_tui.workbench.context import Workbench, open_workbench
from hermes_tui.workbench.history.explore import HistoryCache
from hermes_tui.workbench.history.timeline import TimelineReader, read_timeline

from .support.lab import BIG, FIRST_SCREEN, Figure, Lab, at_most, percentile

_OPENED = 15
_LONG_COMPACTIONS = 50
_CONVERSATION_SIZES, _MESSAGES_TO_COMPACT, _APP_ROUNDS = (2000, 20_000), 200, 3
_LISTED, _REQUEST_SHOWN, _WORDS_SHOWN = "newest first", " vs ", "You, "
_STEPS = 40


def run(lab: Lab) -> Iterator[Figure]:
    # A home of its own, so that the index starts empty and no other section's is touched.
    home = lab.scratch("history")
    for name in ("state.db", "logs", "memories"):
        (home / name).symlink_to(lab.home(BIG) / name)
    yield at_most("The list of conversations, from its key", _listing_in_the_app(lab, home), 300, " ms")
    workbench = open_workbench(home)
    yield Figure("Newest compactions, with no index", f"{_milliseconds(TimelineReader(workbench).preview):.0f} ms")
    yield Figure("Indexing all of them", f"{_milliseconds(lambda: read_timeline(workbench)) / 1000:.1f} s")
    reader = TimelineReader(workbench)
    listing = reader.refresh()
    yield Figure("All of them, from the index", f"{_milliseconds(lambda: next(listing)):.0f} ms")
    yield Figure("Joining 20 MB of logs", f"{_milliseconds(lambda: list(listing)) / 1000:.1f} s")
    *_, timeline = reader.refresh()
    ids = [entry.id for entry in timeline.entries if entry.is_stored]
    yield Figure("Compactions", f"{len(ids):,}")
    yield at_most(
        "Opening one, with its rules and details", _opening(workbench, ids[:: len(ids) // _OPENED]), 100, " ms"
    )

    long = replace(open_workbench(lab.once("long-conversation", _write_long_conversation)), read_only=True)
    ids = [entry.id for entry in read_timeline(long).entries][-5:]
    yield at_most(f"Opening one of {_LONG_COMPACTIONS} in a conversation", _opening(long, ids), 100, " ms")
    histories = HistoryCache(long)
    yield at_most("Then another of them", median(_open(histories, name) for name in ids), 100, " ms")

    short, longer = (_opening_in_the_app(lab, messages) for messages in _CONVERSATION_SIZES)
    for messages, seconds in zip(_CONVERSATION_SIZES, (short, longer), strict=True):
        yield Figure(
            f"In the app, History and Your words of a conversation of {messages:,} messages", f"{seconds:.2f} s"
        )
    yield at_most("The longer against the shorter", longer / short, 3, "x", 1)
    yield at_most("A step between its requests, p95", percentile(_steps(lab, _CONVERSATION_SIZES[1]), 95), 50, " ms")


def _listing_in_the_app(lab: Lab, home: Path) -> float:
    taken = []
    for _ in range(_APP_ROUNDS):
        with lab.app(home) as terminal:
            terminal.time_to(FIRST_SCREEN)
            terminal.wait_until_idle()
            terminal.press("2")
            taken.append(1000 * terminal.time_to(_LISTED))
    shutil.rmtree(home / "hermes-tui", ignore_errors=True)
    return median(taken)


def _steps(lab: Lab, messages: int) -> list[float]:
    """Milliseconds from `[` to the request before, on the screen."""
    with lab.app(_conversation(lab, messages)) as terminal:
        terminal.time_to(FIRST_SCREEN)
        for key, text in (("2", _LISTED), ("\r", _REQUEST_SHOWN)):
            terminal.wait_until_idle()
            terminal.press(key)
            terminal.time_to(text)
        terminal.wait_until_idle()
        taken = []
        for _ in range(_STEPS):
            time.sleep(0.15)
            terminal.press("[")
            taken.append(1000 * terminal.time_to(_REQUEST_SHOWN))
    return taken


def _conversation(lab: Lab, messages: int) -> Path:
    return lab.once(f"conversation-{messages}", partial(_write_conversation, messages=messages))


def _opening_in_the_app(lab: Lab, messages: int) -> float:
    """Seconds from the key for History, through `enter` and `tab`, to Your words on the screen, with no index."""
    home, taken = _conversation(lab, messages), []
    for _ in range(_APP_ROUNDS):
        shutil.rmtree(home / "hermes-tui", ignore_errors=True)
        with lab.app(home) as terminal:
            terminal.time_to(FIRST_SCREEN)
            terminal.wait_until_idle()
            terminal.press("2")
            listed = terminal.time_to(_LISTED)
            terminal.press("\r\t")
            taken.append(listed + terminal.time_to(_WORDS_SHOWN))
    return median(taken)


def _write_conversation(folder: Path, messages: int) -> None:
    from tests.support.builders import HomeBuilder

    home = HomeBuilder(folder)
    with home.transaction():
        chat = home.chat("Long")
        for number in range(messages // _MESSAGES_TO_COMPACT):
            chat.turn(f"Never touch vendor/part_{number}.py.").filler(_MESSAGES_TO_COMPACT // 4, chars=2000).compact()
        chat.turn("Go on.")


def _opening(workbench: Workbench, ids: list[str]) -> float:
    return median(_open(HistoryCache(workbench), name) for name in ids)


def _open(histories: HistoryCache, compaction_id: str) -> float:
    def work() -> None:
        opened, compaction = histories.open(compaction_id)
        assert opened.loss(compaction, details=True).missing, "it found nothing"

    return _milliseconds(work)


def _milliseconds(work: Callable[[], object]) -> float:
    """CPU time, which a busy machine disturbs least."""
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def _write_long_conversation(folder: Path) -> None:
    from tests.support.builders import HomeBuilder

    home = HomeBuilder(folder)
    with home.transaction():
        chat = home.chat("Long")
        for number in range(_LONG_COMPACTIONS):
            chat.turn(f"Never touch vendor/part_{number}.py.").filler(15, chars=8000).compact(tail=12)
