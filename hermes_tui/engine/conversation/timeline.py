"""One line for each compaction or attempt, joining what the store, the log and other plugins know of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..tokens import Tokens
from ..yielding import yielding_to_ui
from .attempts import Attempt
from .messages import rough_size
from .model import Compaction, Conversation, Fate, RewriteKind, Status

_CLOSE_S = 5
_AGREEING_S = 3600
"""Sources that agree on the counts may differ this much on the time: a reloaded history keeps old timestamps."""
_COMMITTED = frozenset({Status.OK, Status.SUMMARY_FAILED, Status.PRUNED, Status.UNMARKED})


@dataclass(frozen=True, slots=True)
class TimelineEntry:
    """One compaction or attempt. None is unknown. The fields are the keys of `history --json`."""

    id: str
    session_id: str
    time: float
    status: Status
    conversation_id: str
    continues_in: str | None = None
    title: str = ""
    platform: str = ""
    number: int | None = None
    messages_before: int | None = None
    messages_after: int | None = None
    kept: int | None = None
    trimmed: int | None = None
    summarized: int | None = None
    unsaved: int | None = None
    """Messages that were in context, and whose originals Hermes never stored."""
    message_tokens_before: int | None = None
    """An estimate of the messages alone, for when the log no longer has the size of the request."""
    message_tokens_after: int | None = None
    tokens_before: Tokens | None = None
    tokens_after: Tokens | None = None
    seconds: float | None = None
    trigger: str | None = None
    trigger_tokens: int | None = None
    summarizer: str | None = None
    notes: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    kind: RewriteKind = RewriteKind.SUMMARY
    merged: int | None = None
    """How many of the kept messages were joined with a neighbour."""
    inferred: bool = False
    """The counts may be one off: whether the next request was already in context was judged from timing."""
    passes: int = 1
    """More for a run of micro passes that is listed as one."""

    @property
    def is_stored(self) -> bool:
        return "store" in self.sources

    @property
    def took_effect(self) -> bool:
        return self.status in _COMMITTED

    @property
    def stored_id(self) -> str | None:
        """Its id, if the store has it and so it can be opened."""
        return self.id if self.is_stored else None


@dataclass(frozen=True, slots=True)
class Filter:
    """Which entries to list. A field that is None lets all through."""

    conversation_id: str | None = None
    platform: str | None = None
    status: Status | None = None
    since: float | None = None
    until: float | None = None

    def passes(self, entry: TimelineEntry) -> bool:
        return (
            self.conversation_id in (None, entry.conversation_id)
            and self.platform in (None, entry.platform)
            and self.status in (None, entry.status)
            and (self.since is None or entry.time >= self.since)
            and (self.until is None or entry.time < self.until)
        )


def entries_of(conversation: Conversation) -> list[TimelineEntry]:
    title = conversation.title
    return [_entry(conversation, compaction, title) for compaction in conversation.compactions]


def _entry(conversation: Conversation, compaction: Compaction, title: str) -> TimelineEntry:
    lost, only_copied = compaction.lost_rows, sum(not outcome.saved for outcome in compaction.outcomes)
    return TimelineEntry(
        id=compaction.id,
        session_id=compaction.session_id,
        time=compaction.time,
        status=compaction.status,
        conversation_id=conversation.id,
        continues_in=compaction.continues_in,
        title=title,
        platform=conversation.sessions[-1].platform,
        number=compaction.number,
        messages_before=len(compaction.outcomes) + (lost or 0),
        messages_after=len(compaction.after),
        kept=compaction.count(Fate.KEPT),
        trimmed=compaction.count(Fate.TRIMMED),
        summarized=compaction.count(Fate.SUMMARIZED) + (lost or 0),
        unsaved=None if lost is None else lost + only_copied,
        message_tokens_before=rough_size(compaction.before),
        message_tokens_after=rough_size(compaction.after),
        sources=("store",),
        kind=compaction.kind,
        merged=sum(outcome.merged for outcome in compaction.outcomes),
        inferred=compaction.inferred,
    )


def join(entries: Sequence[TimelineEntry], attempts: Iterable[Attempt]) -> list[TimelineEntry]:
    """Add one source's attempts: each to the entry that it describes, or else as an entry of its own."""
    joined, attempts = list(entries), list(attempts)
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place in sorted(range(len(entries)), key=lambda place: entries[place].time):
        places[entries[place].session_id].append(place)

    def near(attempt: Attempt) -> list[int]:
        """The entries that it may describe. There can be thousands of micro passes, each stored as it is logged."""
        own = places.get(attempt.session_id, [])
        if attempt.kind is not RewriteKind.MICRO:
            return own
        start = bisect_left(own, attempt.time - _CLOSE_S - (attempt.seconds or 0), key=lambda at: entries[at].time)
        return own[start : bisect_right(own, attempt.time + _CLOSE_S, key=lambda at: entries[at].time)]

    fits = [
        (distance, number, place)
        for number, attempt in enumerate(yielding_to_ui(attempts))
        for place in near(attempt)
        if (distance := _distance(entries[place], attempt)) is not None
    ]
    matched: dict[int, int] = {}
    for _, number, place in sorted(fits):
        if number not in matched and joined[place] is entries[place]:
            matched[number], joined[place] = place, _with(entries[place], attempts[number])
    return joined + [_alone(attempt) for number, attempt in enumerate(attempts) if number not in matched]


def _distance(entry: TimelineEntry, attempt: Attempt) -> tuple[bool, float] | None:
    happened = entry.is_stored or entry.took_effect or entry.status is Status.NOT_STORED
    if happened != attempt.committed or (entry.kind is RewriteKind.MICRO) != (attempt.kind is RewriteKind.MICRO):
        return None
    gap = abs(entry.time - attempt.time)
    rotated = attempt.continues_in == entry.continues_in != entry.session_id
    counts = (attempt.messages_before, attempt.messages_after)
    agrees = attempt.committed and counts == (entry.messages_before, entry.messages_after)
    if gap <= _CLOSE_S + (attempt.seconds or 0) or (happened and rotated) or (agrees and gap <= _AGREEING_S):
        return not agrees, gap
    return (True, gap) if happened and counts[0] == entry.messages_before and gap <= _AGREEING_S else None


def _with(entry: TimelineEntry, attempt: Attempt) -> TimelineEntry:
    sources = ("log", attempt.source) if attempt.source == "warm_compaction" else (attempt.source,)
    # Rows that are all copies have no time of their own, and `/compress` may come long after the last message.
    is_later = attempt.source == "log" and entry.is_stored and attempt.time > entry.time
    return replace(
        entry,
        time=attempt.time if is_later else entry.time,
        status=attempt.status if entry.status is Status.UNFINISHED else entry.status,
        tokens_before=entry.tokens_before or attempt.tokens_before,
        tokens_after=entry.tokens_after or attempt.tokens_after,
        seconds=attempt.seconds if entry.seconds is None else entry.seconds,
        trigger=entry.trigger or attempt.trigger,
        trigger_tokens=entry.trigger_tokens or attempt.trigger_tokens,
        summarizer=entry.summarizer or attempt.summarizer,
        notes=(*entry.notes, *attempt.notes),
        sources=(*entry.sources, *sources),
    )


def _alone(attempt: Attempt) -> TimelineEntry:
    # The log also tells of work on lists that are never stored, such as a background review's.
    doubtful = attempt.committed and attempt.source == "log"
    bare = TimelineEntry(
        id=attempt.id,
        session_id=attempt.session_id,
        time=attempt.time,
        status=Status.NOT_STORED if doubtful else attempt.status,
        conversation_id=attempt.session_id,
        continues_in=attempt.continues_in,
        messages_before=attempt.messages_before,
        messages_after=attempt.messages_after,
        kind=RewriteKind.PRUNE if attempt.status is Status.PRUNED else attempt.kind,
    )
    return _with(bare, attempt)
