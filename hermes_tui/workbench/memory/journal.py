"""Keeps in memory.db the versions found on disk, and the advisor's flags that the user has dismissed."""

from collections.abc import Iterable
from contextlib import suppress

from ...engine.memory.advisor.flags import Flag
from ...engine.memory.format import Target
from ...hermes.memory_files import memory_path, read_bytes
from ...storage.memory import Contents, journal_file, reading_journal, writing_journal
from ..context import Workbench


def record_versions(workbench: Workbench) -> None:
    """Keep what is on disk, if it is new. Call it when `stores_stamp` changes. It does nothing under --read-only."""
    if workbench.read_only or not (
        any(on_disk(workbench).values()) or journal_file(workbench.home.our_folder).exists()
    ):
        return
    with writing_journal(workbench.home.our_folder) as journal:
        journal.observe(on_disk(workbench), workbench.now())


def on_disk(workbench: Workbench) -> Contents:
    """Each store's bytes. A file that cannot be opened is left out: that does not make it deleted."""
    contents: dict[Target, bytes | None] = {}
    for target in Target:
        with suppress(OSError):
            contents[target] = read_bytes(memory_path(workbench.home, target))
    return contents


def dismissed_keys(workbench: Workbench) -> frozenset[str]:
    if not journal_file(workbench.home.our_folder).exists():
        return frozenset()
    with reading_journal(workbench.home.our_folder) as journal:
        return journal.dismissed()


def dismiss(workbench: Workbench, flags: Iterable[Flag]) -> None:
    workbench.require_writable()
    with writing_journal(workbench.home.our_folder) as journal:
        for flag in flags:
            journal.dismiss(flag.key, workbench.now())


def forget_dismissals(workbench: Workbench) -> None:
    workbench.require_writable()
    with writing_journal(workbench.home.our_folder) as journal:
        journal.forget_dismissals()
