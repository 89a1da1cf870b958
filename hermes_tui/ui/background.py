"""Runs slow work off the UI thread, and hands the results back on it."""

import asyncio
import contextvars
import gc
import threading
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from textual.widget import Widget

from ..engine import yielding
from ..engine.errors import WorkbenchError, debugging, explain

T = TypeVar("T")
Failed = Callable[[WorkbenchError], object]

_SLOWEST_RETRY_S = 10.0
_LONGEST_ANSWER_S = 0.06


class _UiPriority:
    """Makes background loads pause from a key press to the next paint."""

    def __init__(self) -> None:
        self._painted = threading.Event()
        self._until = 0.0

    def take(self) -> None:
        self._until = time.monotonic() + _LONGEST_ANSWER_S
        self._painted.clear()
        gc.disable()
        asyncio.get_running_loop().call_later(_LONGEST_ANSWER_S, self._resume_collections)

    def _resume_collections(self) -> None:
        if time.monotonic() >= self._until:
            gc.enable()

    def release(self) -> None:
        self._painted.set()
        gc.enable()

    def wait(self) -> None:
        if (left := self._until - time.monotonic()) > 0:
            self._painted.wait(left)


ui_priority = _UiPriority()


def _ignore(_result: object) -> None:
    pass


class Background:
    """The work of one widget or screen. It stops when the owner is removed."""

    def __init__(self, owner: Widget) -> None:
        self._owner = owner
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def is_busy(self) -> bool:
        return any(turn.locked() for turn in [*self._turns.values()])

    def load(
        self,
        key: str,
        work: Callable[[], T],
        done: Callable[[T], object] = _ignore,
        failed: Failed | None = None,
        *,
        stoppable: bool = False,
    ) -> None:
        """Run `work` on a thread. A newer request with the same key replaces it, and its result is then dropped.

        `stoppable` work is also ended at its next `yield_to_ui`, so it must leave nothing half changed there.
        """
        self.stream(key, lambda: [work()], done, failed, stoppable=stoppable)

    def stream(
        self,
        key: str,
        work: Callable[[], Iterable[T]],
        each: Callable[[T], object],
        failed: Failed | None = None,
        finished: Callable[[], object] | None = None,
        *,
        stoppable: bool = False,
    ) -> None:
        """Like `load`, for a generator. It can be cancelled between items, so it should yield often."""
        self.cancel(key)
        self._start(key, work, each, failed, finished, writes=False, stoppable=stoppable)

    def write(self, work: Callable[[], T], done: Callable[[T], object], failed: Failed | None = None) -> None:
        """Run a write on a thread. Writes take turns, are never replaced, and finish even if the user quits."""
        self._start("write", lambda: [work()], done, failed, None, writes=True)

    def cancel(self, key: str) -> None:
        self._owner.workers.cancel_group(self._owner, key)

    def poll(
        self,
        seconds: float,
        look: Callable[[], T | None],
        changed: Callable[[T], object] = _ignore,
        failed: Failed | None = None,
    ) -> None:
        """Call `look` now and then every `seconds`. The UI thread is woken only when it returns something."""

        def keep_looking() -> None:
            pause = seconds
            while self._owner.is_attached and self._owner.app.is_running:
                try:
                    if (news := look()) is not None:
                        self._owner.call_later(changed, news)
                    pause = seconds
                except Exception as error:
                    self._owner.call_later(self._report, error, failed)
                    pause = min(pause * 2, max(seconds, _SLOWEST_RETRY_S))
                time.sleep(pause)

        _spawn(keep_looking, daemon=True)

    def _start(
        self,
        key: str,
        work: Callable[[], Iterable[T]],
        each: Callable[[T], object],
        failed: Failed | None,
        finished: Callable[[], object] | None,
        writes: bool,
        stoppable: bool = False,
    ) -> None:
        async def deliver() -> None:
            async for item in _in_thread(work, self._turns[key], writes, stoppable):
                if not self._owner.is_attached:
                    return
                if isinstance(item, _Failure):
                    self._report(item.error, failed)
                    return
                each(item)
            if finished and self._owner.is_attached:
                finished()

        self._owner.run_worker(deliver, name=key, group=key)  # type: ignore[arg-type]

    def _report(self, error: Exception, failed: Failed | None) -> None:
        if debugging() and not isinstance(error, WorkbenchError | OSError):
            raise error
        problem = explain(error)
        if failed:
            failed(problem)
        else:
            self._owner.notify(str(problem), severity="error")


class _Failure:
    def __init__(self, error: Exception) -> None:
        self.error = error


class _End:
    pass


async def _in_thread(
    work: Callable[[], Iterable[T]], turn: threading.Lock, writes: bool, stoppable: bool
) -> AsyncIterator[T | _Failure]:
    # Textual's own thread workers would keep the process alive until a slow read ended.
    loop, unwanted = asyncio.get_running_loop(), threading.Event()
    results: asyncio.Queue[T | _Failure | _End] = asyncio.Queue()

    def send(item: T | _Failure | _End) -> None:
        with suppress(RuntimeError):  # The loop closes when the user quits.
            loop.call_soon_threadsafe(results.put_nowait, item)

    def pause() -> None:
        ui_priority.wait()
        if stoppable and unwanted.is_set():
            raise asyncio.CancelledError

    def produce() -> None:
        if not writes:
            yielding.pause.set(pause)
        with turn, suppress(asyncio.CancelledError):
            try:
                yielding.yield_to_ui()
                for item in work() if writes or not unwanted.is_set() else ():
                    if unwanted.is_set():
                        break
                    send(item)
                    yielding.yield_to_ui()
            except Exception as error:
                send(_Failure(error))
        send(_End())

    _spawn(produce, daemon=not writes)
    try:
        while not isinstance(item := await results.get(), _End):
            yield item
    finally:
        unwanted.set()


def _spawn(target: Callable[[], None], daemon: bool) -> None:
    threading.Thread(target=contextvars.copy_context().run, args=(target,), daemon=daemon).start()
