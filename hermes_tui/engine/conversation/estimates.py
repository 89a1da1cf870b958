"""Stands in for the log where it is silent: turned down, rotated away, or without the provider's usage."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .logs.events import LogEvent, Request, ToolFinished, TurnEnded, TurnStarted
from .notes import MessageInfo
from .sessions import Session
from .transcript import Transcript

_STORED_WITHIN_S = 5.0


@dataclass(frozen=True, slots=True)
class EstimatedRequest(Request):
    """A request whose size is our estimate."""


@dataclass(frozen=True, slots=True)
class StoredRequest(Request):
    """A request whose size is the provider's, as the store has it. How much was cached is not known."""


def fixed_tokens(events: Sequence[LogEvent], transcript: Transcript) -> int | None:
    """What every request carries besides the messages, from the reported request with the fewest of them."""
    replies = [note for note in transcript.notes if note.role == "assistant"]
    ends = [event.time for event in events if isinstance(event, TurnEnded) and not event.background]
    requests = (e for e in events if isinstance(e, Request) and e.input_tokens and not e.background)
    best: tuple[int, int] | None = None
    for request in sorted(requests, key=lambda request: request.input_tokens or 0)[:3]:
        reply = _reply_to(request, replies)
        # Old releases store a whole turn when it ends.
        turn_end = next((end for end in ends if end >= request.time), request.time)
        if reply and reply.time <= turn_end + _STORED_WITHIN_S:
            candidate = (reply.tokens_before, (request.input_tokens or 0) - reply.tokens_before)
            best = min(best or candidate, candidate)
    return best[1] if best and best[1] > 0 else None


def anchored_request(session: Session, transcript: Transcript) -> Request | None:
    """The newest request, with the size that Hermes stored for it, unless that was stored for another."""
    anchor = session.model_config.get("_usage_anchor")
    reply = next((note for note in reversed(transcript.notes) if note.role == "assistant"), None)
    if not isinstance(anchor, dict) or reply is None:
        return None
    tokens, sent = anchor.get("prompt_tokens"), anchor.get("base_count")
    if type(tokens) is not int or type(sent) is not int or tokens <= 0:
        return None
    place = next((at for at, note in enumerate(transcript.context) if note.row_id == reply.row_id), None)
    if place is None and (later := [each for each in transcript.entries[-2:] if each.time >= reply.time]):
        place = (later[0].messages_before or 0) - 1
    return Request(reply.time, None, input_tokens=tokens) if place == sent else None


def with_anchor(events: list[LogEvent], anchored: Request | None) -> list[LogEvent]:
    """The events, with the stored size in place of our estimate of the newest request."""
    newest = next((e for e in reversed(events) if isinstance(e, Request) and not e.background), None)
    if not (anchored and isinstance(newest, EstimatedRequest) and abs(newest.time - anchored.time) <= _STORED_WITHIN_S):
        return events
    known = StoredRequest(newest.time, newest.session_id, newest.number, newest.model, seconds=newest.seconds)
    return [replace(known, input_tokens=anchored.input_tokens) if event is newest else event for event in events]


def fixed_from_totals(transcript: Transcript, requests: int, input_tokens: int) -> int | None:
    """The fixed tokens by the store's lifetime sums, if they cover just the replies that we know."""
    replies = [note for note in transcript.notes if note.role == "assistant"]
    if not replies or abs(len(replies) - requests) > requests / 10:
        return None
    fixed = round(input_tokens / requests - sum(note.tokens_before for note in replies) / len(replies))
    return fixed if fixed > 0 else None


def with_estimates(events: Sequence[LogEvent], transcript: Transcript, fixed: int) -> list[LogEvent]:
    """The log's events, with events made from the rows that come before its first turn or after its last."""
    notes = transcript.notes
    replies = [note for note in notes if note.role == "assistant"]
    steps = [e.time for e in events if isinstance(e, TurnStarted | Request | TurnEnded) and not e.background]
    first, last = (steps[0] - _STORED_WITHIN_S, steps[-1] + _STORED_WITHIN_S) if steps else (0.0, -1.0)
    earlier = [note for note in notes if note.time < first]
    later = [note for note in notes if note.time > last] if replies and replies[-1].time > last else []
    # Tool errors are warnings, which a quiet log still has.
    kept = [_sized(e, replies, fixed) for e in events if not (later and isinstance(e, ToolFinished) and e.time > last)]
    if not earlier and not later:
        return kept
    return sorted([*_from_notes(earlier, fixed), *kept, *_from_notes(later, fixed)], key=lambda event: event.time)


def _reply_to(request: Request, replies: Sequence[MessageInfo]) -> MessageInfo | None:
    index = bisect_left(replies, request.time - 0.005, key=lambda note: note.time)
    return replies[index] if index < len(replies) else None


def _sized(event: LogEvent, replies: Sequence[MessageInfo], fixed: int) -> LogEvent:
    if not isinstance(event, Request) or event.input_tokens or event.background:
        return event
    reply = _reply_to(event, replies)
    unsized = EstimatedRequest(event.time, event.session_id, event.number, event.model, seconds=event.seconds)
    return replace(unsized, input_tokens=fixed + reply.tokens_before) if reply else unsized


def _from_notes(notes: Sequence[MessageInfo], fixed: int) -> Iterator[LogEvent]:
    for note in notes:
        if note.role == "user":
            yield TurnStarted(note.time, None, preview=note.text)
        elif note.role == "tool":
            yield ToolFinished(note.time, None, note.calls[0].name, None, note.chars, note.text or None)
        elif note.role == "assistant":
            yield EstimatedRequest(note.time, None, input_tokens=fixed + note.tokens_before)
            if not note.calls:
                yield TurnEnded(note.time, None)
