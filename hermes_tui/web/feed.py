"""Reads the home once for all browsers, and only while one is watching."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..engine.display import visible
from ..engine.errors import explain
from ..workbench.context import Workbench
from ..workbench.dashboard import LiveSource, SavingsSource, State

_LIVE_S, _SAVINGS_S, _RETRY_S = 0.25, 2.0, 3.0
_HEARTBEAT_S = 1.0
"""Writing is the only way to learn that a browser has gone."""


class EventFeed:
    """The events that browsers are sent.

    Each event is the whole state of its part of the page, so a slow browser skips ahead and nothing queues up.
    """

    def __init__(self, workbench: Workbench) -> None:
        self._changed = threading.Condition()
        self._latest: dict[str, bytes] = {}
        self._watchers = 0
        self._closed = False
        self.live = LiveSource(workbench)
        for part in (
            ("live", self.live.poll, _LIVE_S),
            ("savings", SavingsSource(workbench).poll, _SAVINGS_S),
        ):
            threading.Thread(target=self._follow, args=part, daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def stream(self) -> Iterator[bytes]:
        """Server-Sent Events, starting with the state now."""
        sent: dict[str, bytes] = {}
        with self._watching():
            while not self._closed:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or self._latest != sent, _HEARTBEAT_S)
                    news = {name: event for name, event in self._latest.items() if sent.get(name) != event}
                sent.update(news)
                yield b"".join(news.values()) or b":\n\n"

    @contextmanager
    def _watching(self) -> Iterator[None]:
        with self._changed:
            self._watchers += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._watchers -= 1

    def _follow(self, name: str, poll: Callable[[], State | None], pause: float) -> None:
        state: State = {}
        while self._wait_for_a_watcher():
            try:
                state = poll() or state
            except Exception as error:
                self._publish(name, state | {"problems": [visible(str(explain(error)))], "failed": True})
                time.sleep(_RETRY_S)
            else:
                self._publish(name, state)
                time.sleep(pause)

    def _wait_for_a_watcher(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._watchers)
            return not self._closed

    def _publish(self, name: str, state: State) -> None:
        event = f"event: {name}\ndata: {json.dumps(state)}\n\n".encode()
        with self._changed:
            if self._latest.get(name) != event:
                self._latest[name] = event
                self._changed.notify_all()
