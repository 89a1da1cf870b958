"""The `dashboard` action, which starts and stops `hermes-tui serve` for this home."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..engine.display import one_line
from ..engine.errors import WorkbenchError
from ..engine.values import json_value
from ..ledger.dashboard import COMMAND_FILE, DashboardRecord
from . import host
from .runtime import Action, ActionCall, Plugin, log

_START_S = 20.0
# Hermes' environment holds its API keys and its own Python's paths. The dashboard needs neither.
_PASSED_ON = ("HOME", "PATH", "TZ", "LANG", "LC_", "XDG_", "HERMES_TUI_", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")


def setup(plugin: Plugin) -> None:
    about = "The read-only web page: dashboard start|stop|status"
    plugin.actions["dashboard"] = Action(lambda call: dashboard(plugin, call), about, "start|stop|status")


def dashboard(plugin: Plugin, call: ActionCall) -> str:
    record, word = DashboardRecord(host.home()), call.text.lower() or "status"
    if word not in ("start", "stop", "status"):
        raise WorkbenchError("The dashboard takes start, stop or status.")
    if word != "status":
        call.own_conversation()
    if word == "stop":
        return "The dashboard has stopped." if record.stop() else "The dashboard was not running."
    if (url := record.url() or (_start(record) if word == "start" else None)) is None:
        return "The dashboard is not running."
    if _is_at_the_terminal(plugin, call):
        return f"The dashboard is running at {url}"
    return "The dashboard is running. On the machine where Hermes runs, `hermes-tui serve --status` gives its address."


def _is_at_the_terminal(plugin: Plugin, call: ActionCall) -> bool:
    """Whether the user typed this at Hermes' own terminal.

    The address opens every conversation. A gateway's user may be anybody, and a tool's reply goes to a provider.
    """
    terminal = host.terminal_session(plugin.ctx)
    return bool(terminal and not call.from_agent and call.conversation is plugin.conversations.get(terminal[0]))


def _start(record: DashboardRecord) -> str:
    record.stop()  # Clears the address of one that was killed.
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [*_command(), "--home", str(record.home.absolute()), "serve", "--only"],
            cwd=record.home,
            env={name: value for name, value in os.environ.items() if name.upper().startswith(_PASSED_ON)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie
        deadline = time.monotonic() + _START_S
        while process.returncode is None and not record.wanted and time.monotonic() < deadline:
            time.sleep(0.02)
        if url := record.url():
            return url
        process.kill()
        errors.seek(0)
        reason = one_line(errors.read().decode(errors="replace"), 1000) or "it did not answer in time"
    log.warning("hermes-tui: the dashboard did not start: %s", reason)
    raise WorkbenchError("The dashboard did not start.", "Hermes' log says why, and so does `hermes-tui serve`.")


def _command() -> list[str]:
    with suppress(OSError):
        recorded = json_value((Path(__file__).parents[1] / COMMAND_FILE).read_bytes())
        if isinstance(recorded, list) and recorded and shutil.which(str(recorded[0])):
            return list(map(str, recorded))
    if on_path := shutil.which("hermes-tui"):
        return [on_path]
    raise WorkbenchError("hermes-tui is no longer where it was.", "Run `hermes-tui plugin enable`.")
