"""How the Prompt pane draws a breakdown."""

from collections.abc import Collection, Sequence

from textual.content import Content

from ...engine.display import ago, one_line, plural, short_number, token_figure
from ...engine.prompt import outline as wording
from ...engine.prompt.model import (
    ABOUT,
    SCHEMA_BUCKETS,
    SYSTEM_BUCKETS,
    Breakdown,
    Bucket,
    Offer,
    PartKind,
    PromptCut,
    Switch,
    total_of,
)
from ...engine.prompt.model import Part as PromptPart
from ...engine.prompt.outline import OutlineRow
from ...engine.prompt.schemas import description_in
from ...engine.secrets.masking import mask_secrets
from ...engine.tokens import Basis, Tokens
from ...workbench.prompt.breakdown import text_of
from ..graphics import bar
from ..highlight import json_content, markdown_content
from ..text import BULLET, Part, dotted, lines, spread, styled
from ..widgets.row_list import Column

Cells = Sequence[Part]
BAR_WIDTH = 13
COLUMNS = (
    Column(),
    Column("tokens", 8, right=True),
    Column("", BAR_WIDTH, needs=70),
    Column("window", 6, right=True, needs=90),
    Column("calls", 5, right=True),
    Column("last", 7, needs=64),
    Column("", 9, needs=54),
)
_GROUPS = (
    ("tools", SCHEMA_BUCKETS, "$accent"),
    ("system prompt", SYSTEM_BUCKETS, "$secondary"),
    ("conversation", (Bucket.CONVERSATION,), "$primary"),
)
_COLOURS = {bucket: colour for _, buckets, colour in _GROUPS for bucket in buckets}
_VERDICT_STYLES = {"unused": "$warning", "needed": "$success", "cut": "bold $error"}
_PREVIEW_CHARS = 600


def cells(breakdown: Breakdown, row: OutlineRow, staged: Collection[PromptCut], now: float) -> Cells:
    part, toggle = row.part, row.toggle
    is_staged = toggle in staged
    is_cut = is_staged and row.offer is not None
    arrow = "▾ " if row.is_open else "▸ " if row.can_open else "  "
    # A ticked box is sent in full, as things stand with what is staged.
    box: Part = (arrow, "$muted")
    if toggle:
        colour = "$muted" if not is_staged else "$success" if toggle.restores else "$error"
        box = ("[x] " if toggle.restores == is_staged else "[~] " if toggle.kind is PartKind.TOOL else "[ ] ", colour)
    is_aside = row.bucket is None and not is_staged
    style = "strike $muted" if is_cut else "italic $muted" if is_aside else "" if row.depth else "bold"
    calls, last = wording.use_cells(part, now)
    verdict = toggle.verb if toggle and is_staged else wording.verdict(row)
    return [
        styled((" " * row.depth, "$muted"), box, (part.label, style)),
        (wording.size_cell(row), style),
        "" if is_cut else _bar(row),
        (wording.percent(breakdown.share(part)), "$muted"),
        calls if len(calls) <= 5 or part.use is None else short_number(part.use.calls),
        (last, "$muted"),
        (verdict, _VERDICT_STYLES.get(verdict, "bold $secondary" if is_staged else "$muted")),
    ]


def _bar(row: OutlineRow) -> Part:
    """A row's bar. Buckets are drawn to one scale. The parts of each, in a lighter line, have a scale of their own."""
    if row.bucket is None or row.part.size <= 0:
        return ""
    length = round(BAR_WIDTH * row.part.size / (row.scale or row.part.size))
    style = f"not bold {_COLOURS[row.bucket]}"  # the cursor's bold would redraw the line in another weight
    if length > BAR_WIDTH:
        return ("━" * (BAR_WIDTH - 1) + "»", style)
    return ("─" * length or "╴" if row.depth else "━" * length or "╸", style)


def headline(breakdown: Breakdown, saved: Tokens | None, aside: str, width: int, height: int) -> Content:
    """The cost of a first word, the window as a bar, and then the staged saving or `aside`."""
    fixed, window, total = breakdown.fixed, breakdown.window_tokens, breakdown.total
    cost = styled('"hello" costs ', (token_figure(fixed, exact=True), "bold $primary"))
    if fixed:
        again = ", sent again with every call" if width >= 96 else ""
        cost = styled(cost, " tokens ", (f"({fixed.basis}){again}", "$muted"))
    first = breakdown.first_request_tokens
    reported = styled((f"first request {first:,} (reported)" if first and width >= 74 else "", "$muted"))
    groups = [(name, total_of([breakdown.buckets[b].tokens for b in group]), colour) for name, group, colour in _GROUPS]
    sizes = [(name, tokens, colour) for name, tokens, colour in groups if tokens and tokens.value]
    gauge = bar(width, max(window or 0, total.value if total else 0), [(size.value, c) for _, size, c in sizes])
    legend = styled("  ").join(styled(("■ ", c), f"{name} {token_figure(n)}") for name, n, c in sizes)
    room = styled((f"{token_figure(total)} of {short_number(window) if window else 'an unknown window'}", "$muted"))
    rows = [spread(cost, reported, width), gauge, spread(legend, room, width)]
    return lines(*rows[: height - 1], _staged(fixed, saved) if saved else (aside, "$muted"))


def _staged(fixed: Tokens | None, saved: Tokens) -> Content:
    saving = f"saves {token_figure(saved, exact=True)}" if saved.value >= 0 else f"costs {-saved.value:,} more"
    if not fixed or not fixed.value:
        return styled((f"With staged cuts: {saving}", "bold $success"))
    exact = Basis.ESTIMATED not in {fixed.basis, saved.basis}
    left = Tokens(max(0, fixed.value - saved.value), Basis.COUNTED if exact else Basis.ESTIMATED)
    figures = f"{token_figure(left, exact=True)} ({-saved.value / fixed.value:+.0%})"
    return styled("With staged cuts: ", (figures, "bold $success"), (f"  {saving}", "$muted"))


def detail(
    breakdown: Breakdown, row: OutlineRow, now: float, usd_per_token: float | None, *, preview: bool = True
) -> Content:
    part = row.part
    share = wording.percent(breakdown.share(part))
    calls, last = (plural(part.use.calls, "call"), part.use.last_used) if part.use else (None, None)
    beside = dotted(share and f"{share} of the window", calls, f"last {ago(last, now)}" if last else None)
    facts: list[Part] = [(wording.figure(part.tokens), "bold"), *([beside] if beside else [])]
    facts = [] if row.key[0] == wording.SWITCHED_OFF else facts
    if row.offer:
        facts = [*_offer(row.offer, usd_per_token), "", *facts]
    elif row.switch:
        facts = [*_switch(row.switch), "", *facts]
    elif row.bucket and not row.depth:
        facts += ["", styled((f"{ABOUT[row.bucket].need.capitalize()}. ", "bold"), ABOUT[row.bucket].advice)]
    remarks = [part.note]
    if row.bucket in {Bucket.MEMORY, Bucket.PROFILE}:
        remarks.append("Clean it up in the Memory pane.")
    for remark in filter(None, remarks):
        facts += ["", remark] if facts else [remark]
    if part.kind in {PartKind.TOOLSET, PartKind.SERVER}:
        for tool in sorted(part.children, key=lambda tool: -tool.size):
            facts += ["", dotted((tool.name, "bold"), token_figure(tool.tokens, exact=True))]
            facts.append((one_line(mask_secrets(description_in(tool.text)), 160) or tool.note, "$muted"))
    elif preview and not row.offer and (text := _preview(row)):
        facts += ["", (text, "$muted")]
    return lines(*facts)


def _offer(offer: Offer, usd_per_token: float | None) -> list[Part]:
    worth = wording.worth(offer.saved, usd_per_token)
    saved = token_figure(offer.saved, exact=True), "bold $success"
    said: list[Part] = [
        styled("A cut saves ", saved, " on every call", f": {worth}" * bool(worth), "."),
        styled(("You would lose ", "$muted"), mask_secrets(offer.loses).rstrip("."), "."),
    ]
    if offer.needed_by:
        said.append((f"Needed by {', '.join(offer.needed_by)}.", "$warning"))
    return said


def _switch(switch: Switch) -> list[Part]:
    if switch.saved:
        saved = (token_figure(switch.saved, exact=True), "bold $success")
        return [
            styled("Loading it on demand saves ", saved, " on every call."),
            "The model can still find and call it.",
        ]
    action = "Space sends it in full again." if switch.cut.kind is PartKind.TOOL else "Space switches it back on."
    return [f"{action} Hermes is then asked what that costs.", *([(switch.about, "$muted")] if switch.about else [])]


def _preview(row: OutlineRow) -> str:
    if row.can_open and row.bucket in {*SCHEMA_BUCKETS, Bucket.CONVERSATION}:
        return ""
    text = mask_secrets("".join(part.text[:4000] for part in list(row.part.walk())[:8])).strip()
    return text if len(text) <= _PREVIEW_CHARS else text[:_PREVIEW_CHARS] + "…"


def basis(breakdown: Breakdown, *more: str) -> Content:
    """What the figures rest on."""
    said = filter(None, [wording.reconciliation(breakdown), *wording.findings(breakdown), *more])
    return lines(*(styled((BULLET, "$muted"), (sentence, "$muted")) for sentence in said))


def whole_text(part: PromptPart, reveal: bool) -> Content:
    """All of a part's text. Schemas are laid out and coloured, each under its tool's name."""
    tools = [leaf for leaf in part.walk() if leaf.kind is PartKind.TOOL and leaf.text]
    if not tools:
        return markdown_content(text_of(part, reveal=reveal))
    schemas = ((tool.name, json_content(text_of(tool, reveal=reveal).strip())) for tool in tools)
    return lines(*(lines((name, "bold $accent"), schema, "") for name, schema in schemas))
