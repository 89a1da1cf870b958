"""The upper half of the pane: the list of compactions, the chart and the line of facts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from textual.content import Content

from ...engine.conversation.model import RewriteKind, Status
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.runs import ends_of
from ...engine.conversation.timeline import TimelineEntry
from ...engine.display import plural, when
from ...engine.history import wording
from ..graphics import chart
from ..text import FATE_STYLES, Part, dotted, styled
from ..widgets.row_list import Column

COLUMNS = (
    Column("when", 12),
    Column("conversation"),
    Column("#", 2, right=True),
    Column("tokens", 14, needs=64),
    Column("messages", 9, needs=76),
    Column("result", 14),
)


def columns_for(entries: Sequence[TimelineEntry], *, with_titles: bool = True) -> Sequence[Column]:
    """The columns, wide enough for these entries.

    A run of micro passes needs more room for its numbers, its estimates and its result.
    """
    number = max((len(wording.numbered(entry.number, entry.passes)) for entry in entries), default=0)
    result = max((len(wording.result(entry)) for entry in entries if entry.kind is RewriteKind.MICRO), default=0)
    widths = {2: max(2, number), 3: 15, 5: max(14, result)}
    needs = {} if with_titles else {0: 52, 1: 10_000, 3: 0, 4: 64}
    return [
        replace(column, width=widths.get(at, column.width), needs=needs.get(at, column.needs))
        for at, column in enumerate(COLUMNS)
    ]


def entry_cells(entry: TimelineEntry, missing: Mapping[str, int], now: float) -> Sequence[Part]:
    return [
        (when(entry.time, now), "$muted"),
        (entry.title, "" if entry.is_stored else "$muted"),
        (wording.numbered(entry.number, entry.passes), "bold $secondary"),
        wording.token_change(entry),
        wording.message_change(entry),
        _result(entry, missing.get(entry.id)),
    ]


def _result(entry: TimelineEntry, missing: int | None) -> Part:
    words = wording.result(entry)
    if entry.status in {Status.SUMMARY_FAILED, Status.FAILED}:
        return words, "bold $error"
    if missing:
        return f"{plural(missing, 'rule')} gone", "bold $error"
    if entry.kind is RewriteKind.MICRO and entry.took_effect:
        return words, "$secondary"
    if entry.status is Status.OK:
        return words, "$muted"
    return words, "$warning"


def facts(entry: TimelineEntry, *, with_tokens: bool) -> Content:
    counts = [(getattr(entry, fate), fate) for fate in ("summarized", "trimmed", "kept")]
    fates = [styled((str(n), f"bold {FATE_STYLES[fate]}"), f" {fate}") for n, fate in counts if n is not None]
    unsaved = "some may be unsaved" if entry.unsaved is None else entry.unsaved and f"{entry.unsaved} never saved"
    return dotted(
        *fates,
        wording.token_change(entry) if with_tokens else None,
        (unsaved, "$warning") if unsaved and entry.is_stored else None,
        *((fact, "$muted") for fact in wording.logged_facts(entry)),
    )


@dataclass(frozen=True)
class RequestSizes:
    """What the chart draws."""

    values: Sequence[int]
    peaks: Mapping[str, int]
    """By compaction id, the last request before it."""
    marks: Mapping[int, str]
    reported: bool


def request_sizes(record: ConversationRecord) -> RequestSizes:
    requests, size = record.requests, record.size
    passed = [request.compactions_before for request in requests]
    peaks = {each.id: max(bisect_right(passed, place) - 1, 0) for place, each in enumerate(record.rewrites)}
    # The axis has room for few numbers, so prunes get theirs only where nothing larger happened.
    numbered = record.full_compactions or [each for each in record.rewrites if each.kind is RewriteKind.PRUNE]
    return RequestSizes(
        values=[*(request.tokens for request in requests), *([size.value] if size and record.awaits_request else [])],
        peaks=peaks,
        marks={peaks[each.id]: f"▲{each.number}" for each in numbered if each.number},
        reported=bool(requests) and not any(request.estimated for request in requests),
    )


def draw_sizes(sizes: RequestSizes, entry: TimelineEntry, width: int, height: int) -> Content:
    selected = sizes.peaks.get(ends_of(entry.id)[1])
    return chart(sizes.values, width, height, limit=entry.trigger_tokens, marks=sizes.marks, selected=selected)


def status(entries: Sequence[TimelineEntry], missing: int | None, progress: str) -> Content:
    counts = Counter[RewriteKind]()
    for entry in entries:
        counts[entry.kind] += entry.passes * entry.took_effect
    return dotted(
        (f"{plural(missing, 'likely rule')} gone", "bold $error") if missing else None,
        (progress, "$warning") if progress else None,
        *(wording.tally(counts) or ["0 compactions"]),
    )
