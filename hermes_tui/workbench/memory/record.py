"""Keeps the versions that Hermes, or anything else, leaves on disk."""

from contextlib import suppress

from ...engine.memory.format import Target
from ...hermes.memory_files import memory_path, read_bytes
from ...storage.memory import Contents, journal_file, writing_journal
from ..context import Workbench


def record_versions(workbench: Workbench) -> None:
    """Call it when `stores_stamp` changes. It does nothing under --read-only."""
    if workbench.read_only or not (
        any(on_disk(workbench).values()) or journal_file(workbench.home.our_folder).exists()
    ):
        return
    with writing_journal(workbench.home.our_folder) as journal:
        journal.observe(on_disk(workbench), workbench.now())


def on_disk(workbench: Workbench) -> Contents:
    """A file that cannot be opened is left out: that does not make it deleted."""
    contents: dict[Target, bytes | None] = {}
    for target in Target:
        with suppress(OSError):
            contents[target] = read_bytes(memory_path(workbench.home, target))
    return contents
