"""What every use case starts from: a home, and the options that the user gave."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.errors import RefusedError
from ..hermes.home import Home, NoHomeError, find_home
from ..hermes.store.connection import Store
from .settings import Settings

if TYPE_CHECKING:
    from ..hermes.config import Config

__all__ = ["NoHomeError", "Workbench", "open_workbench"]


@dataclass(frozen=True)
class Workbench:
    """A home, with the user's options and settings."""

    home: Home
    read_only: bool = False
    hermes_path: Path | None = None
    """Hermes' command or interpreter, where the user named one."""
    tokenizer_file: Path | None = None
    settings: Settings = field(default_factory=Settings)
    now: Callable[[], float] = time.time
    is_demo: bool = False

    @property
    def store(self) -> Store:
        return Store(self.home.store_file, self.read_only)

    def config(self) -> "Config":
        """The config, read afresh. A broken file gives what Hermes falls back on, with the reason in `error`."""
        from ..hermes.config import read_config  # pyyaml is slow to import

        return read_config(self.home, self.hermes_path)

    def require_writable(self) -> None:
        if self.read_only:
            raise RefusedError("Nothing was written, because of --read-only.", "Run it again without that flag.")

    def profiles(self) -> list["Workbench"]:
        return [replace(self, home=home) for home in self.home.profiles()]


def open_workbench(
    home: Path | None = None,
    profile: str | None = None,
    *,
    read_only: bool = False,
    hermes_path: Path | None = None,
    tokenizer_file: Path | None = None,
    settings: Settings | None = None,
) -> Workbench:
    return Workbench(find_home(home, profile), read_only, hermes_path, tokenizer_file, settings or Settings())
