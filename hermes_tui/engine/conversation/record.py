"""The one model of a conversation: what the store and the log each know of it, joined. Every pane reads this."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from ..display import short_number
from ..tokens import Basis, Tokens
from .attempts import Attempt, read_attempts
from .estimates import anchored_request, fixed_from_totals, fixed_tokens, with_anchor, with_estimates
from .logs import events as log
from .model import RewriteKind, Status
from .requests import CLOCK_SLACK_S, ModelRequest, requests_of
from .sessions import Session
from .timeline import TimelineEntry, join
from .transcript import Transcript

_LOOP_LENGTH = 3
_LOOP_MESSAGES, _LOOP_REQUESTS = 4, 3
"""Compactions with no more new messages, or no more requests, than this between them follow each other at once."""
_SAME_ATTEMPT_S = 5


@dataclass(frozen=True, slots=True)
class LoggedLimits:
    """The window and trigger that Hermes last logged for the model in use, and that model."""

    window: int | None = None
    trigger: int | None = None
    model: str = ""
    switched_at: float | None = None
    """When the conversation turned to that model, if it began with another."""
    awaits_turn: bool = False
    """Whether only `/model` names that model, and no turn has used it yet."""


@dataclass(frozen=True, slots=True)
class FailedSummary:
    """A summary that failed. The log may have its reason, and the store the compaction that went on without it."""

    logged: log.SummaryFailed | None
    rewrite: TimelineEntry | None

    @property
    def time(self) -> float:
        known = self.rewrite or self.logged
        return known.time if known else 0.0


@dataclass(frozen=True, slots=True)
class Loop:
    """A sign that compaction frees too little room to last."""

    time: float
    detail: str


@dataclass(frozen=True)
class ConversationRecord:
    """A conversation's sessions, rewrites and requests. Each part is worked out when it is first asked for."""

    sessions: Sequence[Session]
    transcript: Transcript
    logged: Sequence[log.LogEvent]
    system_prompt_tokens: int = 0

    @cached_property
    def _anchored(self) -> log.Request | None:
        return anchored_request(self.sessions[-1], self.transcript)

    @cached_property
    def _fixed(self) -> tuple[int, bool]:
        transcript, anchored = self.transcript, self._anchored
        if measured := fixed_tokens(self.logged, transcript) or (anchored and fixed_tokens([anchored], transcript)):
            return measured, True
        requests = sum(session.api_calls for session in self.sessions)
        sent = sum(each.input_tokens + each.cache_read_tokens + each.cache_write_tokens for each in self.sessions)
        guessed = fixed_from_totals(transcript, requests, sent) or 0
        return max(guessed, self.system_prompt_tokens), guessed > self.system_prompt_tokens

    @property
    def fixed_tokens(self) -> int:
        """What every request carries besides the messages."""
        return self._fixed[0]

    @property
    def counts_tool_schemas(self) -> bool:
        """False where `fixed_tokens` is only the system prompt."""
        return self._fixed[1]

    @cached_property
    def events(self) -> list[log.LogEvent]:
        """The log's events, and stand-ins made from the rows where it is silent."""
        return with_anchor(with_estimates(self.logged, self.transcript, self.fixed_tokens), self._anchored)

    @cached_property
    def rewrites(self) -> list[TimelineEntry]:
        """The rewrites that took effect, in order. The log may know of one before the store does, and is believed."""
        attempts = committed_attempts(self.logged)
        logged = {attempt.id: attempt.status for attempt in attempts}
        joined = join(self.transcript.entries, attempts)
        entries = (entry if entry.is_stored else replace(entry, status=logged[entry.id]) for entry in joined)
        return sorted((each for each in entries if each.status is not Status.NO_EFFECT), key=lambda each: each.time)

    @cached_property
    def full_compactions(self) -> list[TimelineEntry]:
        """The rewrites without micro passes and prunes, which follow each other by design."""
        return [rewrite for rewrite in self.rewrites if rewrite.kind is RewriteKind.SUMMARY]

    @cached_property
    def requests(self) -> list[ModelRequest]:
        return requests_of(self.events, self.rewrites)

    @property
    def awaits_request(self) -> bool:
        """Whether a compaction has had no request since. A micro pass does not count, as it follows every turn."""
        since = self.rewrites[self.requests[-1].compactions_before if self.requests else 0 :]
        return any(rewrite.kind is not RewriteKind.MICRO for rewrite in since)

    @cached_property
    def is_undone(self) -> bool:
        """Whether `/undo` took back the newest request: the message that began its turn is gone, or its reply is."""
        if not (self.sessions[-1].rewinds and self.requests) or self.awaits_request:
            return False
        sent = self.requests[-1].time
        asked = [note for note in (*self.transcript.context, *self.transcript.undone) if note.role == "user"]
        opening = max((note for note in asked if note.time <= sent), key=lambda note: note.time, default=None)
        if self.transcript.undone:
            return opening in self.transcript.undone
        # A hurried reading has only the rows in context.
        later = takewhile(lambda event: event.time >= sent, reversed(self.logged))
        if not any(isinstance(event, log.TurnEnded) and not event.background for event in later):
            return False
        replies = (note for note in reversed(self.transcript.context) if note.role == "assistant")
        return not any(note.time >= sent - CLOCK_SLACK_S for note in replies)

    def _size_after_undo(self) -> int:
        """Worked out from the nearest request, which is closer than an estimate of it all."""
        transcript = self.transcript
        last_kept = max((note.time for note in transcript.context), default=0)
        if opening := next((note for note in transcript.undone if note.time > last_kept), None):
            first = next((request for request in self.requests if request.time >= opening.time), None)
            if first and first.compactions_before == len(self.rewrites) and first.tokens > 10 * opening.tokens:
                return first.tokens - opening.tokens
        if reply := next((note for note in reversed(transcript.context) if note.role == "assistant"), None):
            answered = next((r for r in reversed(self.requests) if r.time <= reply.time + CLOCK_SLACK_S), None)
            if answered and answered.compactions_before == len(self.rewrites):
                return answered.tokens + transcript.tokens - reply.tokens_before
        return self.fixed_tokens + transcript.tokens

    @property
    def reported_request(self) -> ModelRequest | None:
        """The newest request, if the provider gave its size and no compaction or undo has changed what it held."""
        is_current = self.requests and not (self.awaits_request or self.is_undone or self.requests[-1].estimated)
        return self.requests[-1] if is_current else None

    @property
    def size(self) -> Tokens | None:
        """How full the context is: the newest request's size, or else an estimate."""
        if self.is_undone:
            return Tokens(self._size_after_undo(), Basis.ESTIMATED)
        if self.requests and not self.awaits_request:
            return Tokens(self.requests[-1].tokens, Basis.ESTIMATED if self.requests[-1].estimated else Basis.REPORTED)
        stored = Tokens(self.fixed_tokens + self.transcript.tokens, Basis.ESTIMATED)
        return (self.rewrites[-1].tokens_after if self.awaits_request else None) or (
            stored if self.transcript.context else None
        )

    @cached_property
    def logged_limits(self) -> LoggedLimits:
        return logged_limits_of(self.logged, self.sessions[-1])

    def failed_summaries(self) -> list[FailedSummary]:
        """Each failed summary once, oldest first."""
        unmatched = [event for event in self.logged if isinstance(event, log.SummaryFailed)]
        failures = []
        for rewrite in self.full_compactions:
            if rewrite.status is Status.SUMMARY_FAILED:
                start = rewrite.time - (rewrite.seconds or 0) - _SAME_ATTEMPT_S
                own = [event for event in unmatched if start <= event.time <= rewrite.time]
                unmatched = [event for event in unmatched if event not in own]
                failures.append(FailedSummary(own[-1] if own else None, rewrite))
        return sorted([*failures, *(FailedSummary(event, None) for event in unmatched)], key=lambda each: each.time)

    def loops(self, trigger: int | None) -> list[Loop]:
        """The signs of a compaction loop.

        Oldest first. `trigger` is the one in force now, so only the newest compaction is held against it.
        """
        loops = [*self._runs(), *self._refusals()]
        last = self.full_compactions[-1] if self.full_compactions else None
        after = next((request for request in self.requests if last and request.time >= last.time), None)
        if after and trigger and after.tokens >= trigger and not after.estimated:
            loops.append(Loop(after.time, f"The last one left {short_number(after.tokens)}, still over the trigger."))
        return sorted(loops, key=lambda loop: loop.time)

    def _runs(self) -> list[Loop]:
        """Runs of full compactions with almost nothing between them."""
        logged = [request.time for request in self.requests if not request.estimated]
        runs: list[list[TimelineEntry]] = []
        added, previous = 0, None
        for rewrite in self.rewrites:
            added += (rewrite.messages_before or 0) - ((previous and previous.messages_after) or 0)
            previous = rewrite
            if rewrite.kind is not RewriteKind.SUMMARY:
                continue
            last = runs[-1][-1] if runs else None
            is_logged = last and "log" in last.sources and "log" in rewrite.sources and logged
            between = bisect_left(logged, rewrite.time) - bisect_left(logged, last.time) if last and is_logged else None
            is_stored = last and last.is_stored and rewrite.is_stored
            if (is_stored and added <= _LOOP_MESSAGES) or (between is not None and between <= _LOOP_REQUESTS):
                runs[-1].append(rewrite)
            else:
                runs.append([rewrite])
            added = 0
        return [
            Loop(run[-1].time, f"{len(run)} compactions in a row, with almost nothing said between them.")
            for run in runs
            if len(run) >= _LOOP_LENGTH
        ]

    def _refusals(self) -> list[Loop]:
        skipped = [event for event in self.logged if isinstance(event, log.CompactionSkipped)]
        no_progress = [event for event in skipped if event.cause == "no_progress"]
        gave_up = [event for event in skipped if event.cause == "gave_up"]
        loops = [Loop(each.time, "Hermes has stopped compacting, because it no longer helps.") for each in gave_up[-1:]]
        if len(no_progress) >= _LOOP_LENGTH:
            loops.append(Loop(no_progress[-1].time, f"{len(no_progress)} attempts to compact made no progress."))
        return loops


def logged_limits_of(events: Sequence[log.LogEvent], session: Session) -> LoggedLimits:
    window = trigger = switched_at = None
    first, model, awaits_turn = "", "", False
    for event in events:
        if isinstance(event, log.ModelSwitched):
            # It went to whichever session logged last, which `/new` or `/resume` may have closed since.
            if event.before != model or event.time > (session.ended_at or event.time):
                continue
        elif isinstance(event, log.CompactionTriggered | log.CompactionTelemetry):
            window, trigger = event.window_tokens or window, event.trigger_tokens or trigger
        if (
            isinstance(event, log.Request | log.TurnStarted | log.ModelSwitched)
            and event.model
            and not event.background
        ):
            if model and event.model != model:
                window, trigger, switched_at = None, None, None if event.model == first else event.time
            first, model, awaits_turn = first or event.model, event.model, isinstance(event, log.ModelSwitched)
    return LoggedLimits(window, trigger, model, switched_at, awaits_turn)


def committed_attempts(events: Sequence[log.LogEvent]) -> list[Attempt]:
    """The compactions that the log says took effect."""
    steps = (event for event in events if isinstance(event, log.CompactionEvent | log.Request))
    return [attempt for attempt in read_attempts(steps, events[-1].time if events else 0) if attempt.committed]
