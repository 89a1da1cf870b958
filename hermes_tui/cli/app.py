"""The commands that open the app. Textual is imported only when one of them runs."""

import gc
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..engine.errors import WorkbenchError
from ..workbench.context import NoHomeError, Workbench
from .options import global_options

if TYPE_CHECKING:
    from ..workbench.roster import Among

DEMO_STEP_S = 1.5
_STARTED_AFTER_S = 0.5
_TERMINAL_CHECK_S = 5


def run_app(
    workbench: Workbench,
    *,
    solo: bool = False,
    session_id: str | None = None,
    among: "Among | None" = None,
    greeting: str = "",
) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise WorkbenchError("The app needs a terminal.", "In a script, use a command such as `monitor --once`.")
    from ..ui.app import WorkbenchApp

    if not os.isatty(2):
        # Textual draws on the original stderr. Errors still go to sys.stderr, where the user sent them.
        sys.__stderr__ = sys.__stdout__  # type: ignore[misc]
    # The UI thread waits this long for its turn whenever a background thread is computing.
    sys.setswitchinterval(0.001)
    app = WorkbenchApp(workbench, solo=solo, session_id=session_id, among=among)
    app.call_later(app.set_timer, _STARTED_AFTER_S, _shorten_collections)
    threading.Thread(target=_end_with_the_terminal, daemon=True).start()
    if greeting:
        app.call_later(app.notify, greeting, title="This is the demo", timeout=15)
    app.run(mouse=workbench.settings.mouse and not global_options().no_mouse)
    from ..workbench.probe import stop_probes

    stop_probes()
    if app.return_code:
        sys.exit(app.return_code)


def _end_with_the_terminal() -> None:
    """Exit once the terminal has closed.

    A terminal can close without a SIGHUP. Textual then spins on its input, and hangs if it is asked to exit.
    """
    while os.isatty(0):
        time.sleep(_TERMINAL_CHECK_S)
    os._exit(1)


def _shorten_collections() -> None:
    """Tune the garbage collector for short pauses.

    A collection stops every thread, so young ones are kept small, and full ones rare and spared the modules.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(2000, 4, 30)


def open_app() -> None:
    try:
        workbench = global_options().workbench()
    except NoHomeError as missing:
        with _demo_workbench() as workbench:
            run_app(workbench, greeting=f"{missing.message} What you see is invented. --home DIR opens your own.")
    else:
        run_app(workbench)


@click.command()
def demo() -> None:
    """Open the app on an invented home."""
    with _demo_workbench() as workbench:
        run_app(workbench)


@contextmanager
def _demo_workbench() -> Iterator[Workbench]:
    from ..demo.home import build_demo

    with tempfile.TemporaryDirectory(prefix="hermes-tui-demo-", ignore_cleanup_errors=True) as folder:
        invented, stop = build_demo(Path(folder), time.time()), threading.Event()

        def keep_talking() -> None:
            while not stop.wait(DEMO_STEP_S):
                invented.step(time.time())

        talker = threading.Thread(target=keep_talking, daemon=True)
        talker.start()
        try:
            yield replace(replace(global_options(), home=invented.home, profile=None).workbench(), is_demo=True)
        finally:
            stop.set()
            talker.join()
