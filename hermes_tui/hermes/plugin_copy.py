"""The self-contained copy of the plugin in a Hermes home."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import __version__
from ..engine.errors import RefusedError
from ..engine.plugin_settings import PLUGIN_NAME
from ..engine.values import json_object
from ..files import private_file, private_folder, read_file
from ..ledger.dashboard import COMMAND_FILE
from .config import parse_config
from .home import Home

_PACKAGE = Path(__file__).parents[1]
_MARK, _MANIFEST = "installed.json", "plugin.yaml"
_RELATIVE_IMPORT = re.compile(rb"^[ \t]*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@dataclass(frozen=True)
class PluginCopy:
    """The plugin's folder in one home."""

    home: Home

    @property
    def folder(self) -> Path:
        return self.home.path / "plugins" / PLUGIN_NAME

    @property
    def exists(self) -> bool:
        return self.folder.exists() or self.folder.is_symlink()

    @property
    def is_from_git(self) -> bool:
        """Whether `hermes plugins install` made it.

        That brings our whole package, and none of the installer's own files.
        """
        return (self.folder / "__main__.py").is_file() and not (self.folder / _MARK).exists()

    @property
    def version(self) -> str | None:
        """The version that wrote it. None if the folder is missing, or is not a copy of the plugin."""
        try:
            if self.is_from_git:
                version = parse_config(read_file(self.folder / _MANIFEST).decode(errors="replace")).get("version")
            else:
                version = json_object(read_file(self.folder / _MARK)).get("version")
        except OSError:
            return None
        return version if isinstance(version, str) else None

    def differences(self) -> list[str]:
        """The files that are not as this hermes-tui would write them."""
        wanted, found = wanted_files(), _files_in(self.folder, self.folder)
        names = wanted.keys() - {_MARK} if self.is_from_git else wanted.keys() | found.keys()
        return sorted(name for name in names if wanted.get(name) != found.get(name))

    def write(self) -> None:
        """Write the copy.

        It is built aside, so Hermes never loads half of one. A current one from git stays Hermes'.
        """
        self.require_ours()
        # Kept out of `wanted_files`, because one install may be reached through several paths.
        command = json.dumps([sys.executable, "-P", "-m", "hermes_tui"]).encode()
        if self.is_from_git and not self.differences():
            private_file(self.folder / COMMAND_FILE).write_bytes(command)
            return
        private_folder(self.folder.parent)
        with tempfile.TemporaryDirectory(dir=private_folder(self.home.our_folder), prefix="install-") as scratch:
            draft, old = Path(scratch, "new"), Path(scratch, "old")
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
    """The plugin's package, and only those other modules of ours that it imports."""
    files = _files_in(_PACKAGE / "plugin", _PACKAGE)
    unread = [_PACKAGE / name for name in files if name.endswith(".py")]
    for module in unread:
        for path in _imported_by(module, files[module.relative_to(_PACKAGE).as_posix()]):
            if (name := path.relative_to(_PACKAGE).as_posix()) not in files and path.is_file():
                files[name] = path.read_bytes()
                unread.append(path)
    written = {_MANIFEST: (_PACKAGE / _MANIFEST).read_bytes(), _MARK: json.dumps({"version": __version__}).encode()}
    return files | written


def _imported_by(module: Path, source: bytes) -> Iterator[Path]:
    """Every file that a module's relative imports could name, and the packages that hold it."""
    yield from (_PACKAGE / package / "__init__.py" for package in module.relative_to(_PACKAGE).parents)
    for dots, dotted, names in _RELATIVE_IMPORT.findall(source):
        place = module.parents[len(dots) - 1].joinpath(*dotted.decode().split("."))
        if dotted and (file := place.with_suffix(".py")).is_file():
            yield file
            continue
        yield place / "__init__.py"
        for name in re.findall(r"\w+", names.decode()):
            yield from (place / f"{name}.py", place / name / "__init__.py")


def _files_in(folder: Path, top: Path) -> dict[str, bytes]:
    paths = {path.relative_to(top): path for path in folder.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if "__pycache__" not in name.parts and not name.name.startswith(".")
    }
