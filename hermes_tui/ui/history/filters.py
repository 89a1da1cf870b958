"""Choosing which compactions the timeline lists."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from textual.app import App

from ...engine.conversation.runs import grouped
from ...engine.conversation.timeline import Filter, TimelineEntry
from ...engine.display import plural, when
from ...engine.errors import WorkbenchError
from ...engine.history.dates import PERIODS, read_moment
from ...engine.history.wording import STATUS_WORDS
from ..dialogs import Ask, Choose
from ..text import Part
from ..widgets.row_list import Column


@dataclass(frozen=True)
class _Option:
    """One choice in a filter dialog."""

    kind: str
    name: str
    result: Filter | None
    """None asks for dates."""


@dataclass(frozen=True)
class Filters:
    """The dialogs that choose the timeline's filter."""

    app: App[Any]
    entries: Sequence[TimelineEntry]
    current: Filter
    now: float
    apply: Callable[[Filter], object]

    def choose(self) -> None:
        current = self.current
        statuses, platforms = {entry.status for entry in self.entries}, {entry.platform for entry in self.entries}
        options = [
            _Option("", "everything", Filter()),
            *(_Option("status", STATUS_WORDS[s], replace(current, status=s)) for s in sorted(statuses)),
            *(_Option("platform", name, replace(current, platform=name)) for name in sorted(platforms) if name),
            *(
                _Option("date", name, replace(current, since=read_moment(text, self.now), until=None))
                for name, text in PERIODS.items()
            ),
            _Option("date", "between…", None),
        ]
        counts = {option: sum(map(option.result.passes, self.entries)) for option in options if option.result}

        def cells(option: _Option) -> Sequence[Part]:
            return [(option.kind, "$muted"), option.name, (str(counts.get(option, "")), "$muted")]

        columns = [Column(width=8), Column(), Column(width=6, right=True)]
        self.app.push_screen(Choose("Show only", options, columns, cells), self._chosen)

    def choose_conversation(self, selected: TimelineEntry | None) -> None:
        newest = {entry.conversation_id: entry for entry in self.entries}
        counts = Counter(entry.conversation_id for entry in grouped(self.entries) if entry.took_effect)
        latest = sorted(newest.values(), key=lambda entry: entry.time, reverse=True)
        options = [_Option("", "All conversations", replace(self.current, conversation_id=None))]
        for entry in latest:
            note = f"{plural(counts[entry.conversation_id], 'compaction')} · {when(entry.time, self.now)}"
            options.append(_Option(note, entry.title, replace(self.current, conversation_id=entry.conversation_id)))
        ids = [None, *(entry.conversation_id for entry in latest)]
        cursor = ids.index(selected.conversation_id) if selected and not self.current.conversation_id else 0
        columns = [Column(), Column(width=30, right=True, needs=60)]
        dialog = Choose("Conversation", options, columns, lambda o: [o.name, (o.kind, "$muted")], cursor=cursor)
        self.app.push_screen(dialog, self._chosen)

    def _chosen(self, option: _Option | None) -> None:
        if option and option.result:
            self.apply(option.result)
        elif option:
            hint = "One day, or a range with either end left open: 2026-03-01..2026-03-07"
            self.app.push_screen(Ask("Dates", hint=(hint, "$muted"), verb="filter"), self._typed)

    def _typed(self, text: str | None) -> None:
        if not text:
            return
        first, dots, last = text.partition("..")
        last = last if dots else first
        try:
            since = read_moment(first, self.now) if first.strip() else None
            until = read_moment(last, self.now, end=True) if last.strip() else None
        except WorkbenchError as error:
            self.app.notify(str(error), severity="error")
        else:
            self.apply(replace(self.current, since=since, until=None if until == since else until))


def describe(wanted: Filter, now: float) -> str:
    parts = [
        wanted.conversation_id and "one conversation",
        wanted.status and STATUS_WORDS[wanted.status],
        wanted.platform,
        wanted.since is not None and f"from {when(wanted.since, now)}",
        wanted.until is not None and f"until {when(wanted.until, now)}",
    ]
    return " · ".join(["Compactions", *(part for part in parts if isinstance(part, str))])
