"""The advisor's flags that the user has chosen to ignore, in Hermes' memory and in Mnemosyne's."""

from collections.abc import Iterable

from ...engine.memory.advisor.flags import Flag
from ...storage.memory import journal_file, reading_journal, writing_journal
from ..context import Workbench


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
