"""Draws one request: its line of facts, the map of the window, and each of its messages. Built off the UI thread."""

from collections.abc import Sequence
from itertools import cycle

from textual.content import Content

from ...engine.conversation.markers import own_text, summary_in
from ...engine.conversation.messages import Message, added_text
from ...engine.conversation.tools import called, subject_of
from ...engine.display import dollars, duration, one_line, plural, short_number, when
from ...engine.history.browser import RECALLED, SUMMARY, ContextRow, RowState
from ...engine.history.reading import excerpt, preview, readable
from ...engine.secrets.masking import shown
from ...workbench.history.context import RequestContext
from ..graphics import bar
from ..highlight import call_content, markdown_content, result_content
from ..text import Part, dotted, leading_parts, lines, styled
from ..widgets.row_list import Column

COLUMNS = (Column(width=12), Column(width=5, right=True), Column())
_SHARE_STYLES = {"tools": "$secondary 60%", "fixed": "$secondary 60%", "system": "$secondary", "summary": "$accent"}
_SHARE_STYLES |= {RECALLED: "$error", "calls": "$warning", "talk": "$success"}
_TOOL_STYLES = ("$primary", "$primary 55%")
_LABEL_STYLES = {"you": "bold $accent", "summary": "bold $secondary", "agent": "$success", RECALLED: "$error"}
_DIMMED = "$muted 70%"
_LONG_PAUSE_S = 60


def facts(sent: RequestContext, window: int | None, now: float) -> Content:
    request = sent.request
    size = "~" * request.estimated + short_number(request.tokens) + (f" of {short_number(window)}" if window else "")
    return dotted(
        styled((f"request {sent.number:,}", "bold $accent"), f" of {sent.requests:,}"),
        (size, "bold"),
        _cache(sent),
        None if sent.cost_usd is None else f"~{dollars(sent.cost_usd)}",
        (when(request.time, now), "$muted"),
        *((note, "italic $muted") for note in sent.reconstructed),
    )


def _cache(sent: RequestContext) -> Part | None:
    request, pause = sent.request, sent.pause_seconds or 0
    if request.cached_tokens is None:
        return None
    share = f"{min(1, request.cached_tokens / request.tokens):.0%} cached"
    if request.cache_break is None:
        return share, "$success" if request.cached_tokens else "$warning"
    return f"{share}: {request.cache_break}" + f" (idle {duration(pause)})" * (pause > _LONG_PAUSE_S), "bold $warning"


def changes(sent: RequestContext, removed: int) -> Content:
    """What differs from the request that it is set against."""
    messages = ", ".join(filter(None, (plural(len(sent.messages), "message"), sent.masked_note)))
    if sent.against is None or sent.growth is None:
        return styled(messages)
    new = sum(row.state is RowState.NEW and row.label != RECALLED for row in sent.rows)
    counts = f"{new or 'none'} new" + f", {removed} removed" * bool(removed)
    growth = "+" * (sent.growth >= 0) + short_number(sent.growth)
    return dotted(messages, f"vs {sent.against}: {counts}, {growth}")


def window_map(sent: RequestContext, window: int | None, trigger: int | None, width: int, height: int) -> Content:
    """A bar of the window with a part for each kind of content, over its legend. The parts add up to the request."""
    tools, total = cycle(_TOOL_STYLES), sum(tokens for _, tokens in sent.shares) or 1
    parts = [
        (name, tokens * sent.request.tokens / total, _SHARE_STYLES.get(name) or next(tools))
        for name, tokens in sent.shares
    ]
    filled = bar(width, max(window or 0, sent.request.tokens), [(size, style) for _, size, style in parts], trigger)
    legend = [
        styled(("■ ", style), f"{name} ", (f"~{short_number(size)}", "$muted"))
        for name, size, style in sorted(parts, key=lambda part: -part[1])
    ]
    return lines(filled, leading_parts(dotted(*legend), width))


def cells(row: ContextRow, reveal: bool) -> Sequence[Part]:
    is_absent = row.state in {RowState.REMOVED, RowState.LATER}
    label, text = row.label, _gist(row, reveal)
    if row.compaction and is_absent:
        label, text = f"── ▲{row.compaction.number} ───", f"{text} {'─' * 200}"
    change = {RowState.NEW: "new", RowState.REMOVED: "removed"}.get(row.state, "")
    note = (change or row.note) if row.note in {"", "kept"} else row.note
    size, lead = short_number(row.tokens), f"{note} · " if note and not (row.compaction and is_absent) else ""
    if is_absent:
        return [(label, _DIMMED), (size, _DIMMED), (lead + text, f"italic {_DIMMED}")]
    lead_style = {"new": "bold $success", "kept": "$muted"}.get(note, "$warning")
    return [(label, _LABEL_STYLES.get(label, "$primary")), (size, "$muted"), styled((lead, lead_style), text)]


def _gist(row: ContextRow, reveal: bool) -> str:
    message = row.message
    if row.label == RECALLED:
        return one_line(excerpt(added_text(message), 0, 400, reveal))
    if row.compaction and row.label == SUMMARY:
        summarized = sum(outcome.copy is None for outcome in row.compaction.outcomes)
        return f"Compaction {row.compaction.number}: {plural(summarized, 'message')}"
    if row.call and (subject := subject_of(row.call.parsed_arguments(), or_any=True)):
        return one_line(excerpt(subject, 0, 400, reveal))
    if message.tool_calls and not own_text(message).strip():
        return "→ " + ", ".join(called(call).name for call in message.tool_calls)
    return preview(message, reveal)


def exact_text(row: ContextRow) -> str:
    return added_text(row.message) if row.label == RECALLED else readable(row.message)


def detail(row: ContextRow, reveal: bool) -> Content:
    """The message as it was sent, and then the original if that differs."""
    if row.label == RECALLED:
        lead = "Hermes added this to your message for the model. It comes from a memory provider or a plugin."
        return lines((lead, "italic $muted"), "", shown(added_text(row.message), reveal))
    sent = _content(row.message, row, reveal)
    if (row.message.text, row.message.tool_calls) == (row.original.text, row.original.tool_calls):
        return sent
    heading = "The original" if row.masked_tokens is None else "Masked by the plugin. The agent can ask for this"
    return lines(sent, "", (f"── {heading} ──", "bold $warning"), _content(row.original, row, reveal))


def _content(message: Message, row: ContextRow, reveal: bool) -> Content:
    text = shown(message.text, reveal)
    if message.role == "tool":
        return result_content(text, str(row.call.parsed_arguments().get("path", "")) if row.call else "")
    is_markdown = message.role == "assistant" or summary_in(message)
    parts = [markdown_content(text) if is_markdown else styled(text)] if text else []
    parts += [call_content(call.name, shown(call.arguments, reveal)) for call in map(called, message.tool_calls)]
    return lines(*parts, *[("[image]", "$muted")] * message.images)
