"""Finds the ways to make room, and plans those that reach beyond the two stores."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...engine.errors import RefusedError
from ...engine.memory.draft import Draft
from ...engine.memory.format import Target
from ...engine.memory.repair import readable_entries
from ...engine.memory.room import RoomKind, Way, is_nearly_full, skill_for, ways_to_make_room
from ...engine.secrets.masking import Words, find_secrets
from ...hermes.home import RULES_FILES
from ..context import Workbench
from ..rules_file import plan_append, rules_file_for
from .effects import MoveOut
from .references import project_folders
from .scan import ask_hermes
from .stores import Stores

_PATH = re.compile(r"(?<![\w/:.])(?:~|[A-Za-z]:)?[/\\][\w.@/\\-]{2,200}")
_MOST_ENTRIES = 200
_SHORTEST_NAME = 4


def find_room(workbench: Workbench, stores: Stores, draft: Draft, target: Target) -> list[Way]:
    if stores[target].unreadable:
        return []
    folders = _folders_named(workbench, draft.entries(target)[:_MOST_ENTRIES])
    return ways_to_make_room(target, draft, stores, folders)


def room_if_full(workbench: Workbench, stores: Stores, draft: Draft, target: Target) -> list[Way]:
    percent = workbench.settings.limits.memory_full_percent
    is_full = is_nearly_full(draft.chars(target), stores[target].limit, percent)
    return find_room(workbench, stores, draft, target) if is_full else []


def room_in_words(workbench: Workbench, stores: Stores, target: Target) -> list[str]:
    """The first way of each kind, as a sentence."""
    draft = Draft.of({each: readable_entries(file) for each, file in stores.items()})
    first: dict[RoomKind, Way] = {}
    for way in find_room(workbench, stores, draft, target):
        first.setdefault(way.kind, way)
    return [f"Frees {way.figure}: {way.reason}" for way in first.values()]


def suggested_folder(workbench: Workbench, entry: str) -> str:
    """The project that an entry names, or else the one in which Hermes last worked. Empty if there is none."""
    recent = (str(folder) for folder in project_folders(workbench) if _is_project(folder))
    return _folders_named(workbench, [entry]).get(entry) or next(recent, "")


def plan_move_to_project(workbench: Workbench, fact: str, folder: str) -> MoveOut:
    _require_movable(workbench, fact)
    return MoveOut(plan_append(rules_file_for(Path(os.path.expanduser(folder))), Words(fact)), fact)  # noqa: PTH111


def plan_move_to_skill(workbench: Workbench, fact: str) -> MoveOut:
    """Plan a new skill. One that exists is never added to, since an update may replace it."""
    _require_movable(workbench, fact)
    skills = workbench.home.path / "skills"
    taken = {path.parent.name for depth in ("*", "*/*", "*/*/*") for path in skills.glob(f"{depth}/SKILL.md")}
    name, opening = next(found for number in count(1) if (found := skill_for(fact, number))[0] not in taken)
    return MoveOut(plan_append(skills / name / "SKILL.md", Words(fact), opening), fact)


def _require_movable(workbench: Workbench, fact: str) -> None:
    if find_secrets(fact):
        raise RefusedError("It holds a secret, which should not be spread to another file.", "Drop that part first.")
    # One such line makes Hermes leave a whole rules file out of the prompt.
    if threat := ask_hermes(workbench, [fact]).threat_in(fact):
        raise RefusedError(f"It holds {threat}, so Hermes could withhold the whole file.", "Reword it first.")


def _folders_named(workbench: Workbench, entries: Iterable[str]) -> dict[str, str]:
    """The project that each entry names, by a path or by the name of a folder in which Hermes has worked."""
    known = [each for each in project_folders(workbench) if len(each.name) >= _SHORTEST_NAME and _is_project(each)]
    found = {}
    for entry in entries:
        by_name = (each for each in known if re.search(rf"(?<![\w-]){re.escape(each.name)}(?![\w-])", entry, re.I))
        if folder := next(filter(_is_project, _paths_in(entry)), None) or next(by_name, None):
            found[entry] = str(folder)
    return found


def _paths_in(entry: str) -> Iterator[Path]:
    for match in _PATH.finditer(entry[:2000]):
        path = Path(os.path.expanduser(match[0].rstrip(".")))  # noqa: PTH111
        yield from (path, *path.parents) if path.is_absolute() else ()


def _is_project(folder: Path) -> bool:
    with suppress(OSError, ValueError, RuntimeError):
        is_broad = folder == Path.home() or len(folder.parts) < 3 or (folder / "memories").is_dir()
        return not is_broad and any((folder / name).exists() for name in (".git", *RULES_FILES))
    return False
