"""Asks the installed Hermes for its threat scan and its batch rules."""

from collections.abc import Iterable

from ...engine.errors import WorkbenchError, explain
from ...engine.memory.format import Rules, distinct
from ...engine.memory.threats import SCANNED_CHARS, Scan
from ..context import Workbench


def ask_hermes(bench: Workbench, texts: Iterable[str], scope: str = "strict") -> Scan:
    """Slow unless cached. Without an answer the scan is partial, and says why."""
    from ..probe import probe_of

    asked = distinct(texts)
    try:
        answer = probe_of(bench).run("memory_scan", {"texts": [text[:SCANNED_CHARS] for text in asked], "scope": scope})
    except (WorkbenchError, OSError) as error:
        return Scan(partial=explain(error).message)
    rules = Rules(**answer["rules"])
    if answer["findings"] is None:
        return Scan(rules=rules, partial="This Hermes is too old to lend its scan.")
    return Scan(dict(zip(asked, answer["findings"], strict=True)), rules, partial=None)
