"""Turns snapshots into a stream in which each event and alert comes once."""

from collections import Counter
from collections.abc import Iterator

from ...engine.live.alerts import Alert
from ...engine.live.feed import FeedEvent
from ...engine.live.snapshot import Snapshot

_MOST_CONVERSATIONS = 50


class News:
    """What had happened by the first snapshot is not news, except for its alerts."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._told: dict[str, Counter[object]] = {}
        self._alerts: set[str] = set()

    def since_last(self, snapshot: Snapshot) -> Iterator[FeedEvent | Alert]:
        first, reading = self._start is None, snapshot.reading
        self._start = self._start or snapshot.time
        if reading:
            told, counted = self._told.pop(reading.origin_id, None), Counter[object]()
            for event in reading.feed:
                counted[key := _key(event)] += 1
                # A compaction's time moves if its log line comes after its rows, and its id comes with the rows.
                counted[event.compaction_id] += 1
                if event.compaction_id and told and told[event.compaction_id]:
                    continue
                if not first and (event.time >= self._start if told is None else counted[key] > told[key]):
                    yield event
            self._told = dict([*self._told.items()][-_MOST_CONVERSATIONS:]) | {reading.origin_id: counted}
        yield from (alert for alert in snapshot.alerts if alert.id not in self._alerts)
        self._alerts = {alert.id for alert in snapshot.alerts}


def _key(event: FeedEvent) -> tuple[float, str]:
    """An event's words can improve once its row is stored, and a use of the memory tool then changes kind."""
    return event.time, "tool" if event.kind == "memory" else event.kind
