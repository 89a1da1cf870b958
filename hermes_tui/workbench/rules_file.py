"""Adds a line to a project's rules file, or to a skill: shown as a diff first, written atomically, and undoable."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..engine.errors import RefusedError
from ..engine.secrets.masking import Words, shown
from ..engine.values import json_object
from ..files import locked, real_path, write_atomically
from ..hermes.memory_files import read_bytes
from .context import Workbench

_LOADED_CHARS = 20_000
"""Hermes cuts the middle out of a longer rules file, unless its window or its settings allow more."""
_CONTEXT_LINES = 2


@dataclass(frozen=True)
class Append:
    """Text to be added to the end of a file. Planning one writes nothing."""

    path: Path
    text: str
    opening: str
    """What a new file starts with."""
    before: str
    """The file as it was when this was planned. Empty if there was none."""

    @property
    def added(self) -> str:
        """Exactly what the file gains. Empty if it has these lines already."""
        return _addition(self.before, self.text, self.opening)

    @property
    def warnings(self) -> list[str]:
        checks = {
            f"{self.path.name} grows past {_LOADED_CHARS:,} characters, so Hermes may leave out its middle.": (
                len(self.before + self.added) > _LOADED_CHARS and self.path.name != "SKILL.md"
            ),
            "Hermes 0.19 does not read AGENTS.override.md.": self.path.name == "AGENTS.override.md",
        }
        return [warning for warning, applies in checks.items() if applies]

    def diff(self, reveal: bool = False) -> str:
        """The end of the file and the new lines, as a unified diff without line numbers."""
        context = shown(self.before, reveal).splitlines()[-_CONTEXT_LINES:]
        added = shown(self.added, reveal).splitlines()[not self.before.endswith("\n") and bool(self.before) :]
        header = f"+++ {self.path}" + ("" if self.before else " (new)")
        return "\n".join([header, *(f" {line}" for line in context), *(f"+{line}" for line in added)])


@dataclass(frozen=True)
class Appended:
    """The record of an append that was written, which is all that undoing it needs."""

    number: int
    title: str
    time: float
    path: str
    added: str
    created: bool


def rules_file_for(folder: Path) -> Path:
    """The rules file that Hermes loads when it works in a folder, or the one to create.

    Hermes loads one kind of file only, so a new AGENTS.md must not hide a CLAUDE.md that is in use.
    """
    folder = real_path(folder.expanduser())
    if not folder.is_dir():
        raise RefusedError(f"There is no folder {folder}.", "Name the project's folder.")
    return next(filter(_has_text, _candidates(folder)), None) or folder / (
        ".cursorrules" if any(folder.glob(".cursor/rules/*.mdc")) else "AGENTS.md"
    )


def _candidates(folder: Path) -> Iterator[Path]:
    """The files that Hermes looks for, in its order."""
    upwards = [folder, *folder.parents]
    in_repository = upwards[: 1 + next((at for at, each in enumerate(upwards) if (each / ".git").exists()), 0)]
    agents = ("AGENTS.override.md", "AGENTS.md", "agents.md")
    others = [folder / name for name in ("CLAUDE.md", "claude.md", ".cursorrules")]
    yield from (each / name for each in in_repository for name in (".hermes.md", "HERMES.md"))
    yield from (folder / name for name in agents)
    # Only newer Hermes reads a parent's AGENTS.md. Every build reads a new one in the folder, if that hides nothing.
    if any(map(_has_text, others)):
        yield from (each / name for each in in_repository[1:] for name in agents)
    yield from others


def _has_text(path: Path) -> bool:
    return path.is_file() and bool((read_bytes(path) or b"").strip())


def plan_append(path: Path, words: Words, opening: str = "") -> Append:
    """Plan adding the words to a file as one item of a list. A credential is withheld: such files get committed."""
    first, *rest = words.outgoing().strip().splitlines() or [""]
    if not first:
        raise RefusedError("There is no text to add.")
    item = "\n".join([f"- {first.removeprefix('- ')}", *(f"  {line}".rstrip() for line in rest)])
    return Append(path, item, opening, _read(path) or "")


def write_append(workbench: Workbench, append: Append, title: str) -> Appended | None:
    """Add the text to what the file holds now. None if it is there already."""
    workbench.require_writable()
    path = append.path
    with locked(_records(workbench) / "lock"):
        before = _read(path)
        if not (added := _addition(before or "", append.text, append.opening)):
            return None
        _require_access(path)
        number = 1 + max((int(each.stem) for each in _record_files(workbench)), default=0)
        record = Appended(number, title, workbench.now(), str(path), added, before is None)
        write_atomically(_record_file(workbench, number), json.dumps(asdict(record)).encode())
        try:
            # Made first so that it gets the user's usual mode: a project's file is not private.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            write_atomically(path, ((before or "") + added).encode())
        except OSError:
            _record_file(workbench, number).write_bytes(b"")
            raise
    return record


def appends(workbench: Workbench) -> list[Appended]:
    """The appends that have not been undone, newest first."""
    found = []
    for path in _record_files(workbench):
        with suppress(OSError, TypeError):
            found.append(Appended(**json_object((read_bytes(path) or b"").decode(errors="replace"))))
    return sorted(found, key=lambda record: -record.number)


def undo_append(workbench: Workbench, record: Appended) -> bool:
    """Take the added text out again, keeping every other edit. False if it is no longer there as it was written."""
    workbench.require_writable()
    path = Path(record.path)
    with locked(_records(workbench) / "lock"):
        head, found, tail = (_read(path) or "").rpartition(record.added)
        if found:
            _require_access(path)
            # Later lines still need the line break, or the opening, that came with this one.
            lead = record.added[: max(0, record.added.rfind("\n- ") + 1)] if tail else ""
            if record.created and not head + tail:
                real_path(path).unlink()
                if path.name == "SKILL.md":
                    with suppress(OSError):
                        path.parent.rmdir()
            else:
                write_atomically(path, (head + lead + tail).encode())
        # Emptied and not removed, so that its number is never given to another.
        _record_file(workbench, record.number).write_bytes(b"")
    return bool(found)


def _addition(before: str, text: str, opening: str) -> str:
    plain = before.replace("\r\n", "\n")
    if f"\n{text}\n" in f"\n{plain}\n":
        return ""
    last = plain.removesuffix("\n").rpartition("\n")[2]
    gap = "\n" * (not plain.endswith("\n")) + "\n" * bool(last and not last.startswith(("- ", "* ", "  ")))
    return f"{gap if plain else opening}{text}\n".replace("\n", "\r\n" if "\r\n" in before else "\n")


def _read(path: Path) -> str | None:
    raw = read_bytes(path)
    try:
        return None if raw is None else raw.decode()
    except UnicodeDecodeError as error:
        raise RefusedError(f"{path} is not UTF-8, so Hermes cannot read it.", "Save it as UTF-8 first.") from error


def _require_access(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise RefusedError(f"{path} is read-only.", "Nothing was written.")


def _records(workbench: Workbench) -> Path:
    return workbench.home.our_folder / "appends"


def _record_file(workbench: Workbench, number: int) -> Path:
    return _records(workbench) / f"{number}.json"


def _record_files(workbench: Workbench) -> list[Path]:
    return [path for path in _records(workbench).glob("*.json") if path.stem.isdecimal()]
