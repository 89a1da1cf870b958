"""One saving, as before and after."""

from ...engine.errors import WorkbenchError
from ...engine.plugin_settings import read_plugin_settings
from ...engine.pruning.aging.masks import original_of, stored_original
from ...engine.pruning.arrival import original_id
from ...engine.pruning.request import label_of
from ...engine.savings.comparison import BeforeAndAfter, Side, differences, readable
from ...engine.savings.replay import results_in
from ...engine.secrets.masking import shown
from ...engine.tokens import estimate_tokens
from ...hermes.store.messages import messages_by_id, messages_of
from ...hermes.store.sessions import lineage_of, session_by_id
from ...ledger.masks import read_masks
from ...ledger.originals import read_original
from ...ledger.savings import Saving, read_savings
from ..context import Workbench
from ..plugin.records import ledger_of
from .overview import LEDGER_PREFIX
from .replay import ROW_PREFIX


def compare(workbench: Workbench, name: str, *, reveal: bool = False) -> BeforeAndAfter:
    read, digits = {LEDGER_PREFIX: _recorded, ROW_PREFIX: _replayed}.get(name[:1]), name[1:]
    found = read(workbench, int(digits)) if read and digits.isdecimal() and len(digits) < 19 else None
    if found is None:
        raise WorkbenchError(f"There is no saving {name!r}.", "`hermes-tui savings` lists the largest, with their ids.")
    title, *results = found
    texts = [shown(readable(result), reveal) for result in results]
    before, after = (
        Side(shown(result, reveal), text, estimate_tokens(result), own)
        for result, text, own in zip(results, texts, differences(*texts), strict=True)
    )
    return BeforeAndAfter(name, title.strip(), before, after)


def _recorded(workbench: Workbench, number: int) -> tuple[str, str, str] | None:
    ledger = ledger_of(workbench)
    saving = next(iter(read_savings(ledger, after_id=number - 1, limit=1)), None)
    if saving is None or saving.id != number:
        return None
    original = read_original(ledger, [saving.session_id], saving.original_id)
    if original is None and (masked := _masked(workbench, saving)):
        return f"{saving.tool} {saving.subject}", *masked
    if original is None:
        raise WorkbenchError("Its original was deleted with its conversation.", "The saving still counts.")
    if original.text is None or original.shown is None:
        raise WorkbenchError("Its original was evicted to stay under prune_originals_mb.", "The saving still counts.")
    return f"{saving.tool} {saving.subject}", original.text, original.shown


def _masked(workbench: Workbench, saving: Saving) -> tuple[str, str] | None:
    """The texts before and after a mask. The first is in Hermes' store, or is an earlier mask."""
    earlier: dict[str, str] = {}
    for mask in read_masks(ledger_of(workbench), _lineage_ids(workbench, saving.session_id)):
        if not mask.text:
            continue
        before = earlier.get(mask.key)
        if (original_id(before) if before else original_of(mask.key)) == saving.original_id:
            before = before or stored_original(list(messages_of(workbench.store, saving.session_id)), mask.key)
            return (before, mask.text) if before else None
        earlier[mask.key] = mask.text
    return None


def _lineage_ids(workbench: Workbench, session_id: str) -> list[str]:
    session = session_by_id(workbench.store, session_id)
    return [each.id for each in lineage_of(workbench.store, session)] if session else [session_id]


def _replayed(workbench: Workbench, row_id: int) -> tuple[str, str, str] | None:
    for row in messages_by_id(workbench.store, [row_id]):
        for result in results_in(messages_of(workbench.store, row.session_id or "")):
            if result.message.row_id == row_id:
                pruned = result.pruned(read_plugin_settings(workbench.config().data)[0])
                return f"{result.tool} {label_of(result.args)}", result.text, pruned.result
    return None
