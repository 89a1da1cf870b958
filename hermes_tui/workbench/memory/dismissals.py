"""The advisor's flags that the user has chosen to ignore, in Hermes' memory and in Mnemosyne's."""

from collections.abc import Iterable

from ...engine.memory.advisor.flags import Flag
from ...storage.memory import journal_file, reading_journal, writing_journal
from ..context import Workbench


def dismissed_keys(bench: Workbench) -> frozenset[str]:
    if not journal_file(bench.home.our_folder).exists():
        return frozenset()
    with reading_journal(bench.home.our_folder) as journal:
        return journal.dismissed()


def dismiss(bench: Workbench, flags: Iterable[Flag]) -> None:
    bench.require_writable()
    with writing_journal(bench.home.our_folder) as journal:
        for flag in flags:
            journal.dismiss(flag.key, bench.now())


def forget_dismissals(bench: Workbench) -> None:
    bench.require_writable()
    with writing_journal(bench.home.our_folder) as journal:
        journal.forget_dismissals()
