"""Snapshots for scripts: the keys that they rely on, and a stream in which each event and alert comes once."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...engine.conversation.model import RewriteKind
from ...engine.live.alerts import Alert
from ...engine.live.snapshot import Snapshot

if TYPE_CHECKING:
    from ...engine.live.feed import FeedEvent

_MOST_CONVERSATIONS = 50


def summary_of(snapshot: Snapshot) -> dict[str, object]:
    reading = snapshot.reading
    kinds = reading.kinds if reading and reading.compactions is not None else None
    context = reading.context if reading else None
    return {
        "session_id": reading and reading.conversation.session_id,
        "context_tokens": context and context.value,
        "context_basis": context and context.basis,
        "window_tokens": reading and reading.window_tokens,
        "trigger_tokens": reading and reading.trigger_tokens,
        "trigger_source": reading and reading.trigger_source,
        "turns_left": reading and reading.turns_left,
        "compactions": reading and reading.compactions,
        "micro_passes": None if kinds is None else kinds[RewriteKind.MICRO],
        "prunes": None if kinds is None else kinds[RewriteKind.PRUNE],
        "idle": snapshot.idle,
        "alerts": [{"id": a.id, "kind": a.kind, "message": a.message, "detail": a.detail} for a in snapshot.alerts],
    }


def details_of(snapshot: Snapshot) -> dict[str, object]:
    reading = snapshot.reading
    shown = reading.conversation if reading else None
    return {
        **{key: shown and getattr(shown, key) for key in ("title", "profile", "platform", "model", "last_active")},
        "activity": reading and reading.activity,
        "note": reading and reading.note,
        "fixed_tokens": reading and reading.fixed_tokens,
        "cache_rate": reading and reading.cache_rate,
        "cache_breaks": reading and reading.cache_breaks,
        "cost_usd": reading and reading.cost_usd,
        **{key: getattr(reading, key, ()) for key in ("largest", "rules", "turns", "latency")},
        "events": reading.feed if reading else (),
        "others": snapshot.others,
        "running": snapshot.running,
        "problems": {source.lower(): str(error) for source, error in snapshot.problems.items()},
    }


class EventStream:
    """Gives each event and alert of a series of snapshots once. Of the first snapshot, only the alerts are given."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._sent: dict[str, Counter[object]] = {}
        self._alerts: set[str] = set()

    def since_last(self, snapshot: Snapshot) -> "Iterator[FeedEvent | Alert]":
        first, reading = self._start is None, snapshot.reading
        self._start = self._start or snapshot.time
        if reading:
            sent, counted = self._sent.pop(reading.origin_id, None), Counter[object]()
            for event in reading.feed:
                counted[key := _key(event)] += 1
                # A compaction's time moves if its log line comes after its rows, and its id comes with the rows.
                counted[event.compaction_id] += 1
                if event.compaction_id and sent and sent[event.compaction_id]:
                    continue
                if not first and (event.time >= self._start if sent is None else counted[key] > sent[key]):
                    yield event
            self._sent = dict([*self._sent.items()][-_MOST_CONVERSATIONS:]) | {reading.origin_id: counted}
        yield from (alert for alert in snapshot.alerts if alert.id not in self._alerts)
        self._alerts = {alert.id for alert in snapshot.alerts}


def _key(event: "FeedEvent") -> tuple[float, str]:
    """What identifies an event across snapshots.

    An event's words can improve once its row is stored, and a use of the memory tool then changes kind.
    """
    return event.time, "tool" if event.kind == "memory" else event.kind
