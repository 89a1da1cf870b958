"""The monitor's figures as text and JSON."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ...engine.display import dollars, one_line, plural, short_number, when
from ...engine.errors import with_source
from ...engine.history.wording import tally
from ...engine.live import wording
from ...engine.live.alerts import Alert
from ...engine.live.snapshot import LiveFigures, Snapshot
from ...workbench.live.line_cache import LineCache
from ...workbench.live.monitor import POLL_S, Monitor
from ...workbench.live.summary import EventStream, details_of, summary_of
from .. import output

if TYPE_CHECKING:
    from ...engine.live.feed import FeedEvent

_NOTHING_YET = "No conversation yet."


def print_line(monitor: Monitor, cache: LineCache) -> None:
    snapshot = monitor.look(brief=True, hurry=True)
    line = _status_line(snapshot)
    output.verbatim(line)
    if snapshot.reading and not snapshot.problems:
        cache.keep(line, snapshot.reading.conversation.last_active)
    _exit_if_unreadable(snapshot)


def print_once(monitor: Monitor, as_json: bool, *, brief: bool) -> None:
    snapshot = monitor.look(brief=brief)
    if as_json:
        output.print_json(summary_of(snapshot) | ({} if brief else details_of(snapshot)), one_line=brief)
    else:
        _print_state(snapshot)
    if not brief:
        _print_new_problems(snapshot, set())
    _exit_if_unreadable(snapshot)


def _exit_if_unreadable(snapshot: Snapshot) -> None:
    if "Store" in snapshot.problems and snapshot.reading is None:
        click.get_current_context().exit(2)


def _status_line(snapshot: Snapshot) -> str:
    """The line for a status bar. It holds no stored text, because tmux would act on a `#` in it."""
    reading, parts = snapshot.reading, []
    if reading is None:
        parts.append("store unreadable" if "Store" in snapshot.problems else "no conversation")
    else:
        window = f"/{short_number(reading.window_tokens)}" if reading.window_tokens else ""
        parts.append(wording.used(reading) + window)
        if snapshot.idle:
            parts.append(wording.liveness(snapshot, reading, snapshot.time))
        elif reading.turns_left is not None:
            parts.append(f"~{plural(reading.turns_left, 'turn')} left" if reading.turns_left else "compaction due")
        parts += tally(reading.kinds)
    if snapshot.alerts:
        more = f" +{len(snapshot.alerts) - 1}" if snapshot.alerts[1:] else ""
        parts.append(f"! {one_line(snapshot.alerts[0].message.replace('#', ''), 40)}{more}")
    return " · ".join(parts)


def _print_state(snapshot: Snapshot) -> None:
    if snapshot.reading:
        _print_figures(snapshot, snapshot.reading)
    elif "Store" not in snapshot.problems:
        output.line(_NOTHING_YET)
    for alert in snapshot.alerts:
        _print_alert(alert)
    if snapshot.reading:
        _print_lists(snapshot, snapshot.reading)


def _print_figures(snapshot: Snapshot, reading: LiveFigures) -> None:
    shown = reading.conversation
    state = (wording.liveness(snapshot, reading, snapshot.time), wording.doing(snapshot, reading))
    output.heading(shown.title)
    output.line(" · ".join(filter(None, (shown.session_id, shown.platform, shown.model, *state))), dim=True)
    basis = f" ({reading.context.basis})" if reading.context else ""
    output.line(f"Context {wording.size(reading)}{basis}. {wording.forecast(reading).rstrip('.')}.")
    facts = [
        f"cache {wording.share(reading.cache_rate)}",
        plural(reading.cache_breaks, "cache break"),
        *(["0 compactions"] if reading.compactions == 0 else tally(reading.kinds)),
        None if reading.cost_usd is None else f"cost {dollars(reading.cost_usd)}",
    ]
    output.line(" · ".join(filter(None, facts)))
    if reading.note:
        output.line(reading.note, dim=True)
    if reading.can_ask_window and reading.window_tokens is None:
        output.line("Add --ask-window to ask the endpoint for its window, once for each model.", dim=True)


def _print_lists(snapshot: Snapshot, reading: LiveFigures) -> None:
    now = snapshot.time
    times = [
        (when(turn.time, now), *map(wording.seconds, (turn.model_seconds, turn.tool_seconds, turn.overhead_seconds)))
        for turn in reading.turns[-5:]
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("tokens", "largest in context"): [
            (f"~{short_number(item.tokens)}", one_line(f"{item.label} {item.text}", 90)) for item in reading.largest[:5]
        ],
        ("now", "rules that live only here"): [(rule.place, one_line(rule.text, 90)) for rule in reading.rules],
        ("turn", "model", "tools", "overhead"): times,
        ("also running", "id", "profile", "from", "context", "doing", "cost", "alerts"): [
            (
                "└ " * (about.parent_id is not None) + one_line(about.title, 30),
                *(about.session_id, about.profile, about.platform, row.fill, row.doing(now)),
                "" if row.cost_usd is None else dollars(row.cost_usd),
                "; ".join(row.alerts),
            )
            for row in snapshot.running
            if not row.is_shown and (about := row.conversation)
        ],
    }
    for headers, rows in tables.items():
        if rows:
            output.line()
            output.table(headers, rows, right=("tokens", "model", "tools", "overhead"))
    output.line()
    for event in reading.feed[-10:]:
        _print_event(event)


def _print_alert(alert: Alert) -> None:
    output.warning(f"{alert.message}: {alert.detail}")


def _print_event(event: "FeedEvent") -> None:
    parts = wording.event_tokens(event), wording.event_change(event), "undone" * event.undone, event.text
    details = " · ".join(filter(None, parts))
    output.line(
        f"{wording.clock(event.time)}  {event.label:<10}  {details}".rstrip(), color="red" if event.failed else None
    )


def _print_new_problems(snapshot: Snapshot, printed: set[str]) -> set[str]:
    problems = {with_source(source, error) for source, error in snapshot.problems.items()}
    for problem in sorted(problems - printed):
        output.problem(problem)
    return problems


def follow(monitor: Monitor, as_json: bool) -> None:
    stream, problems = EventStream(), set[str]()
    state: object = None
    try:
        while True:
            if snapshot := monitor.poll():
                problems, summary = _print_new_problems(snapshot, problems), summary_of(snapshot)
                items: list[FeedEvent | Alert | None] = list(stream.since_last(snapshot))
                before, state = state, (summary["session_id"], snapshot.idle)
                if state != before:
                    items.insert(0, None)
                for item in items:
                    _print_item(item, snapshot, summary, as_json)
            time.sleep(POLL_S)
    except KeyboardInterrupt:
        return


def _print_item(
    item: "FeedEvent | Alert | None", snapshot: Snapshot, summary: dict[str, object], as_json: bool
) -> None:
    """Prints an event or an alert, or for None the state itself."""
    if as_json:
        kind = "state" if item is None else "alert" if isinstance(item, Alert) else "event"
        output.print_json({"type": kind, **({kind: item} if item else {}), **summary}, one_line=True)
    elif item is None:
        title = f"{snapshot.reading.conversation.title} · " if snapshot.reading else ""
        output.heading(title + _status_line(snapshot))
    elif isinstance(item, Alert):
        _print_alert(item)
    else:
        _print_event(item)
