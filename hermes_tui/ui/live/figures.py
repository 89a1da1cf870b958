"""The Live pane's drawings: the gauge, the chart, the alerts and the lines around them."""

from bisect import bisect_left
from collections.abc import Sequence

from textual.content import Content

from ...engine.conversation.model import RewriteKind
from ...engine.display import dollars, duration, plural, short_number, token_figure
from ...engine.live import wording
from ...engine.live.alerts import Alert
from ...engine.live.gauge import Activity
from ...engine.live.snapshot import LiveFigures, Snapshot
from ..graphics import bar, chart
from ..text import Part, dotted, fit, lines, spread, styled

_ROOMY = 70
_MOST_IN_A_COLUMN = 3
_ACTIVITY_STYLES = {"model": "$primary", "tool": "$accent", "compacting": "$secondary", "waiting": "$success"}


def gauge(reading: LiveFigures, width: int, height: int) -> Content:
    """The size, its bar and what the bar's parts are. The lines go from the last as room runs out."""
    roomy = width >= _ROOMY
    size = _size(reading, with_basis=width >= 44)
    forecast = styled((wording.forecast(reading), "bold $warning" if reading.turns_left in (0, 1) else ""))
    cache = dotted(*_cache(reading, roomy))
    if roomy:
        rows = [_beside(size, forecast, width), _bar(reading, width), _beside(_legend(reading), cache, width)]
    else:
        rows = [_beside(size, cache, width), _bar(reading, width), fit(forecast, width)]
    return lines(*rows[:height])


def _beside(main: Content, extra: Content, width: int) -> Content:
    room = width - main.cell_length - 2
    return fit(main, width) if room < 8 else spread(main, fit(extra, min(room, extra.cell_length)), width)


def _size(reading: LiveFigures, with_basis: bool) -> Content:
    context, window, trigger = reading.context, reading.window_tokens, reading.trigger_tokens
    over = context and trigger and context.value >= trigger
    figure, _, rest = wording.size(reading).partition(" ")
    share = f"{context.value / window:.0%}" if context and window else None
    size = styled((figure, "bold $warning" if over else "bold $accent"), (f" {rest}", "bold"))
    return dotted(size, share, (context.basis.value, "$muted") if context and with_basis else None)


def _bar(reading: LiveFigures, width: int) -> Content:
    used, fixed = reading.context.value if reading.context else 0, reading.fixed_tokens or 0
    total = reading.window_tokens or reading.trigger_tokens
    if not total:
        way = "Press W to ask the endpoint" if reading.can_ask_window else "Set model.context_length in config.yaml"
        return fit(styled((f"{way}: Hermes has not recorded this model's window.", "$muted")), width)
    return bar(width, total, [(fixed, "$secondary"), (used - fixed, "$primary")], reading.trigger_tokens)


def _legend(reading: LiveFigures) -> Content:
    if reading.note:
        return styled((reading.note, "$warning"))
    parts: list[Part] = []
    if reading.context and reading.fixed_tokens:
        rest = short_number(reading.context.value - reading.fixed_tokens)
        parts += [("■ ", "$secondary"), (f"fixed ~{short_number(reading.fixed_tokens)}  ", "$muted")]
        parts += [("■ ", "$primary"), (f"conversation ~{rest}  ", "$muted")]
    if reading.trigger_tokens:
        parts += [("┃ ", "bold $warning"), ("trigger", "$muted")]
    return styled(*parts)


def _cache(reading: LiveFigures, roomy: bool) -> list[Part | None]:
    rate = reading.cache_rate
    if rate is None:
        return [("cache unknown", "$muted")]
    figure = styled(("cache ", "$muted"), (wording.share(rate), "$success" if rate >= 0.7 else "$warning"))
    return [figure, (plural(reading.cache_breaks, "break"), "$muted") if roomy and reading.cache_breaks else None]


def facts(snapshot: Snapshot, reading: LiveFigures) -> Content:
    def fact(name: str, value: str) -> Content:
        return styled((f"{name} ", "$muted"), value)

    kinds = reading.kinds
    return dotted(
        None if reading.cost_usd is None else fact("cost", dollars(reading.cost_usd)),
        None if snapshot.memory_share is None else fact("memory", f"{int(snapshot.memory_share * 100)}%"),
        None if reading.compactions is None else fact("compactions", str(kinds[RewriteKind.SUMMARY])),
        fact("micro passes", str(kinds[RewriteKind.MICRO])) if kinds[RewriteKind.MICRO] else None,
        fact("prunes", str(kinds[RewriteKind.PRUNE])) if kinds[RewriteKind.PRUNE] else None,
    )


def activity(snapshot: Snapshot, reading: LiveFigures, now: float) -> Content:
    doing = reading.activity
    if snapshot.idle or doing is None:
        last_seen = wording.doing(snapshot, reading)
        return styled((f"○ {last_seen or ('idle' if snapshot.idle else 'nothing sent yet')}", "$muted"))
    waited = int(now - doing.since)
    timer = f"{duration(waited)} " if doing.state != "waiting" and waited >= 2 else ""
    return styled((f"● {timer}", f"bold {activity_style(doing)}"), doing.words)


def activity_style(doing: Activity) -> str:
    return _ACTIVITY_STYLES.get(doing.state, "$warning")


def history_chart(reading: LiveFigures, width: int, height: int) -> Content:
    requests = reading.requests[-_MOST_IN_A_COLUMN * max(1, width) :]
    if not requests:
        return styled((f"The chart starts with the first request. Context: {token_figure(reading.context)}.", "$muted"))
    times = [request.time for request in requests]
    rewrites = (
        rewrite for rewrite in reading.rewrites if rewrite.time > times[0] and rewrite.kind is not RewriteKind.MICRO
    )
    marks = {
        min(bisect_left(times, rewrite.time), len(times) - 1): "▵"
        if rewrite.kind is RewriteKind.PRUNE
        else f"▲{rewrite.number or ''}"
        for rewrite in rewrites
    }
    return chart([request.tokens for request in requests], width, height, limit=reading.trigger_tokens, marks=marks)


def alert_rows(alerts: Sequence[Alert], width: int, height: int) -> Content:
    """The alerts, one line each where there is room. In a narrow pane the first alert has both lines."""
    if not alerts:
        return Content("")
    narrow = width < _ROOMY
    shown = alerts[: 1 if narrow else max(1, height)]
    rows = [styled((f"! {alert.message}", "bold $warning"), "" if narrow else f"  {alert.detail}") for alert in shown]
    if left_out := len(alerts) - len(shown):
        rows[-1] = spread(rows[-1], styled((f"+{left_out}" + " more" * (width > 44), "$warning")), width)
    if narrow and height > 1:
        rows.append(styled(f"  {alerts[0].detail}"))
    return lines(*(fit(row, width) for row in rows))
