"""The self-contained copy of the plugin in a Hermes home."""

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .. import __version__
from ..engine.errors import RefusedError
from ..engine.plugin_settings import PLUGIN_NAME
from ..engine.values import json_object
from ..ledger.bounded import read_file
from ..ledger.dashboard import COMMAND_FILE
from ..ledger.files import private_file, private_folder
from .home import Home

_PACKAGE = Path(__file__).parents[1]
_COPIED = ("plugin", "engine", "ledger")
_MARK = "installed.json"
_ENTRY = '''"""Written by `hermes-tui plugin install`, which replaces this whole folder."""

from .plugin.entry import register

__all__ = ["register"]
'''
_MANIFEST = f"""name: {PLUGIN_NAME}
version: "{__version__}"
kind: standalone
description: Audits compaction, keeps the user's rules, and prunes tool output.
"""


@dataclass(frozen=True)
class PluginCopy:
    home: Home

    @property
    def folder(self) -> Path:
        return self.home.path / "plugins" / PLUGIN_NAME

    @property
    def exists(self) -> bool:
        return self.folder.exists() or self.folder.is_symlink()

    @property
    def version(self) -> str | None:
        """None if the folder is missing, or is not one that we wrote."""
        try:
            version = json_object(read_file(self.folder / _MARK)).get("version")
        except OSError:
            return None
        return version if isinstance(version, str) else None

    def differences(self) -> list[str]:
        """The files that are not as this hermes-tui would write them."""
        wanted, found = wanted_files(), _files_in(self.folder, self.folder)
        return sorted(name for name in wanted.keys() | found.keys() if wanted.get(name) != found.get(name))

    def write(self) -> None:
        """The new copy is built aside, so Hermes never loads half of one."""
        self.require_ours()
        private_folder(self.folder.parent)
        with tempfile.TemporaryDirectory(dir=private_folder(self.home.our_folder), prefix="install-") as scratch:
            draft, old = Path(scratch, "new"), Path(scratch, "old")
            # Kept out of `wanted_files`, because one install may be reached through several paths.
            command = json.dumps([sys.executable, "-P", "-m", "hermes_tui"]).encode()
            for name, data in (wanted_files() | {COMMAND_FILE: command}).items():
                private_file(draft / name).write_bytes(data)
            if self.exists:
                shutil.move(self.folder, old)
            try:
                shutil.move(draft, self.folder)
            except OSError:
                if old.exists():
                    shutil.move(old, self.folder)
                raise

    def remove(self) -> None:
        self.require_ours()
        if self.folder.is_symlink():
            self.folder.unlink()
        elif self.exists:
            shutil.rmtree(self.folder)

    def require_ours(self) -> None:
        if self.exists and self.version is None and not (self.folder / "plugin" / "entry.py").exists():
            raise RefusedError(f"{self.folder} was not written by hermes-tui.", "Nothing was changed. Move it aside.")


def wanted_files() -> dict[str, bytes]:
    written = {"__init__.py": _ENTRY, "plugin.yaml": _MANIFEST, _MARK: json.dumps({"version": __version__})}
    files = {name: text.encode() for name, text in written.items()}
    for package in _COPIED:
        files |= _files_in(_PACKAGE / package, _PACKAGE)
    return files


def _files_in(folder: Path, top: Path) -> dict[str, bytes]:
    paths = {path.relative_to(top): path for path in folder.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if "__pycache__" not in name.parts and not name.name.startswith(".")
    }
