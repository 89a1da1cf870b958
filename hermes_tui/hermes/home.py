"""Finds Hermes homes and profiles, with the precedence of Hermes' own command line."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..files import our_folder, read_file

DEFAULT_PROFILE = "default"
_PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")

RULES_FILES = (".hermes.md", "HERMES.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")
"""A project's rules, in the order in which Hermes looks for them."""


class NoHomeError(WorkbenchError):
    """Hermes has never run for this user."""


@dataclass(frozen=True)
class Home:
    """One profile's folder, and the paths in it."""

    path: Path

    @property
    def root(self) -> Path:
        """The default profile's home, under which the other profiles live."""
        return self.path.parent.parent if self.path.parent.name == "profiles" else self.path

    @property
    def profile(self) -> str:
        return DEFAULT_PROFILE if self.path == self.root else self.path.name

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def store_file(self) -> Path:
        return self.path / "state.db"

    @property
    def windows_file(self) -> Path:
        """Our note of each route's window."""
        return self.our_folder / "cache" / "windows.json"

    @property
    def log_file(self) -> Path:
        return self.path / "logs" / "agent.log"

    @property
    def memories(self) -> Path:
        return self.path / "memories"

    @property
    def our_folder(self) -> Path:
        return our_folder(self.path)

    def profiles(self) -> list["Home"]:
        """This home and its siblings, the default profile first."""
        try:
            folders = sorted((self.root / "profiles").iterdir())
        except OSError:
            folders = []
        named = [folder for folder in folders if folder == self.path or _is_profile(folder)]
        return [Home(path) for path in (self.root, *named)]


def _is_profile(folder: Path) -> bool:
    """Whether a folder is a live profile.

    Newer Hermes marks a deleted profile, whose folder a process that is still running can bring back.
    """
    is_deleted = os.path.exists(folder.parent / ".deleted" / folder.name)  # noqa: PTH110  (never raises)
    return bool(_PROFILE_NAME.fullmatch(folder.name)) and folder.is_dir() and not is_deleted


def find_home(folder: Path | None = None, profile: str | None = None) -> Home:
    """The home to read.

    A folder is taken as given. Otherwise: the profile, a profile in HERMES_HOME, active_profile, the root.
    """
    from_environment = os.environ.get("HERMES_HOME", "").strip()
    start = Home(_absolute(folder or Path(from_environment or _platform_home())))
    if not start.path.is_dir():
        kind = WorkbenchError if folder or profile else NoHomeError
        raise kind(
            f"There is no Hermes home at {start.path}.",
            "Name one with --home DIR, or look around with `hermes-tui demo`.",
        )
    # Hermes takes the usual home as the root of any HERMES_HOME inside it.
    nested = folder is None and start.path.is_relative_to(_platform_home())
    root = Home(_platform_home() if nested else start.root)
    if profile is None and folder is None and start.path == start.root:
        profile = _active_profile(root.path)
    # Newer Hermes looks for a profile under such a HERMES_HOME itself, and nowhere else.
    if nested and profile and _is_profile(start.root / "profiles" / profile.strip().lower()):
        root = Home(start.root)
    return start if profile is None else _named_profile(root, profile)


def _absolute(path: Path) -> Path:
    """The path made absolute.

    Links are kept where possible, because a profile is known by its folder's name and may be one.
    """
    with suppress(RuntimeError):
        path = path.expanduser()
    return path.resolve() if ".." in path.parts else path.absolute()


def _platform_home() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA", "").strip() or Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"


def _active_profile(root: Path) -> str | None:
    try:
        name = read_file(root / "active_profile").decode("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError):
        return None
    return None if name in {"", DEFAULT_PROFILE} else name


def _named_profile(start: Home, name: str) -> Home:
    homes = {home.profile: home for home in start.profiles()}
    if found := homes.get(name.strip().lower()):
        return found
    raise WorkbenchError(f"There is no profile {name!r} in {start.root}.", f"Choose one with -p: {', '.join(homes)}.")
