"""The Live pane's list of all that is running."""

from collections.abc import Sequence

from ...engine.display import dollars
from ...engine.live.running import RunningRow
from ..graphics import bar
from ..text import Part, styled
from ..widgets.row_list import Column
from .figures import activity_style

_BAR = 10
_ROOMY = 104


def columns_for(rows: Sequence[RunningRow], width: int) -> tuple[Column, ...]:
    """The columns, which leave no room for what no row has. In a narrow list an alert is a mark by the name."""
    never = 10_000
    source = min(20, max((len(_source(row)) for row in rows), default=1))
    alerted = any(row.alerts for row in rows)
    return (
        Column(),
        Column(width=max(source, 1), needs=66),
        Column(width=_BAR, needs=84 + 44 * alerted),
        Column(width=11, right=True),
        Column(width=25 if width >= _ROOMY + 36 * alerted else 18 if width >= 66 else 13),
        Column(width=6, right=True, needs=56 if any(row.cost_usd is not None for row in rows) else never),
        Column(width=32 if width >= 114 else 0, needs=90 if alerted else never),
    )


def cells(row: RunningRow, now: float, width: int, alerted: bool) -> Sequence[Part]:
    about, is_working = row.conversation, row.state == "working"
    style = activity_style(row.activity) if is_working and row.activity else "$muted"
    name = styled(
        ("● " if is_working else "○ ", style),
        ("└ " * (about.parent_id is not None), "$secondary"),
        ("! " * bool(row.alerts and width < 90), "bold $warning"),
        (about.title, "bold $accent" if row.is_shown else "$muted" if row.state == "done" else ""),
    )
    used, total = row.context.value if row.context else 0, row.window_tokens or row.trigger_tokens
    is_near = row.trigger_tokens and used >= 0.9 * row.trigger_tokens
    shade = "$muted" if row.state == "done" else "$warning" if is_near else "$primary"
    doing = row.doing(now) if width >= _ROOMY + 36 * alerted else row.doing(now).removeprefix("waiting for the ")
    return (
        name,
        (_source(row), "$muted"),
        bar(_BAR, total, [(used, shade)]) if total else "",
        (row.fill, "" if is_working else "$muted"),
        (doing, style),
        "" if row.cost_usd is None else dollars(row.cost_usd),
        (f"! {row.alerts[0]}" + f" +{len(row.alerts) - 1}" * (len(row.alerts) > 1), "$warning") if row.alerts else "",
    )


def _source(row: RunningRow) -> str:
    about = row.conversation
    return about.platform if about.profile == "default" or about.parent_id else f"{about.profile}:{about.platform}"
