"""Gathers the texts that the model reads besides memory, for the advisor to compare entries with."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...engine.errors import WorkbenchError
from ...engine.memory.advisor.flags import Reference
from ...engine.values import decode_text
from ...hermes.home import RULES_FILES
from ...hermes.store.sessions import newest_sessions
from ..context import Workbench

_LONGEST_FILE = 100_000
_MOST_BYTES = 2_000_000


def reference_texts(workbench: Workbench) -> list[Reference]:
    """SOUL.md, project rules and enabled skills. One that cannot be read is left out."""
    references = []
    room = _MOST_BYTES
    for name, path in _files(workbench):
        with suppress(OSError, ValueError):
            if room > 0 and path.is_file():
                with path.open("rb") as file:
                    raw = file.read(_LONGEST_FILE)
                room -= len(raw)
                references.append(Reference(name, decode_text(raw, "replace")))
    return references


def _files(workbench: Workbench) -> Iterator[tuple[str, Path]]:
    home, config = workbench.home.path, workbench.config()
    yield "SOUL.md", home / "SOUL.md"
    for folder in dict.fromkeys((home, *project_folders(workbench))):
        with suppress(OSError, ValueError):
            # Hermes loads only the first that it finds.
            for name in [name for name in RULES_FILES if (folder / name).is_file()][:1]:
                yield name if folder == home else f"{folder.name}/{name}", folder / name
    disabled = config.get("skills.disabled")
    with suppress(OSError):
        skills = [path for pattern in ("*", "*/*", "*/*/*") for path in (home / "skills").glob(f"{pattern}/SKILL.md")]
        # Newest first: those are the user's own, and the likeliest to repeat their memory.
        for path in sorted(filter(Path.is_file, skills), key=lambda path: -path.stat().st_mtime):
            is_hidden = any(part.startswith(".") for part in path.relative_to(home).parts)
            if not is_hidden and not (isinstance(disabled, list) and path.parent.name in disabled):
                yield f"The skill {path.parent.name}", path


def project_folders(workbench: Workbench) -> list[Path]:
    """Where Hermes is set to work, and where recent conversations did."""
    folders = [workbench.config().get("terminal.cwd")]
    with suppress(WorkbenchError):
        folders += [session.cwd for session in newest_sessions(workbench.store, 20)]
    paths = [Path(os.path.expanduser(folder)) for folder in folders if isinstance(folder, str)]  # noqa: PTH111
    return [path for path in paths if path.is_absolute()]
