"""Warm compaction: keeps each conversation's last request, and sends it again to ask for a handoff."""

import json
import threading
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ..engine.compaction.trigger import MOST_PROTECTED_ROWS
from ..engine.compaction.warm import (
    Body,
    Mode,
    NotWarmError,
    RefusalReason,
    Reply,
    Tail,
    checked_handoff,
    choose_tail,
    instruction,
    rows_covered,
    warm_request,
)
from ..engine.conversation.markers import own_text, summary_in
from ..engine.conversation.messages import Message, message_from_dict
from ..engine.errors import WorkbenchError
from ..engine.pruning.aging.timing import has_surely_expired
from ..engine.tokens import estimate_tokens
from . import host
from .attempt import PendingCompaction
from .conversations import RunningConversation
from .host import Row
from .host import agent as host_agent
from .host import compressor as host_compressor
from .host.names import lacking
from .runtime import Plugin, log, safely

MOST_CAPTURES = 32
_ROUTE = ("api_mode", "model", "provider", "base_url")
_TOKENS_PER_IMAGE = 1600
_TOKENS_PER_ROW = 4


@dataclass(frozen=True)
class CapturedRequest:
    """A request as it was sent, and its route."""

    request: Body
    route: tuple[Any, ...]
    time: float


@dataclass
class _Result:
    summary: str | None = None


class Captures:
    """The last request of the most recently active conversations. They are only ever in memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: OrderedDict[RunningConversation, CapturedRequest] = OrderedDict()

    def keep(self, conversation: RunningConversation, request: Body, **route: Any) -> None:
        # Hermes goes on to change the request's lists when it retries.
        copy = {key: list(value) if isinstance(value, list) else value for key, value in request.items()}
        with self._lock:
            self._held[conversation] = CapturedRequest(copy, tuple(map(route.get, _ROUTE)), time.time())
            self._held.move_to_end(conversation)
            if len(self._held) > MOST_CAPTURES:
                self._held.popitem(last=False)

    def get(self, conversation: RunningConversation) -> CapturedRequest | None:
        return self._held.get(conversation)

    def drop(self, conversation: RunningConversation, **_: Any) -> None:
        with self._lock:
            self._held.pop(conversation, None)


class WarmSummarizer:
    """Tries each compaction warm, and logs how it went."""

    def __init__(self, plugin: Plugin) -> None:
        self.captures = Captures()
        self._plugin = plugin
        self._timeout = plugin.settings.warm_timeout_seconds

    def check_agent(self) -> None:
        if reason := lacking("warm request"):
            self._plugin.switch_off("warm", reason)

    def _server_compacts(self, conversation: RunningConversation) -> bool:
        """Whether the provider compacts this conversation itself.

        With native Responses compaction, a request holds the server's own checkpoint in place of the history.
        """
        capture = self.captures.get(conversation)
        request = {**capture.request, **(capture.request.get("extra_body") or {})} if capture else {}
        return Mode.RESPONSES.list_key in request and bool(request.get("context_management"))

    def compact(self, attempt: PendingCompaction) -> list[Row] | None:
        """Compact warm. None leaves the attempt to the built-in compressor and its auxiliary route."""
        if "warm" in self._plugin.switched_off:
            return None
        if self._server_compacts(attempt.conversation):
            attempt.reason = RefusalReason.NATIVE_COMPACTION
            return None
        attempt.path, attempt.reason, attempt.keep_history_on_failure = "fallback", RefusalReason.INTERNAL_ERROR, True
        rows = [message_from_dict(row) for row in attempt.messages]
        try:
            result = self._compacted(attempt, rows)
        except NotWarmError as refusal:
            attempt.reason = refusal.reason
            return None
        attempt.path, attempt.reason = "warm", "accepted"
        return result

    def report(self, attempt: PendingCompaction, result: list[Row]) -> None:
        changed, summary = result is not attempt.messages, _latest_summary(result)
        attempt.conversation.state(_Result).summary = summary
        # An attempt that wrote no summary leaves the request usable.
        if summary != _latest_summary(attempt.messages):
            self.captures.drop(attempt.conversation)
        if attempt.path in {"warm", "fallback"}:
            fields = {
                "path": attempt.path if changed else "unchanged",
                "reason": attempt.reason,
                "elapsed_s": f"{time.time() - attempt.time:.2f}",
                **{name: attempt.figures.get(name) for name in ("prompt_tokens", "cached_tokens")},
            }
            line = " ".join(f"{name}={value}" for name, value in fields.items())
            host.log_for(attempt.conversation.session_id, log, f"warm_compaction: {line}")

    def _compacted(self, attempt: PendingCompaction, rows: Sequence[Message]) -> list[Row]:
        engine, agent = attempt.engine, host_agent.calling_agent(attempt.engine)
        mode, last = self._last_request(attempt, agent)
        covered, sizes = rows_covered(mode, last, rows), [_size(row) for row in rows]
        tail = choose_tail(
            rows,
            sizes,
            budget=engine.tail_token_budget,
            least_rows=min(engine.protect_last_n, MOST_PROTECTED_ROWS),
            ceiling=engine.threshold_tokens // 2,
        )
        asking = instruction(attempt.focus, attempt.memory_context)
        added = host_agent.as_sent(agent, mode, [*attempt.messages[covered:], {"role": "user", "content": asking}])
        sent = engine.last_prompt_tokens if engine.last_prompt_tokens > 0 else _overhead(last) + sum(sizes[:covered])
        room = engine.context_length - sent - sum(sizes[covered:]) - estimate_tokens(asking)
        handoff = host.redacted(checked_handoff(self._ask(attempt, agent, mode, warm_request(mode, last, added, room))))
        replaced = [at for at in range(tail.start) if at != tail.request and rows[at].role != "system"]
        if estimate_tokens(handoff) >= sum(sizes[at] for at in replaced):
            raise NotWarmError(RefusalReason.NO_GAIN)
        return _assembled(attempt, rows, tail, handoff)

    def _last_request(self, attempt: PendingCompaction, agent: Any) -> tuple[Mode, Body]:
        if agent is None or agent.api_mode not in list(Mode):
            raise NotWarmError(RefusalReason.ROUTE_UNSUPPORTED)
        if (capture := self.captures.get(attempt.conversation)) is None:
            raise NotWarmError(RefusalReason.NO_CAPTURE)
        if capture.route != tuple(getattr(agent, name) for name in _ROUTE):
            raise NotWarmError(RefusalReason.ROUTE_CHANGED)
        if not _sees_final_request():
            raise NotWarmError(RefusalReason.MIDDLEWARE_AFTER_CAPTURE)
        if has_surely_expired(Mode(agent.api_mode), capture.request, time.time() - capture.time):
            raise NotWarmError(RefusalReason.CACHE_EXPIRED)
        return Mode(agent.api_mode), capture.request

    def _ask(self, attempt: PendingCompaction, agent: Any, mode: Mode, request: Body) -> Reply:
        reply, deadline = Reply(), time.monotonic() + self._timeout
        try:
            with closing(host_agent.stream(agent, mode, request, self._timeout)) as events:
                for event in events:
                    reply.add(mode, event)
                    if reply.is_too_long:
                        break
                    if time.monotonic() > deadline and not reply.finished:
                        raise NotWarmError(RefusalReason.TIMEOUT)
        except NotWarmError:
            raise
        except Exception as error:
            # A provider's message may quote the request or the key, so only its kind is kept.
            kind, status = type(error).__name__, getattr(error, "status_code", None)
            log.info("The warm request failed with %s (status %s)", kind, status)
            raise NotWarmError(RefusalReason.TIMEOUT if "Timeout" in kind else RefusalReason.PROVIDER_ERROR) from error
        finally:
            figures = {name: getattr(reply, name) for name in ("prompt_tokens", "cached_tokens", "output_tokens")}
            attempt.figures.update({name: value for name, value in figures.items() if value is not None})
            safely("the cost of a warm request", host_agent.record_spend, agent, reply)
        return reply


def _sees_final_request() -> bool:
    """Whether our middleware runs last.

    Another plugin's that follows may be there to keep something from the provider.
    """
    return str(getattr(host.request_middleware()[-1], "__module__", "")).startswith(f"{__package__}.")


def _latest_summary(rows: Sequence[Row]) -> str | None:
    summaries = (summary_in(message_from_dict(row)) for row in reversed(rows))
    return next((summary.body for summary in summaries if summary), None)


def _remember_given(attempt: PendingCompaction) -> None:
    """Set the compressor's previous summary to the one in context.

    The agent may be new, or another may have compacted this conversation since.
    """
    host_compressor.remember_summary(attempt.engine, _latest_summary(attempt.messages))


def _remember_committed(attempt: PendingCompaction) -> None:
    """Set the compressor's previous summary again, since Hermes clears it in the course of committing."""
    host_compressor.remember_summary(attempt.engine, attempt.conversation.state(_Result).summary)


def _size(row: Message) -> int:
    return estimate_tokens(row.sent_text) + row.images * _TOKENS_PER_IMAGE + _TOKENS_PER_ROW


def _overhead(request: Mapping[str, Any]) -> int:
    """The tokens of the system prompt and the tool schemas."""
    leading = [item for item in request.get("messages", ())[:1] if item.get("role") in {"system", "developer"}]
    parts = [*leading, *map(request.get, ("system", "instructions", "tools"))]
    return estimate_tokens(json.dumps(parts, ensure_ascii=False, default=str))


def _assembled(attempt: PendingCompaction, rows: Sequence[Message], tail: Tail, handoff: str) -> list[Row]:
    given = attempt.messages
    kept = host_compressor.as_tail(given[tail.start :])
    if tail.request is not None:
        row, request = rows[tail.request], given[tail.request]
        kept = [host_compressor.without_summary(request, own_text(row)) if summary_in(row) else request, *kept]
    role = "assistant" if kept[0]["role"] == "user" else "user"
    system = [row for row in given[: tail.start] if row["role"] == "system"]
    attempt.engine.compression_count += 1
    return [*system, host_compressor.summary_row(attempt.engine, role, handoff), *kept]


def setup(plugin: Plugin) -> None:
    if host_compressor.has_own_warm_handoff(host.config()):
        raise WorkbenchError("Hermes writes warm summaries itself, since compression.warm_handoff is on")
    host.request_middleware()  # Raises if it cannot be read.
    warm = WarmSummarizer(plugin)
    plugin.agent_checks.append(warm.check_agent)
    plugin.watch_requests(warm.captures.keep)
    plugin.hook("on_session_finalize", warm.captures.drop)
    plugin.before_compaction.insert(0, _remember_given)
    plugin.handlers.append(warm.compact)
    plugin.after_attempt.append(warm.report)
    plugin.after_commit.append(_remember_committed)
