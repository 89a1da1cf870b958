"""Gathers the log lines of each attempt to compact, whether or not it left anything in the store."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..tokens import Basis, Tokens
from .logs import events as log
from .model import RewriteKind, Status

LONGEST_ATTEMPT_S = 900
"""An attempt that began longer ago than this, and has logged no end, never will."""
_SAME_ATTEMPT_S = 10
_MICRO_DONE = frozenset({"absorbed", "defrag"})


@dataclass(frozen=True, slots=True)
class Attempt:
    """What one source, the log or a plugin, says about a compaction. None is what it does not say."""

    id: str
    session_id: str
    time: float
    """When it ended, or else when it was last logged."""
    status: Status = Status.UNFINISHED
    source: str = "log"
    continues_in: str | None = None
    messages_before: int | None = None
    messages_after: int | None = None
    tokens_before: Tokens | None = None
    tokens_after: Tokens | None = None
    seconds: float | None = None
    trigger: str | None = None
    trigger_tokens: int | None = None
    summarizer: str | None = None
    notes: tuple[str, ...] = ()
    kind: RewriteKind = RewriteKind.SUMMARY

    @property
    def committed(self) -> bool:
        return self.status in {Status.OK, Status.SUMMARY_FAILED, Status.PRUNED}


def read_attempts(events: Iterable[log.LogEvent], now: float) -> list[Attempt]:
    """The attempts in the log, oldest first.

    Where `events` holds the requests either side of a compaction, their reported sizes replace estimates.
    """
    threads: dict[str | None, _Thread] = {}
    for event in events:
        if event.session_id and not event.background:
            thread = threads.setdefault(event.session_id, _Thread())
            thread.add(event)
            if isinstance(event, log.CompactionDone) and event.new_session_id:
                threads[event.new_session_id] = thread
    found = [attempt for thread in dict.fromkeys(threads.values()) for attempt in thread.attempts_until(now)]
    return sorted(found, key=lambda attempt: attempt.time)


class _Thread:
    """The attempts of one conversation."""

    def __init__(self) -> None:
        self._attempts: list[Attempt] = []
        self._started: float | None = None
        self._trigger: log.CompactionTriggered | None = None
        self._last_request: int | None = None
        self._summary_failed = False
        self._awaits_request = False
        self._passes: list[Attempt] = []
        self._awaiting_pass = False

    def attempts_until(self, now: float) -> list[Attempt]:
        running = self._started is not None and not self._summary_failed and now - self._started < LONGEST_ATTEMPT_S
        return [*(self._attempts[:-1] if running else self._attempts), *self._passes]

    def add(self, event: log.LogEvent) -> None:
        match event:
            case log.Request(input_tokens=size) if size:
                if self._awaits_request:
                    self._change(tokens_after=Tokens(size, Basis.REPORTED))
                elif self._awaiting_pass:
                    self._passes[-1] = replace(self._passes[-1], tokens_after=Tokens(size, Basis.REPORTED))
                self._last_request, self._started = size, None
                self._awaits_request = self._awaiting_pass = False
            case log.CompactionTriggered():
                self._trigger = event
            case log.CompactionStarted():
                self._begin(event, event.tokens, event.focus)
                self._change(messages_before=event.messages)
            case log.CompactionDone():
                self._finish(event)
            case log.CompactionTelemetry(micro=True):
                self._add_pass(event)
            case log.CompactionTelemetry():
                self._add_telemetry(event)
            case log.WarmCompaction():
                self._add_warm(event)
            case log.CompactionEvent() if self._started is not None:
                self._add_step(event)

    def _begin(self, event: log.LogEvent, tokens: int | None = None, focus: str | None = None) -> None:
        cause = self._trigger if self._trigger and event.time - self._trigger.time < LONGEST_ATTEMPT_S else None
        self._attempts.append(
            Attempt(
                id=f"log-{event.session_id}-{round(event.time * 1000)}",
                session_id=event.session_id or "",
                time=event.time,
                tokens_before=Tokens(self._last_request, Basis.REPORTED) if self._last_request else _estimate(tokens),
                trigger=cause.cause if cause else "manual" if focus else None,
                trigger_tokens=cause.trigger_tokens if cause else None,
                notes=(f"Focus: {focus}",) if focus else (),
            )
        )
        self._started, self._trigger, self._summary_failed, self._awaits_request = event.time, None, False, False

    def _add_step(self, event: log.CompactionEvent) -> None:
        match event:
            case log.SummarizerChosen():
                self._change(summarizer=event.model)
            case log.SummarizerFellBack():
                self._change(event.message, summarizer=event.model or None)
            case log.SummaryFailed():
                self._summary_failed = True
                self._change(f"The summary failed: {event.reason}", status=Status.FAILED, **self._timing(event))
            case log.CompactionTimedOut():
                self._change(f"Timed out: compression.{event.setting}", status=Status.FAILED, **self._timing(event))
                self._started = None
            case log.CompactionSkipped():
                status = Status.FAILED if self._summary_failed else Status.NO_EFFECT
                self._change(event.message, status=status, **self._timing(event))
                self._started = None

    def _finish(self, event: log.CompactionDone) -> None:
        if self._started is None:
            self._begin(event)
            self._started = None
        self._change(
            status=Status.SUMMARY_FAILED if self._summary_failed else Status.OK,
            continues_in=event.new_session_id,
            messages_before=event.messages_before,
            messages_after=event.messages_after,
            tokens_after=_estimate(event.tokens),
            **self._timing(event),
        )
        self._started, self._last_request, self._awaits_request = None, None, True

    def _add_telemetry(self, event: log.CompactionTelemetry) -> None:
        if not self._is_current(event):
            return
        attempt, fields, took = self._attempts[-1], event.fields, event.integer("total_duration_ms")
        words = {name: value for name, value in fields.items() if value and isinstance(value, str)}
        self._change(
            trigger=words.get("trigger_source", attempt.trigger),
            trigger_tokens=event.trigger_tokens or attempt.trigger_tokens,
            summarizer=words.get("aux_model", attempt.summarizer),
            seconds=attempt.seconds if took is None else took / 1000,
        )
        if self._started is not None and words.get("commit_status", "committed") != "committed":
            cause = words.get("failure_class", words["commit_status"])
            status = Status.NO_EFFECT if cause == "no_progress" else Status.FAILED
            self._change(f"Not committed: {cause}", status=status, time=event.time)
            self._started = None

    def _add_pass(self, event: log.CompactionTelemetry) -> None:
        """Records a micro pass.

        Its own token counts leave out the fixed part, so only their difference is set against a request.
        """
        outcome, took, change = event.word("outcome"), event.integer("duration_ms"), event.integer("tokens_delta")
        done, size = outcome in _MICRO_DONE, self._last_request
        attempt = Attempt(
            id=f"log-{event.session_id}-{round(event.time * 1000)}",
            session_id=event.session_id or "",
            time=event.time,
            status=Status.OK if done else Status.FAILED,
            continues_in=event.session_id if done else None,
            messages_before=event.integer("messages_before"),
            messages_after=event.integer("messages_after"),
            tokens_before=Tokens(size, Basis.REPORTED) if size else None,
            tokens_after=_estimate(size + change) if done and size and change and size + change > 0 else None,
            seconds=None if took is None else took / 1000,
            trigger_tokens=event.trigger_tokens,
            summarizer=event.word("aux_model") or event.word("main_model"),
            notes=() if done else (f"Micro pass not made: {(outcome or 'no outcome').replace('_', ' ')}",),
            kind=RewriteKind.MICRO,
        )
        self._passes.append(attempt)
        self._awaiting_pass = done

    def _add_warm(self, event: log.WarmCompaction) -> None:
        if not self._is_current(event) or self._attempts[-1].source != "log":
            self._begin(event)
            self._change(status=Status.NO_EFFECT if event.path == "unchanged" else Status.OK, seconds=event.seconds)
            self._started = None
        known = event.cached_tokens is not None and event.prompt_tokens
        cache = f", {event.cached_tokens:,} of {event.prompt_tokens:,} tokens cached" if known else ""
        self._change(f"Warm compaction: {event.path} ({event.reason}){cache}", source="warm_compaction")

    def _is_current(self, event: log.LogEvent) -> bool:
        """Whether the event belongs to the attempt that is running or has just ended."""
        if self._started is not None:
            return True
        return bool(self._attempts) and event.time - self._attempts[-1].time < _SAME_ATTEMPT_S

    def _timing(self, event: log.LogEvent) -> dict[str, Any]:
        return {"time": event.time, "seconds": None if self._started is None else round(event.time - self._started, 3)}

    def _change(self, note: str = "", /, **changes: Any) -> None:
        attempt = self._attempts[-1]
        self._attempts[-1] = replace(attempt, notes=(*attempt.notes, note) if note else attempt.notes, **changes)


def _estimate(tokens: int | None) -> Tokens | None:
    return None if tokens is None else Tokens(tokens, Basis.ESTIMATED)
