"""Gives each key to the screen that the keys before it lead to.

Textual routes a key when it arrives. So `3 d` in one burst, as over a slow link, would send `d` to the old pane.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.worker import Worker

LONGEST_WAIT_S = 3.0
_POLL_S = 0.01

Typed = events.Key | events.Paste


class TypeAhead:
    """Queues keys, and delivers each once the one before it has been handled."""

    def __init__(
        self, app: App[None], deliver: Callable[[Typed], Awaitable[None]], is_ready_for: Callable[[str | None], bool]
    ) -> None:
        self._is_ready_for = is_ready_for
        self._app, self._deliver = app, deliver
        self._waiting: deque[tuple[Typed, float]] = deque()
        self._feeding = False
        self._older_work: set[Worker[object]] = set()

    async def take(self, event: Typed) -> None:
        is_next = not self._feeding
        if is_next:
            self._feeding = True
            self._app.run_worker(self._feed, group="keys")  # type: ignore[arg-type]
            self._older_work = set(self._app.workers)
        if is_next and not self._is_early(event):
            await self._deliver(event)
        else:
            self._waiting.append((event, time.monotonic() + LONGEST_WAIT_S))

    async def _feed(self) -> None:
        await self._handled()
        while self._waiting:
            event, deadline = self._waiting.popleft()
            while self._is_early(event) and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_S)
                await self._handled()
            self._older_work = set(self._app.workers)
            self._app.call_later(self._deliver, event)
            await self._handled()
        self._feeding = False

    def _is_early(self, event: Typed) -> bool:
        """Whether a key must wait: the pane has nothing to act on yet, or the key before `enter` is still fetching what
        it confirms.
        """
        app, name = self._app, event.key if isinstance(event, events.Key) else ""
        if name == "enter" and any(not work.is_finished for work in set(app.workers) - self._older_work):
            return True
        if len(app.screen_stack) > 1 or self._is_ready_for(None):
            return False
        bound = app.active_bindings.get(name)
        return bound is None or not (bound.node is app or self._is_ready_for(bound.binding.id))

    async def _handled(self) -> None:
        """Wait until the last key has been handled.

        It is followed from the app down to the focus and back up: twice, for what it set off.
        """
        for _ in range(2):
            await _caught_up(self._app)
            if self._app.screen_stack:
                for node in (self._app.focused or self._app.screen).ancestors_with_self:
                    await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with suppress(TimeoutError):  # It may be removed before it gets that far.
            await asyncio.wait_for(reached.wait(), 1)
