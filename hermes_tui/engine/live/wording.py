"""The monitor's phrases, the same in the pane and on the command line."""

from typing import TYPE_CHECKING

from ..compaction.trigger import FigureSource
from ..display import UNKNOWN, ago, duration, local_time, plural, short_number, token_figure
from .snapshot import LiveFigures, Snapshot

if TYPE_CHECKING:
    from .feed import FeedEvent

UNMEASURED = "unmeasured"


def size(reading: LiveFigures) -> str:
    """The context's size against the window, as in "72k of 128k"."""
    window = short_number(reading.window_tokens) if reading.window_tokens else "an unknown window"
    return f"{used(reading)} of {window}"


def used(reading: LiveFigures) -> str:
    is_new = reading.context is None and reading.compactions == 0 and reading.activity is None
    return "none" if is_new else token_figure(reading.context)


def forecast(reading: LiveFigures) -> str:
    left = reading.turns_left
    soon = "" if left is None else ": due now" if left == 0 else f", in ~{plural(left, 'turn')}"
    if reading.message_limit:
        return f"Compacts at {reading.message_limit:,} messages ({reading.messages:,} now){soon}"
    if reading.trigger_tokens is None:
        return reading.trigger_reason
    about = "~" if reading.trigger_source is FigureSource.OURS else ""
    return f"Compacts at {about}{short_number(reading.trigger_tokens)}{soon}"


def liveness(snapshot: Snapshot, reading: LiveFigures, now: float) -> str:
    if snapshot.idle:
        return f"idle {duration(int(now - reading.conversation.last_active))}"
    return (
        f"last call {ago(reading.requests[-1].time, now)}"
        if reading.requests
        else "starting"
        if reading.activity
        else "new"
    )


def doing(snapshot: Snapshot, reading: LiveFigures) -> str:
    activity = reading.activity
    if activity is None or (snapshot.idle and activity.state == "waiting"):
        return ""
    return f"last seen {activity.words}" if snapshot.idle else activity.words


def share(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{rate:.0%}"


def seconds(value: float | None) -> str:
    if value is None:
        return UNMEASURED
    return f"{value:.1f}s" if value < 100 else f"{value // 60:.0f}m{int(value % 60):02}s"


def event_tokens(event: "FeedEvent") -> str:
    return "" if event.tokens is None else "~" * event.estimated + short_number(event.tokens)


def event_change(event: "FeedEvent") -> str:
    return "" if event.change is None else "+" * (event.change >= 0) + short_number(event.change)


def clock(time: float) -> str:
    return local_time(time, "%H:%M:%S")
