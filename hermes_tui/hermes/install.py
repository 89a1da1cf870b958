"""Finds the Python that Hermes runs on."""

import ast
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..engine.values import json_value
from .home import Home

_SYSTEM_FOLDERS = (Path("/usr/local/lib/hermes-agent"), Path("/opt/hermes"))
_ENVIRONMENTS = (".", "venv", ".venv", "hermes-agent/venv", "hermes-agent/.venv")
_PYTHONS = ("bin/python", "bin/python3", "Scripts/python.exe", "python", "python3", "python.exe")
_PYTHON_NAME = re.compile(r"(python|pypy)[\d.]*w?(\.exe)?", re.IGNORECASE)
_EXEC_TARGET = re.compile(r"""\bexec'? +(?:"([^"\n]+)"|'([^'\n]+)'|(/\S+))""")
_HINT = "Name its command, Python or folder with --hermes PATH."


class NoHermesError(WorkbenchError):
    """Hermes is not installed here, as when it runs in a container and only its home is mounted."""


@dataclass(frozen=True)
class Install:
    """An installed Hermes, and how to run it."""

    python: Path
    """Never resolved: a virtual environment's Python is a link that must be run by its own name."""
    command: Path | None = None
    """The `hermes` command, where there is one."""
    import_paths: tuple[str, ...] = ()
    """What a managed launcher adds to sys.path."""

    def version_files(self) -> list[Path]:
        """Paths that change when Hermes, or a package beside it, is installed or updated."""
        prefix = self.python.parent.parent
        packages = [*prefix.glob("lib/*/site-packages"), prefix / "Lib/site-packages", *map(Path, self.import_paths)]
        checkouts = [prefix.parent, *map(Path, self.import_paths)]
        sources = (folder / name for folder in checkouts for name in ("run_agent.py", "tools", ".git/index"))
        return [self.python, *packages, *sources]


def find_install(home: Home, named: Path | None = None) -> Install:
    """Find Hermes: what the user named, else the command on PATH, else the folders that Hermes' installers use."""
    if named is not None:
        path = named.expanduser()
        if found := _install_at(path if path.exists() else Path(shutil.which(named) or path)):
            return found
        problem = "is not Hermes' command, Python or folder" if path.exists() else "does not exist"
        raise WorkbenchError(f"--hermes {named} {problem}.", _HINT)
    for place in _usual_places(home):
        if found := _install_at(place):
            return found
    raise NoHermesError("Hermes is not installed on this machine, or not on PATH.", _HINT)


def _usual_places(home: Home) -> Iterator[Path]:
    if on_path := shutil.which("hermes"):
        yield Path(on_path)
    yield home.root / "hermes-agent"
    yield Path.home() / ".hermes/hermes-agent"
    yield Path.home() / ".local/bin/hermes"
    yield from _SYSTEM_FOLDERS


def _install_at(path: Path) -> Install | None:
    path = path.absolute()
    with suppress(OSError):
        if path.is_dir():
            return _in_folder(path)
        if path.is_file():
            return _of_python(path) if _PYTHON_NAME.fullmatch(path.name) else _of_command(path)
    return None


def _in_folder(folder: Path) -> Install | None:
    pythons = (folder / environment / name for environment in _ENVIRONMENTS for name in _PYTHONS)
    return next((_of_python(python) for python in pythons if python.is_file()), None)


def _of_python(python: Path) -> Install:
    command = shutil.which("hermes", path=python.parent)
    return Install(python, Path(command) if command else None)


def _of_command(command: Path) -> Install | None:
    """Follow links and shell wrappers to the interpreter."""
    script = command
    for _ in range(4):
        script = script.resolve()
        with script.open("rb") as file:
            head = file.read(8192).decode("utf-8", "replace")
        if "hermes_bootstrap" in head and (managed := _ask_launcher(command)):
            return managed
        target = _runs(head)
        if target is None or not target.is_file():
            break
        if _PYTHON_NAME.fullmatch(target.name):
            return Install(target, command)
        script = target
    if beside := _in_folder(script.parent):
        return Install(beside.python, command)
    return _ask_launcher(command) if command.stem == "hermes" else None


def _runs(script: str) -> Path | None:
    """The program that a script hands over to, by its first line or by `exec`."""
    if not script.startswith("#!"):
        return None
    for word in script[2:].partition("\n")[0].split():
        if _PYTHON_NAME.fullmatch(Path(word).name) and Path(word).is_absolute():
            return Path(word)
    match = _EXEC_TARGET.search(script)
    return Path(os.path.expandvars(match[match.lastindex or 0])) if match else None


@cache
def _ask_launcher(command: Path) -> Install | None:
    """Ask Hermes' launcher for its interpreter and import paths.

    Newer installs have no virtual environment. Their launcher can run `site`, which prints sys.path.
    """
    argv = json_value(_output([str(command), "--print-runtime-command", "--module", "site"]))
    if not isinstance(argv, list) or not argv:
        return None
    listed = re.search(r"sys\.path = (\[.*?\n\])", _output([str(word) for word in argv]), re.DOTALL)
    return Install(Path(argv[0]), command, tuple(ast.literal_eval(listed[1]))) if listed else None


def _output(argv: list[str]) -> str:
    environment = {**os.environ, "HERMES_DISABLE_LAZY_INSTALLS": "1"}
    try:
        done = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode("utf-8", "replace")
