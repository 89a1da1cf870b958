"""Gathers a streamed reply, in each of the three API modes, from its events as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .request import Mode

MOST_BYTES = 24_000
Event = Mapping[str, Any]


@dataclass
class Reply:
    text: str = ""
    finished: bool = False
    """The model stopped of its own accord."""
    calls_tool: bool = False
    refused: bool = False
    prompt_tokens: int | None = None
    """Cached tokens included."""
    cached_tokens: int | None = None
    output_tokens: int | None = None

    def add(self, mode: Mode, event: Event) -> None:
        _READERS[mode](self, event)

    @property
    def runs_on(self) -> bool:
        """Too long for the gate already, so there is no use in waiting for the rest."""
        return len(self.text) > MOST_BYTES


def _part(event: Event, key: str) -> Event:
    value = event.get(key)
    return value if isinstance(value, Mapping) else {}


def _count(usage: Event, key: str) -> int | None:
    value = usage.get(key)
    return value if isinstance(value, int) else None


def _read_chat(reply: Reply, event: Event) -> None:
    for choice in event.get("choices") or ():
        delta, finish = _part(choice, "delta"), choice.get("finish_reason")
        reply.text += delta["content"] if isinstance(delta.get("content"), str) else ""
        reply.calls_tool |= bool(delta.get("tool_calls") or delta.get("function_call"))
        reply.refused |= bool(delta.get("refusal")) or finish == "content_filter"
        reply.finished = finish == "stop" if finish else reply.finished
    if usage := _part(event, "usage"):
        cached = _count(_part(usage, "prompt_tokens_details"), "cached_tokens")
        reply.cached_tokens = _count(usage, "prompt_cache_hit_tokens") if cached is None else cached
        reply.prompt_tokens, reply.output_tokens = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")


def _read_anthropic(reply: Reply, event: Event) -> None:
    block, delta = _part(event, "content_block"), _part(event, "delta")
    reply.text += block.get("text") or delta.get("text") or ""
    reply.calls_tool |= str(block.get("type")).endswith("tool_use")
    if stop := delta.get("stop_reason"):
        reply.finished, reply.refused = stop == "end_turn", stop == "refusal"
    usage = _part(event, "usage") or _part(_part(event, "message"), "usage")
    read = _count(usage, "cache_read_input_tokens")
    total = (_count(usage, "input_tokens") or 0) + (read or 0) + (_count(usage, "cache_creation_input_tokens") or 0)
    # The closing event may repeat all of the opening one's figures, some of them, or none.
    if total and total >= (reply.prompt_tokens or 0):
        reply.prompt_tokens, reply.cached_tokens = total, reply.cached_tokens if read is None else read
    reply.output_tokens = _count(usage, "output_tokens") or reply.output_tokens


def _read_responses(reply: Reply, event: Event) -> None:
    kind, item, response = str(event.get("type")), _part(event, "item"), _part(event, "response")
    reply.calls_tool |= str(item.get("type")).endswith("_call")
    if kind == "response.output_item.done" and item.get("type") == "message" and item.get("phase") != "commentary":
        parts = item.get("content") or ()
        reply.text += "".join(part.get("text") or "" for part in parts)
        reply.refused |= any(part.get("type") == "refusal" for part in parts)
    if kind == "response.completed":
        reply.finished = response.get("status") in {"completed", None}
        # Some servers send the items only here, and others only as they go.
        for each in () if reply.text else response.get("output") or ():
            _read_responses(reply, {"type": "response.output_item.done", "item": each})
    if usage := _part(response, "usage"):
        reply.cached_tokens = _count(_part(usage, "input_tokens_details"), "cached_tokens")
        reply.prompt_tokens, reply.output_tokens = _count(usage, "input_tokens"), _count(usage, "output_tokens")


_READERS: dict[Mode, Callable[[Reply, Event], None]] = {
    Mode.CHAT: _read_chat,
    Mode.ANTHROPIC: _read_anthropic,
    Mode.RESPONSES: _read_responses,
}
