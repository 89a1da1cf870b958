"""A request in any of the three API modes: reading it as messages, and writing changed ones back."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ...compaction.warm import Body, Mode
from ...conversation.messages import Message, ToolCall, flatten_content, read_tool_calls
from ...values import digest

Path = tuple[str | int, ...]

_RENAMED = {"chat_history_lookup": "session_search", "context_notes": "memory", "hermes_tool_search": "tool_search"}
_OAUTH_PREFIX = "mcp__"
_THINKING = frozenset({"thinking", "redacted_thinking"})
_CLAUDE = re.compile(r"claude[-_.]?(?:[a-z]+[-_.])?(\d+)?(?:[-_.](\d{1,2})(?!\d))?", re.IGNORECASE)
_BINDS_FROM = (5, 1)


class SentContext:
    """A request's conversation, with a message for each text, call and result."""

    def __init__(self, mode: Mode, request: Body) -> None:
        self._mode, self._request = mode, request
        read = [found for at, item in enumerate(request[mode.list_key]) for found in self._read(item, (at,))]
        self.messages = [message for message, _ in read]
        self._paths = [path for _, path in read]

    def _read(self, item: Body, path: Path) -> Iterator[tuple[Message, Path]]:
        kind, role, content = item.get("type"), item.get("role"), item.get("content")
        if kind == "function_call_output":
            yield _result(item.get("call_id"), item.get("output"), (*path, "output"))
        elif kind == "tool_result" or role == "tool":
            yield _result(item.get("tool_use_id") or item.get("tool_call_id"), content, (*path, "content"))
        elif kind == "function_call":
            yield self._call({**item, "id": item.get("call_id")}), (*path, "arguments")
        elif kind == "tool_use":
            yield self._call({**item, "arguments": item.get("input")}), (*path, "input")
        elif role in ("user", "assistant"):
            blocks = [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
            nested = [at for at, block in enumerate(blocks) if block.get("type") in ("tool_use", "tool_result")]
            text, images = flatten_content(content)
            words = [(Message(role, text, images=images), path)] if text or images else []
            yield from words if role == "assistant" else ()
            for at in nested:
                yield from self._read(blocks[at], (*path, "content", at))
            yield from words if role == "user" else ()
            for at, call in enumerate(item.get("tool_calls") or ()):
                yield self._call(call), (*path, "tool_calls", at, "function", "arguments")

    def _call(self, written: Body) -> Message:
        """A call, under the name that Hermes has for the tool. Some routes rename tools."""
        (call,) = read_tool_calls([written])
        name = call.name.removeprefix(_OAUTH_PREFIX) if self._mode is Mode.ANTHROPIC else call.name
        return Message("assistant", tool_calls=(ToolCall(call.id, _RENAMED.get(name, name), call.arguments),))

    def request_with(self, messages: Sequence[Message]) -> Body:
        """A request that holds these messages in place of its own. It shares all that is the same."""
        items = list(self._request[self._mode.list_key])
        for old, new, (first, *rest) in zip(self.messages, messages, self._paths, strict=True):
            if new is not old:
                text = new.tool_calls[0].arguments if new.tool_calls else new.text
                value = json.loads(text) if rest[-1] == "input" else text
                items[int(first)] = _with_value(items[int(first)], rest, value)
        return {**self._request, self._mode.list_key: items}


def _result(call_id: object, content: object, path: Path) -> tuple[Message, Path]:
    """A result and the place of its text. One of several parts counts as holding an image, so that it stays whole."""
    text, images = flatten_content(content)
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict) and "text" in content[0]:
        # The part may carry a cache mark.
        path = (*path, 0, "text")
    elif not isinstance(content, str):
        images = images or 1
    return Message("tool", text, tool_call_id=str(call_id), images=images), path


def _with_value(holder: Any, path: Sequence[str | int], value: object) -> Any:
    if not path:
        return value
    copy = holder.copy()
    copy[path[0]] = _with_value(holder[path[0]], path[1:], value)
    return copy


def bound_thinking(mode: Mode, request: Body) -> list[str]:
    """The keys of the thinking blocks that the provider would refuse if anything before them changed.

    Claude binds its blocks in that way from version 5.1. One of an unknown version is taken to.
    """
    named = _CLAUDE.search(str(request.get("model")))
    if not named or (named[1] and (int(named[1]), int(named[2] or 0)) < _BINDS_FROM):
        return []
    return [key for item in request[mode.list_key] for block in _blocks(mode, item) if (key := _thinking_key(block))]


def without_thinking(mode: Mode, request: Body, keys: Collection[str]) -> Body:
    """The request without these thinking blocks."""
    items = []
    for item in request[mode.list_key]:
        kept = [block for block in _blocks(mode, item) if _thinking_key(block) not in keys]
        if len(kept) == len(_blocks(mode, item)):
            items.append(item)
        elif mode is Mode.ANTHROPIC:
            items.append({**item, "content": kept or [{"type": "text", "text": "(thinking left out)"}]})
        else:
            others = {name: value for name, value in item.items() if name != "reasoning_details"}
            items.append({**others, "reasoning_details": kept} if kept else others)
    return {**request, mode.list_key: items}


def _blocks(mode: Mode, item: Body) -> list[Any]:
    blocks = item.get("content" if mode is Mode.ANTHROPIC else "reasoning_details")
    return blocks if item.get("role") == "assistant" and isinstance(blocks, list) else []


def _thinking_key(block: object) -> str | None:
    if not isinstance(block, Mapping):
        return None
    kind, seal = str(block.get("type")), block.get("signature") or block.get("data")
    return f"thinking::{digest(str(seal))}:0" if seal and (kind in _THINKING or kind.startswith("reasoning")) else None
