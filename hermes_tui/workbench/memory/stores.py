"""Reads both stores cheaply: no probe, no advisor and no database."""

from typing import TYPE_CHECKING

from ...engine.memory.format import LIMIT_KEYS, MemoryFile, Rules, Target
from ...files import FileStamp, file_stamp
from ...hermes.memory_files import memory_path, pending_folder, read_bytes
from ..context import Workbench

if TYPE_CHECKING:
    from ...hermes.config import Config

Stores = dict[Target, MemoryFile]

_SETTINGS = {
    Target.MEMORY: (2200, "memory_enabled"),
    Target.USER: (1375, "user_profile_enabled"),
}


def read_stores(workbench: Workbench, config: "Config | None" = None, rules: Rules | None = None) -> Stores:
    """Read both stores. Never raises: a file that cannot be read says why in `unreadable`."""
    config = config or workbench.config()
    return {target: _read_store(workbench, target, config, rules or Rules()) for target in Target}


def memory_text(stores: Stores) -> str:
    """All that the model is told of memory, for looking a rule up in."""
    return "\n".join(entry for store in stores.values() if store.enabled for entry in store.loaded)


def stores_stamp(workbench: Workbench) -> tuple[FileStamp | None, ...]:
    """A value that changes whenever a store, its limits or the waiting proposals may have."""
    home = workbench.home
    paths = [*(memory_path(home, target) for target in Target), home.config_file, pending_folder(home)]
    return tuple(map(file_stamp, paths))


def _read_store(workbench: Workbench, target: Target, config: "Config", rules: Rules) -> MemoryFile:
    default_limit, switch = _SETTINGS[target]
    limit = config.integer(f"memory.{LIMIT_KEYS[target]}")
    raw, problem = None, None
    try:
        raw = read_bytes(memory_path(workbench.home, target))
    except OSError as error:
        problem = f"{target.file_name} cannot be read: {error.strerror}."
    enabled = bool(config.get(f"memory.{switch}", True))
    return MemoryFile(target, raw, default_limit if limit is None else limit, enabled, problem, rules)
