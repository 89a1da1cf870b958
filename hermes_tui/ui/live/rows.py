"""The columns and cells of the Live pane's lists."""

from collections.abc import Sequence

from ...engine.display import ago, short_number
from ...engine.live import wording
from ...engine.live.feed import FeedEvent
from ...engine.live.snapshot import ConversationRow, LargeMessage, LocalRule
from ..text import Part, place_label, styled
from ..widgets.row_list import Column

_KIND_STYLES = {
    "message": "bold $accent",
    "reply": "$success",
    "request": "$muted",
    "tool": "$primary",
    "compaction": "bold $secondary",
    "micro_pass": "$secondary",
    "memory": "bold $secondary",
    "checkpoint": "$accent",
    "cache_break": "$warning",
}

WIDE_EVENT_COLUMNS = (
    Column(width=8),
    Column(width=13),
    Column(width=6, right=True),
    Column(),
    Column(width=6, right=True, needs=84),
)
NARROW_EVENT_COLUMNS = (Column(width=5, needs=36), Column(width=6, right=True), Column())
LARGE_COLUMNS = (Column(width=6, right=True), Column())
RULE_COLUMNS = (Column(width=10), Column())
CONVERSATION_COLUMNS = (
    Column("conversation"),
    Column("profile", 12, needs=60),
    Column("platform", 10, needs=74),
    Column("active", 8, right=True),
)


def event_cells(event: FeedEvent, wide: bool) -> Sequence[Part]:
    style = "bold $error" if event.failed else _KIND_STYLES.get(event.kind, "$muted")
    text_style = (
        "$muted"
        if event.kind in {"request", "reply", "micro_pass"}
        else "$secondary"
        if event.kind == "compaction"
        else ""
    )
    change = wording.event_change(event) if event.kind == "request" else ""
    text = styled(f"{change:<7}" if change else "", (event.text, text_style))
    if event.undone:
        style, text = "$muted", styled(("undone ", "$warning"), (event.text, "strike $muted"))
    tokens = (wording.event_tokens(event), "bold" if event.kind == "request" else "$muted")
    clock = wording.clock(event.time)
    if not wide:
        return (clock[:5], "$muted"), tokens, styled((f"{event.label} ", style), text)
    seconds = "" if event.seconds is None else wording.seconds(event.seconds)
    return (clock, "$muted"), (event.label, style), tokens, text, (seconds, "$muted")


def large_cells(item: LargeMessage) -> Sequence[Part]:
    is_path = item.text.startswith(("/", "~/")) and " " not in item.text
    return f"~{short_number(item.tokens)}", styled(
        (f"{item.label} ", "$primary"), item.text.rstrip("/").rpartition("/")[2] if is_path else item.text
    )


def rule_cells(rule: LocalRule) -> Sequence[Part]:
    return place_label(rule.place), rule.text


def _named(each: ConversationRow) -> Part:
    return styled(("└ ", "$secondary") if each.parent_id is not None else "", each.title)


def conversation_cells(each: ConversationRow | str, now: float) -> Sequence[Part]:
    if isinstance(each, str):
        return (each, "bold $accent"), "", "", ""
    return _named(each), (each.profile, "$muted"), (each.platform, "$muted"), (ago(each.last_active, now), "$muted")
