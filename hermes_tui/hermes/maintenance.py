"""Runs Hermes' own `sessions` commands. We never write to its store ourselves."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from ..engine.errors import WorkbenchError
from .home import Home
from .install import Install


def sessions_commands(install: Install, seconds: float) -> set[str]:
    """The words in `hermes sessions --help`. Even that writes to a home, so it gets an empty one."""
    with tempfile.TemporaryDirectory(prefix="hermes-tui-", ignore_cleanup_errors=True) as scratch:
        try:
            done = subprocess.run(
                [*_hermes(install), "sessions", "--help"],
                env=_environment(Path(scratch)),
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise WorkbenchError(f"`hermes sessions --help` did not answer within {seconds:g} seconds.") from None
    if done.returncode:
        reason = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise WorkbenchError(f"`hermes sessions --help` failed: {reason}", "Name another Hermes with --hermes PATH.")
    return set(re.findall(r"[\w-]+", done.stdout.decode("utf-8", "replace")))


def run_hermes(install: Install, home: Home, arguments: Sequence[str], on_line: Callable[[str], None]) -> int:
    # Given only the root, Hermes would switch to the active profile and work on that one's store.
    profile = ["-p", "default"] if home.path == home.root and (home.path / "active_profile").exists() else []
    # The vacuum's copy then goes on the disk whose room we checked.
    environment = {**_environment(home.path), "SQLITE_TMPDIR": str(home.store_file.resolve().parent)}
    with subprocess.Popen(
        [*_hermes(install), *profile, *arguments],
        env=environment,
        cwd=home.path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            if line.strip():
                on_line(line.strip())
    return process.returncode


def _hermes(install: Install) -> list[str]:
    return [str(install.command)] if install.command else [str(install.python), "-P", "-m", "hermes_cli.main"]


def _environment(home: Path) -> dict[str, str]:
    ours = {"HERMES_DISABLE_LAZY_INSTALLS": "1", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}
    return {**os.environ, **ours, "HERMES_HOME": str(home)}
