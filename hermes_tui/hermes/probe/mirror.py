"""A scratch copy of the parts of a home that shape Hermes' behaviour. Copies, since a link can be written through."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..home import Home

LARGEST_FILE = 30_000_000
_SETTINGS = (".env", "*.yaml", "*.json", "SOUL.md", "memories/*.md", "cache/*model*.json")
# Rewritten all the time by a running Hermes, and of no use to a probe.
_RUNTIME = re.compile(r"gateway.*|processes\.json|channel_directory\.json|\..+\.json")
_DATABASE = re.compile(r".*\.(db|sqlite3?)(-wal|-shm|-journal)?")
_SKIPPED_FOLDERS = frozenset({".git", ".hub", ".archive", ".venv", "venv", "node_modules", "__pycache__"})
_OUR_VARIABLES = re.compile(rb"^[ \t]*(?:export[ \t]+)?HERMES_(?:HOME|DISABLE_LAZY_INSTALLS)\b.*$", re.MULTILINE)
_LOGINS = ("auth.json", "auth.lock", ".anthropic_oauth.json")


def mirrored_files(home: Home) -> list[Path]:
    settings = (path for pattern in _SETTINGS for path in home.path.glob(pattern))
    return sorted(
        [
            *(path for path in settings if not _RUNTIME.fullmatch(path.name)),
            # Newer builds run on this one while they cannot read config.yaml.
            *sorted(home.path.glob("backups/config/config.yaml.good.*"))[-1:],
            *_walk(home.path / "skills", lambda name: name in {"SKILL.md", "DESCRIPTION.md"}),
            *_walk(home.path / "plugins", lambda name: not _DATABASE.fullmatch(name)),
        ]
    )


def _walk(top: Path, wanted: Callable[[str], bool]) -> Iterator[Path]:
    seen = set()
    for folder, folders, names in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in names if wanted(name))


def build_mirror(home: Home, scratch: Path, config_text: str | None) -> Path:
    """Copy the home into `scratch`.

    A profile keeps its place under a root, because Hermes reads its name from the path.
    """
    mirror = scratch / ".hermes" / home.path.relative_to(home.root)
    mirror.mkdir(parents=True)
    for source in mirrored_files(home):
        copy = mirror / source.relative_to(home.path)
        # A file that vanishes or cannot be read is missing for Hermes too.
        with suppress(FileNotFoundError, PermissionError):
            if source.is_file() and source.stat().st_size <= LARGEST_FILE:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
    if (variables := mirror / ".env").exists():
        variables.write_bytes(_OUR_VARIABLES.sub(b"", variables.read_bytes()))
    if config_text is not None:
        (mirror / "config.yaml").write_bytes(config_text.encode())
    return mirror


def share_logins(home: Home, mirror: Path, *, read_only: bool) -> None:
    """Link the mirror's logins to the real ones.

    Online, Hermes may spend a single-use refresh token. Its successor must reach the real home, or the user is logged
    out; where nothing may be written, the logins are withheld instead.
    """
    # A profile falls back on the root's logins.
    for real, copy in {home.path: mirror, home.root: Home(mirror).root}.items():
        for name in _LOGINS:
            (copy / name).unlink(missing_ok=True)
            if not read_only and (real / name.replace(".lock", ".json")).exists():
                with suppress(OSError):
                    (copy / name).symlink_to(real / name)
