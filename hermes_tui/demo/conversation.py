"""Writes one invented conversation as Hermes would: its rows, its log lines and its session's counters."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from ..engine.tokens import estimate_tokens
from .rows import Compacted, ScriptedCall, WrittenRow, compact_rows, failed_summary, micro_rows, pruned_rows
from .store_writer import StoreWriter

_DOLLARS_PER_MILLION = {"input": 3.0, "output": 15.0, "cached": 0.3}
_REVIEW_CALLS = 3


@dataclass(frozen=True)
class Setup:
    """The platform, model, prompt and limits of an invented conversation."""

    platform: str = "cli"
    model: str = "scripted"
    provider: str = "custom"
    base_url: str = "http://127.0.0.1:9/v1"
    cwd: str = "/home/dev/tally"
    system_prompt: str = "You are Hermes Agent."
    tools: Sequence[dict[str, Any]] = ()
    window: int = 64_000
    trigger: int = 54_400
    priced: bool = False


class ConversationWriter:
    """Appends events to one invented conversation.

    Every event moves `time` on by `pace` seconds. `id` changes when a compaction rotates the session.
    """

    def __init__(self, store: StoreWriter, setup: Setup, time: float, title: str | None = None, **columns: Any) -> None:
        self.store, self.setup, self.time, self.title = store, setup, time, title
        self.pace = 2.0
        self.live: list[WrittenRow] = []
        self.compactions: list[Compacted] = []
        self.session_ids: list[str] = []
        self._fixed_tokens = estimate_tokens(setup.system_prompt + (json.dumps(setup.tools) if setup.tools else ""))
        self._calls = self._calls_before_turn = self._cached = 0
        self._open_session(**{"title": title} | columns)

    @property
    def id(self) -> str:
        return self.session_ids[-1]

    @property
    def context_tokens(self) -> int:
        return self._fixed_tokens + sum(row.tokens for row in self.live)

    def wait(self, seconds: float, *, loses_cache: bool = False) -> Self:
        self.time += seconds
        if loses_cache:
            self._cached = 0
        return self

    def user(self, content: Any, **columns: Any) -> Self:
        self.wait(self.pace)
        opening = content[:80] + "..." * (len(content) > 80) if isinstance(content, str) else "[attachment]"
        facts = f"{self._route} platform={self.setup.platform} history={len(self.live)} msg={opening!r}"
        self.log("turn_context", f"conversation turn: session={self.id} {facts}")
        self._calls_before_turn = self._calls
        return self.append(WrittenRow("user", content), **columns)

    def assistant(self, text: str, *, tokens: int | None = None, **columns: Any) -> Self:
        """End the turn. `tokens` is the size that the provider reports for the request."""
        self._answer(WrittenRow("assistant", text), tokens, finish_reason="stop", **columns)
        calls = self._calls - self._calls_before_turn
        return self.log(
            "conversation_loop",
            f"Turn ended: reason=text_response(finish_reason=stop) model={self.setup.model} api_calls={calls}/90 "
            f"budget={calls}/90 tool_turns={calls - 1} last_msg_role=assistant response_len={len(text)} "
            f"session={self.id}",
        )

    def tools(self, *calls: ScriptedCall, tokens: int | None = None) -> Self:
        """Write one reply that makes these calls, and their results."""
        by_id = {f"call_{self.store.new_id(12)}": call for call in calls}
        asked = [
            {"id": key, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
            for key, call in by_id.items()
        ]
        self._answer(WrittenRow("assistant", "", json.dumps(asked)), tokens, finish_reason="tool_calls")
        for call_id, call in by_id.items():
            took = f"{0.02 + len(call.result) / 50_000:.2f}s"
            if call.failed:
                self.log("tool_executor", f"Tool {call.name} returned error ({took}): {call.result[:200]}", "WARNING")
            else:
                self.log("tool_executor", f"tool {call.name} completed ({took}, {len(call.result)} chars)")
            self.append(WrittenRow("tool", call.result, tool_call_id=call_id, call=call))
        return self

    def compact(
        self,
        summary: str = "## Goal\nCarry on.",
        *,
        head: int | None = None,
        tail: int = 2,
        rotate: bool = False,
        failure: str | None = None,
        merged: bool = False,
        trim_tail: bool = False,
        reloaded: bool = False,
    ) -> Self:
        """Compact the conversation.

        A store too old to compact in place rotates. After a reload, copies keep their originals' times.
        """
        head = (0 if self.compactions else 3) if head is None else head
        text = failed_summary(failure) if failure else summary
        outcome = compact_rows(self.live, text, head, tail, merged, trim_tail)
        with self.store.transaction():
            count = len(self.live)
            self._log_start(failure)
            self._add_usage("compression", self.context_tokens // 5, estimate_tokens(text), 0)
            if rotate or "compacted" not in self.store.columns("messages"):
                self._rotate()
            else:
                # Newer stores flag the originals of the carried tail as they flag undone rows.
                self._archive(outcome.tail if self.store.schema >= 31 else [])
            self._restart_with(outcome.rows, keep_times=reloaded or self.store.schema >= 31)
            self.store.update("sessions", self.id, compression_failure_error=failure)
            self._log_compression(
                f"done: session={self.id} messages={count}->{len(self.live)} "
                f"rough_tokens=~{self.context_tokens:,} awaiting_real_usage=true"
            )
        self.compactions.append(outcome)
        self._cached = self._fixed_tokens
        return self

    def micro(self, summary: str = "Earlier turns were read.") -> Self:
        """Make one pass of micro-compaction, as it follows a turn."""
        outcome, before, size = micro_rows(self.live, summary), len(self.live), self.context_tokens
        with self.store.transaction():
            self.wait(self.pace / 2)
            self._archive([row for row, fate in zip(self.live, outcome.fates, strict=True) if fate == "kept"])
            self._restart_with(outcome.rows, keep_times=True)
            facts = {
                "session_id": self.id,
                "outcome": "absorbed",
                "messages_before": before,
                "messages_after": len(self.live),
                "tokens_delta": self.context_tokens - size,
                "duration_ms": round(self.pace * 500),
                "threshold_tokens": self.setup.trigger,
                "context_limit": self.setup.window,
            }
            self.log("context_compressor", f"micro compaction telemetry: {json.dumps(facts)}")
        self.compactions.append(outcome)
        self._cached = self._fixed_tokens
        return self

    def prune(self, spared: int = 2) -> Self:
        """Make a proactive prune, which Hermes does not log."""
        outcome = pruned_rows(self.live, spared)
        with self.store.transaction():
            self._archive([])
            self._restart_with(outcome.rows, keep_times=True)
        self.compactions.append(outcome)
        self._cached = self._fixed_tokens
        return self

    def review(self) -> Self:
        """Book a background review, which re-reads the context for each of its few calls."""
        for _ in range(_REVIEW_CALLS):
            self._add_usage("background_review", 900, 250, self.context_tokens)
        return self

    def delegate(self, title: str | None = None) -> Self:
        """Start a subagent's conversation."""
        return self._child(replace(self.setup, platform="subagent"), title, "_delegate_from", since=16)

    def end(self, reason: str = "cli_close") -> Self:
        self.store.update("sessions", self.id, ended_at=self.time, end_reason=reason)
        return self

    def log(self, logger: str, message: str, level: str = "INFO") -> Self:
        self.store.log(self.time, self.id, logger, message, level)
        return self

    def append(self, row: WrittenRow, **columns: Any) -> Self:
        time, uid = row.time or self.time, row.uid or self.store.new_id(32)
        values = {
            "session_id": self.id,
            "role": row.role,
            "content": row.stored_content,
            "tool_calls": row.tool_calls,
            "tool_call_id": row.tool_call_id,
            "tool_name": row.call and row.call.name,
            "timestamp": time,
            "message_uid": uid,
            "absorbed_message_uids": json.dumps(row.absorbed) if row.absorbed else None,
            "display_metadata": '{"model_only": true}' if row.absorbed else None,
            "_compressed_summary": row.is_summary,
        }
        with self.store.transaction():
            self.live.append(replace(row, id=self.store.insert("messages", **values | columns), time=time, uid=uid))
            counts = {"message_count": len(self.live), "tool_call_count": sum(r.role == "tool" for r in self.live)}
            self.store.update("sessions", self.id, last_activity_at=self.time, **counts)
        return self

    @property
    def _route(self) -> str:
        return f"model={self.setup.model} provider={self.setup.provider}"

    def _open_session(self, **columns: Any) -> None:
        setup, started = self.setup, datetime.fromtimestamp(self.time)
        self.session_ids.append(columns.get("id") or f"{started:%Y%m%d_%H%M%S}_{self.store.new_id(6)}")
        values = {
            "id": self.id,
            "source": setup.platform,
            "model": setup.model,
            "model_config": '{"max_iterations": 90}',
            "started_at": self.time,
            "cwd": setup.cwd,
            "billing_provider": setup.provider,
            "billing_base_url": setup.base_url,
            "estimated_cost_usd": 0.0,
            "cost_status": "estimated" if setup.priced else "unknown",
        }
        if self.store.columns("system_prompts"):
            values["system_prompt_hash"] = self.store.keep_prompt(setup.system_prompt)
            if setup.tools:
                values["tool_names"] = self.store.keep_prompt(json.dumps({"version": 1, "tools": setup.tools}))
        else:
            values["system_prompt"] = setup.system_prompt
        self.store.insert("sessions", **values | columns)

    def _child(self, setup: Setup, title: str | None, marker: str, since: int) -> Self:
        config = json.dumps({marker: self.id} if self.store.schema >= since else {})
        return type(self)(self.store, setup, self.time, title, parent_session_id=self.id, model_config=config)

    def _answer(self, reply: WrittenRow, tokens: int | None, **columns: Any) -> None:
        self.wait(self.pace)
        size, written = self.context_tokens if tokens is None else tokens, reply.tokens
        cached, self._cached = min(self._cached, size), size
        self._calls += 1
        cache = f" cache={cached}/{size} ({cached / size:.0%})" if cached else ""
        usage = (
            f"in={size} out={written} total={size + written} latency={0.9 + size / 120_000 + written / 900:.1f}s{cache}"
        )
        with self.store.transaction():
            self.log("conversation_loop", f"API call #{self._calls}: {self._route} {usage}")
            self._add_usage("", size - cached, written, cached)
            self.append(reply, **columns)

    def _add_usage(self, task: str, fresh: int, written: int, cached: int) -> None:
        price = _DOLLARS_PER_MILLION
        cost = (fresh * price["input"] + written * price["output"] + cached * price["cached"]) / 1e6 * self.setup.priced
        amounts = (fresh, written, cached, cost)
        additions = (
            "api_call_count = api_call_count + 1, input_tokens = input_tokens + ?, output_tokens = output_tokens + ?, "
            "cache_read_tokens = cache_read_tokens + ?, estimated_cost_usd = coalesce(estimated_cost_usd, 0) + ?"
        )
        if not task:
            self.store.sql(f"UPDATE sessions SET {additions} WHERE id = ?", *amounts, self.id)
        if self.store.columns("session_model_usage"):
            key = (self.id, self.setup.model, task)
            start = "INSERT OR IGNORE INTO session_model_usage (session_id, model, task, first_seen) VALUES (?,?,?,?)"
            add = f"UPDATE session_model_usage SET {additions}, last_seen = ? WHERE (session_id, model, task) = (?,?,?)"
            self.store.sql(start, *key, self.time)
            self.store.sql(add, *amounts, self.time, *key)

    def _log_start(self, failure: str | None) -> None:
        setup, size = self.setup, self.context_tokens
        self.wait(self.pace / 2)
        if size >= setup.trigger:
            limits = f"{setup.trigger:,} threshold (context={setup.window:,}, attempt=1/3)"
            self.log("conversation_loop", f"Pre-API compression: ~{size:,} request tokens >= {limits}")
        self._log_compression(
            f"started: session={self.id} messages={len(self.live)} tokens=~{size:,} model={setup.model} focus=None"
        )
        self.log("auxiliary_client", f"Auxiliary compression: using auto ({setup.model}) at {setup.base_url}")
        self.wait(self.pace / 2)
        if failure:
            self.log("context_compressor", f"Failed to generate context summary: {failure}", "WARNING")

    def _log_compression(self, text: str) -> None:
        tag = self.id if self.store.schema < 31 else None
        self.store.log(self.time, tag, "conversation_compression", f"context compression {text}")

    def _rotate(self) -> None:
        self.end("compression")
        [(config,)] = self.store.sql("SELECT model_config FROM sessions WHERE id = ?", self.id)
        title = self.title and f"{self.title} #{len(self.session_ids) + 1}"
        self._open_session(parent_session_id=self.id, title=title, model_config=config)

    def _archive(self, copied: Sequence[WrittenRow]) -> None:
        carried = {row.id for row in copied}
        for row in self.live:
            self.store.update("messages", row.id, active=0, compacted=row.id not in carried)

    def _restart_with(self, rows: Sequence[WrittenRow], keep_times: bool) -> None:
        self.live = []
        for position, row in enumerate(rows):
            self.append(row if keep_times and row.time else replace(row, time=self.time + position * 1e-6))
