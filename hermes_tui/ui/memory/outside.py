"""Hands text to the user's own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from ...engine.errors import WorkbenchError
from ...workbench.memory.proposals import read_text_file


def edit_outside(app: App[Any], text: str, file_name: str) -> str | None:
    """The app sleeps until the editor exits. None, after saying why, when there is no result."""
    try:
        with app.suspend():
            outcome = _attempt(text, file_name)
    except SuspendNotSupported:
        outcome = WorkbenchError("This terminal cannot be handed to an editor.")
    if isinstance(outcome, str):
        return outcome
    app.notify(str(outcome), severity="error")
    return None


def _attempt(text: str, file_name: str) -> str | WorkbenchError:
    """Nothing may be raised through `suspend`, which would then not give the terminal back."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        with tempfile.TemporaryDirectory(prefix="hermes-tui-") as folder:
            path = Path(folder, file_name)
            path.write_text(text, "utf-8")
            if code := subprocess.call([*shlex.split(editor, posix=os.name != "nt"), str(path)]):
                return WorkbenchError(f"{editor} exited with {code}, so its text was not used.")
            return read_text_file(path)
    except (OSError, ValueError) as error:
        return WorkbenchError(f"The editor {editor!r} cannot be run: {error}.", "Set $EDITOR to one that can.")
    except WorkbenchError as error:
        return error
