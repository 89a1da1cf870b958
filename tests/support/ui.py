"""Drives the app in tests."""

import asyncio
import time

from textual.worker import WorkerState

from hermes_tui.ui.app import WorkbenchApp
from hermes_tui.workbench.context import Workbench, open_workbench

PATIENCE_S = 60


def make_app(home, *, now=None, pane="Live", solo=False, **options):
    """`now` fixes the clock. Other options are `Workbench` fields."""
    clock = {} if now is None else {"now": lambda: now}
    return WorkbenchApp(Workbench(open_workbench(home).home, **clock, **options), pane=pane, solo=solo)


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def settle(pilot):
    """Wait for background loads and writes, and for whatever they start in turn."""
    calm = 0

    def is_calm():
        nonlocal calm
        busy = any(worker.state in {WorkerState.PENDING, WorkerState.RUNNING} for worker in pilot.app.workers)
        calm = 0 if busy else calm + 1
        return calm > 1

    await wait_until(pilot, is_calm)


async def press(pilot, *keys):
    for key in keys:
        await pilot.press(key)
        await settle(pilot)


async def wait_until(pilot, condition):
    """For what a poll brings. A string waits for that text on the screen."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        await pilot.pause(0)
        if condition in screen_text(pilot.app) if isinstance(condition, str) else condition():
            return
        assert time.monotonic() < deadline, f"gave up waiting for {condition!r} on\n{screen_text(pilot.app)}"
        await asyncio.sleep(0.01)
