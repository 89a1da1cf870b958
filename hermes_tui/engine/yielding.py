"""Lets background work pause for the screen. Python runs one thread at a time, so busy threads slow it."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

pause: ContextVar[Callable[[], object] | None] = ContextVar("pause", default=None)
"""How this thread waits for more urgent work, if it does."""


def yield_to_ui() -> None:
    """Pause while the screen answers a key.

    Call it between small steps, and while holding nothing that Hermes could be waiting for.
    """
    if wait := pause.get():
        wait()


def yielding_to_ui(items: Iterable[T]) -> Iterator[T]:
    """The items, with a `yield_to_ui` before each."""
    for item in items:
        yield_to_ui()
        yield item
