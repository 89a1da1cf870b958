"""The event feed: the log's events, in words taken from the store."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..conversation.logs import events as log
from ..conversation.markers import is_synthetic
from ..conversation.messages import Message
from ..conversation.model import RewriteKind, Status
from ..conversation.notes import MemoryWrite, MessageInfo, gist_of_failure
from ..conversation.requests import AFTER_MICRO_PASS, AFTER_PRUNING_PASS, CLOCK_SLACK_S, ModelRequest
from ..conversation.timeline import TimelineEntry
from ..display import Tidy, duration, token_figure
from ..tokens import Basis
from .memory_changes import MemoryChange, changes_from_outside

_PAST_TENSE = {"add": "added", "replace": "rewrote", "remove": "removed"}
_MOST_AT_ONCE = 8
_MID_TURN = "you, mid-turn"
_STEER_OPENING = "[OUT-OF-BAND USER MESSAGE"


@dataclass(frozen=True, slots=True)
class FeedEvent:
    """One line of the feed."""

    time: float
    kind: str
    """Such as message, request, tool, reply, compaction, micro_pass, cache_break, memory, model or problem."""
    label: str
    text: str = ""
    tokens: int | None = None
    change: int | None = None
    estimated: bool = False
    seconds: float | None = None
    failed: bool = False
    row_id: int | None = None
    compaction_id: str | None = None
    checkpoint_id: str | None = None
    undone: bool = False


def feed_of(
    events: Sequence[log.LogEvent], notes: Sequence[MessageInfo], requests: Sequence[ModelRequest], tidy: Tidy
) -> list[FeedEvent]:
    if not events:
        return []
    rows = _Rows(notes, events)
    feed = [line for event in events for line in _lines(event, rows, tidy)]
    feed += _mid_turn_messages(events, list(rows.interjections()), tidy)
    for previous, request in zip([None, *requests], requests, strict=False):
        if request.time >= events[0].time:
            feed += _request(request, previous)
    return feed


def compaction_event(rewrite: TimelineEntry) -> FeedEvent:
    before, after = rewrite.tokens_before, rewrite.tokens_after
    parts = (
        rewrite.status is Status.SUMMARY_FAILED and "the summary failed",
        rewrite.kind is RewriteKind.PRUNE and "old results pruned, no summary",
        before and after and f"{token_figure(before)} → {token_figure(after)}",
        rewrite.kind is not RewriteKind.PRUNE
        and rewrite.messages_before
        and rewrite.messages_after
        and f"{rewrite.messages_before} → {rewrite.messages_after} messages",
    )
    return FeedEvent(
        time=rewrite.time,
        kind="micro_pass" if rewrite.kind is RewriteKind.MICRO else "compaction",
        label="micro pass"
        if rewrite.kind is RewriteKind.MICRO
        else f"compaction {rewrite.number}"
        if rewrite.number
        else "compaction",
        text=", ".join(part for part in parts if isinstance(part, str)),
        change=after.value - before.value if before and after else None,
        estimated=any(size and size.basis is Basis.ESTIMATED for size in (before, after)),
        seconds=rewrite.seconds,
        failed=rewrite.status is Status.SUMMARY_FAILED,
        compaction_id=rewrite.stored_id,
    )


def memory_events(
    changes: Sequence[MemoryChange], agent_times: Sequence[float], notes: Sequence[MessageInfo], tidy: Tidy
) -> Iterator[FeedEvent]:
    """The changes to memory that the conversation's own rows do not tell."""
    for change, by_agent in changes_from_outside(changes, agent_times, notes):
        yield FeedEvent(change.time, "memory", "memory", _memory_text("agent " * by_agent, change.write, tidy))


def _memory_text(who: str, write: MemoryWrite, tidy: Tidy) -> str:
    return f'{who}{_PAST_TENSE[write.action]} "{tidy(write.text)}" ({write.file})'


class _Rows:
    """Finds the stored row behind a log event. The log names no rows, so order and time have to do."""

    def __init__(self, notes: Sequence[MessageInfo], events: Sequence[log.LogEvent]) -> None:
        self._starts = [e.time for e in events if isinstance(e, log.TurnStarted) and not e.background]
        self._previews = [e.preview for e in events if isinstance(e, log.TurnStarted) and not e.background]
        self._ends = [e.time for e in events if isinstance(e, log.TurnEnded) and not e.background]
        self._passed_over: list[MessageInfo] = []
        self._waiting: defaultdict[str, deque[MessageInfo]] = defaultdict(deque)
        for note in notes[bisect_left(notes, events[0].time - 1, key=lambda note: note.time) :]:
            if note.role == "tool":
                self._waiting[f"tool {note.calls[0].name}"].append(note)
            elif not note.calls and (note.text or note.role != "assistant"):
                self._waiting[note.role].append(note)

    def take(
        self, kind: str, time: float, earliest: float | None = None, chars: int | None = None
    ) -> MessageInfo | None:
        """The first row of its kind that was stored in the same turn, and not before `earliest`."""
        queue = self._waiting[kind]
        while queue and queue[0].time < (time if earliest is None else earliest) - CLOCK_SLACK_S:
            queue.popleft()
        following = bisect_left(self._starts, time + 1e-6)
        turn_end = self._starts[following] if following < len(self._starts) else float("inf")
        near = [queue[n] for n in range(min(len(queue), _MOST_AT_ONCE)) if queue[n].time <= turn_end + 0.001]
        found = next((note for note in near if note.chars == chars), near[0] if near else None)
        if found:
            queue.remove(found)
        return found

    def take_opening(self, turn: log.TurnStarted) -> MessageInfo | None:
        """The row that began a turn. Its words decide: `/undo` takes rows away, and a mid-turn message adds one."""
        queue, following = self._waiting["user"], bisect_left(self._starts, turn.time + 1e-6)
        while queue and queue[0].time < turn.time - 1:
            self._passed_over.append(queue.popleft())
        near = list(islice(queue, _MOST_AT_ONCE))
        if following < len(self._starts):
            # A row can be stamped just before its turn is logged.
            end = self._starts[following]
            soon = max(end - 1, (turn.time + end) / 2)
            near = [n for n in near if n.time <= end + 0.001]
            near = [n for n in near if n.time < soon or not _begins_with(n.text, self._previews[following])]
        # The log may have the words redacted, or behind a note of Hermes' own.
        plain = next((note for note in near if not note.text.startswith(_STEER_OPENING)), None)
        found = next((note for note in near if _begins_with(note.text, turn.preview)), plain)
        if found:
            queue.remove(found)
        return found

    def interjections(self) -> Iterator[MessageInfo]:
        """The user's rows that began no turn and came while one ran. Ask once every turn has taken its own."""
        for note in (*self._passed_over, *self._waiting["user"]):
            begun, ended = bisect_left(self._starts, note.time), bisect_left(self._ends, note.time)
            if begun and (not ended or self._ends[ended - 1] < self._starts[begun - 1]):
                yield note

    def start_of_turn(self, time: float) -> float:
        index = bisect_left(self._starts, time)
        return self._starts[index - 1] if index else time - 1


def _begins_with(text: str, preview: str) -> bool:
    return " ".join(text[:400].split()).startswith(" ".join(preview.removesuffix("...")[:80].split()))


def _mid_turn_messages(events: Sequence[log.LogEvent], notes: list[MessageInfo], tidy: Tidy) -> Iterator[FeedEvent]:
    """Each once: when the log says that it was delivered, and in the words of its row where there is one."""
    for event in (each for each in events if isinstance(each, log.Steered) and not each.background):
        if note := next((each for each in notes if _begins_with(unwrapped(each.text), event.preview)), None):
            notes.remove(note)
        text = unwrapped(note.text) if note else _whole_words(event.preview, event.preview.endswith("..."))
        yield FeedEvent(event.time, "message", _MID_TURN, tidy(text), row_id=note.row_id if note else None)
    for note in notes:
        yield FeedEvent(note.time, "message", _MID_TURN, tidy(unwrapped(note.text)), row_id=note.row_id)


def unwrapped(text: str) -> str:
    """A mid-turn message without the lines that Hermes puts around it."""
    return text.partition("\n")[2].partition("\n[/OUT-OF-BAND")[0] if text.startswith(_STEER_OPENING) else text


def _lines(event: log.LogEvent, rows: _Rows, tidy: Tidy) -> Iterator[FeedEvent]:
    if event.background:
        if isinstance(event, log.TurnStarted):
            yield FeedEvent(event.time, "review", "review", "Hermes reviews the conversation in the background")
    elif isinstance(event, log.TurnStarted):
        note = rows.take_opening(event)
        text = note.text if note else _whole_words(event.preview, event.preview.endswith("..."))
        who = "Hermes" if not note and is_synthetic(Message("user", event.preview)) else "you"
        yield FeedEvent(event.time, "message", who, tidy(text), row_id=note.row_id if note else None)
    elif isinstance(event, log.ModelSwitched):
        yield FeedEvent(event.time, "model", "model", tidy(f"{event.before} → {event.model}"))
    elif isinstance(event, log.ToolFinished):
        yield from _tool(event, rows.take(f"tool {event.name}", event.time, event.time - 1, event.chars), tidy)
    elif isinstance(event, log.TurnEnded):
        note = rows.take("assistant", event.time, rows.start_of_turn(event.time))
        usual = not event.reason or event.reason.startswith("text_response")
        text = tidy(note.text if note and usual else "" if usual else f"the turn ended: {event.reason}")
        yield FeedEvent(event.time, "reply", "agent", text, row_id=note.row_id if note else None)
    elif problem := _problem(event):
        yield FeedEvent(event.time, "problem", problem[0], tidy(problem[1]), failed=True)


def _whole_words(text: str, was_cut: bool) -> str:
    """Drops a last word that the log cut, since half a secret would not be masked."""
    return text.rpartition(" ")[0] + "…" if was_cut else text


def _tool(event: log.ToolFinished, note: MessageInfo | None, tidy: Tidy) -> Iterator[FeedEvent]:
    failed, call = event.error is not None, note.calls[0] if note else None
    if note and call and call.writes and not (failed or note.failed):
        for write in call.writes:
            yield FeedEvent(event.time, "memory", "memory", _memory_text("agent ", write, tidy), row_id=note.row_id)
        return
    parts = [tidy(call.subject)] if call and call.subject else []
    if event.error is not None:
        result = note.text if note and note.failed else _whole_words(event.error, len(event.error) >= 200)
        parts.append(tidy(gist_of_failure(result)))
    tokens = note.tokens if note else None if event.chars is None else (event.chars + 3) // 4
    sizes = (tokens, None, True, event.seconds)
    yield FeedEvent(
        event.time,
        "tool",
        event.name,
        "failed: " * failed + " · ".join(parts),
        *sizes,
        failed,
        note.row_id if note else None,
    )


def _problem(event: log.LogEvent) -> tuple[str, str] | None:
    match event:
        case log.RequestFailed():
            return "no answer", event.reason
        case log.SummaryFailed():
            return "no summary", event.reason
        case log.CompactionSkipped() if event.cause in {"no_progress", "gave_up"}:
            return "not compacted", event.message
        case log.CompactionTimedOut():
            return "not compacted", f"no summary after {duration(event.seconds or 0)}"
        case log.CompactionTelemetry(micro=True) if event.word("outcome") == "exchange_skipped":
            return "micro pass", "gave up on a turn that it could not summarize"
        case log.SummarizerFellBack():
            return "summarizer", event.message
        case log.StoreLocked():
            return "store locked", event.message
    return None


def _request(request: ModelRequest, previous: ModelRequest | None) -> Iterator[FeedEvent]:
    comparable = previous and (previous.compactions_before, previous.estimated) == (
        request.compactions_before,
        request.estimated,
    )
    change = request.tokens - previous.tokens if previous and comparable else None
    share = None if request.cached_tokens is None else f"{min(1, request.cached_tokens / request.tokens):.0%}"
    # Every such pass breaks the cache, so that is not an event of its own.
    routine = request.cache_break in {AFTER_MICRO_PASS, AFTER_PRUNING_PASS}
    cause = AFTER_PRUNING_PASS if request.freed_tokens else request.cache_break if routine else None
    text = ", ".join(filter(None, (share and f"{share} cached", cause)))
    yield FeedEvent(
        request.time, "request", "request", text, request.tokens, change, request.estimated, request.seconds
    )
    if request.cache_break and not routine:
        yield FeedEvent(request.time, "cache_break", "cache break", f"fell to {share}, {request.cache_break}")
