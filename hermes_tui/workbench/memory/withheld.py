"""What is on disk but does not reach the prompt, and why."""

from dataclasses import dataclass

from ...engine.memory.format import BOM, MemoryFile, Target, is_placeholder, unix_lines
from ...engine.memory.threats import ThreatScan
from ...hermes.memory_files import read_bytes
from ..context import Workbench
from .scan import ask_hermes
from .stores import Stores, read_stores

SOUL = "SOUL.md"


@dataclass(frozen=True)
class Withheld:
    """A file or an entry that Hermes leaves out of the prompt."""

    file: str
    kind: str
    """threat, unreadable or disabled."""
    reason: str
    index: int | None = None
    """Of the entry on disk. None when the whole file is withheld."""


def find_withheld(workbench: Workbench, *, probe: bool = True) -> list[Withheld]:
    """All that Hermes leaves out.

    Without `probe`, or without Hermes, the threat scan covers invisible characters only.
    """
    stores = read_stores(workbench)
    scan = (
        ask_hermes(workbench, [entry for file in stores.values() for entry in file.loaded]) if probe else ThreatScan()
    )
    stores = read_stores(workbench, rules=scan.rules)
    entries = [
        Withheld(target.file_name, "threat", f"Entry {index + 1} of {target.file_name} {reason}", index)
        for target, file in stores.items()
        for index, entry in enumerate(file.entries)
        if (reason := threat_reason(entry, scan))
    ]
    return [*withheld_files(workbench, stores, probe=probe), *entries]


def threat_reason(entry: str, scan: ThreatScan) -> str | None:
    threat = None if is_placeholder(entry) else scan.threat_in(entry)
    return threat and f"holds {threat}, so Hermes leaves it out of the prompt."


def withheld_files(workbench: Workbench, stores: Stores, *, probe: bool) -> list[Withheld]:
    found = [withheld_store(stores, target) for target in Target]
    return [item for item in (*found, _withheld_soul(workbench, probe)) if item]


def withheld_store(stores: Stores, target: Target) -> Withheld | None:
    file, name = stores[target], target.file_name
    if file.unreadable:
        return Withheld(name, "unreadable", file.unreadable)
    if not file.entries:
        return None
    if not file.enabled:
        return Withheld(
            name, "disabled", f"{name} is switched off in config.yaml, so it is not sent and costs nothing."
        )
    if _stops_loading(stores[target.other]):
        return Withheld(name, "unreadable", f"{name} is not sent either: Hermes gives up at {target.other.file_name}.")
    return None


def _stops_loading(file: MemoryFile) -> bool:
    # The releases that strip a byte-order mark also survive a decoding error.
    return file.raw is not None and file.text is None and not file.rules.strips_bom


def _withheld_soul(workbench: Workbench, probe: bool) -> Withheld | None:
    try:
        text = unix_lines((read_bytes(workbench.home.path / SOUL) or b"").decode()).strip().removeprefix(BOM)
    except (OSError, UnicodeDecodeError):
        return Withheld(SOUL, "unreadable", f"{SOUL} cannot be read as UTF-8, so Hermes uses its default identity.")
    threat = (ask_hermes(workbench, [text], scope="context") if probe and text else ThreatScan()).threat_in(text)
    return Withheld(SOUL, "threat", f"{SOUL} holds {threat}, so Hermes leaves all of it out.") if threat else None
