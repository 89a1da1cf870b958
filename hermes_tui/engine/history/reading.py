"""Messages as a person would want to read them."""

import json
from collections.abc import Callable
from dataclasses import replace

from ..conversation import markers
from ..conversation.messages import Message
from ..conversation.tools import called
from ..display import one_line
from ..secrets.masking import MASK, WITHHELD, Secret, find_credentials, find_secrets
from ..values import json_value

_MASK_MARGIN = 8000
"""Far enough back to see the header of a private key."""


def speaker(message: Message) -> str:
    if markers.summary_in(message) and not markers.own_text(message) and not message.tool_calls:
        return "summary"
    if message.role == "tool":
        return message.tool_name or "tool"
    if message.role == "user":
        return "hermes" if markers.is_synthetic(message) else "you"
    return "agent" if message.role == "assistant" else message.role


def role_of(message: Message) -> str:
    """The speaker, for a text that the model reads. It would take "you" for itself."""
    return {"you": "user", "agent": "assistant"}.get(name := speaker(message), name)


def readable(message: Message) -> str:
    """Its text and calls, with the JSON that tools speak laid out as lines."""
    parts = [_unpacked(message.text) if message.role == "tool" else message.text]
    parts += [f"→ {call.name}\n{_unpacked(call.arguments)}" for call in map(called, message.tool_calls)]
    return "\n".join(filter(None, [*parts, *["[image]"] * message.images]))


def _unpacked(text: str) -> str:
    fields = json_value(text) if text.startswith("{") else None
    if not isinstance(fields, dict) or not fields:
        return text
    lines = []
    for name, value in fields.items():
        if value is not None:
            words = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            lines.append(f"{name}:\n{words}" if "\n" in words else f"{name}: {words}")
    return "\n".join(lines)


def preview(message: Message, reveal: bool, limit: int = 160) -> str:
    summary = markers.summary_in(message)
    text = summary.body if summary and speaker(message) == "summary" else readable(without_summary(message))
    return one_line(excerpt(text, 0, limit * 2, reveal), limit)


def without_summary(message: Message) -> Message:
    return replace(message, text=markers.own_text(message))


def excerpt(text: str, start: int, end: int, reveal: bool) -> str:
    """`text[start:end]`, with secrets masked even where the cut runs through one."""
    return text[start:end] if reveal else _excerpt(text, start, end, find_secrets, MASK)


def excerpt_for_model(text: str, start: int, end: int) -> str:
    """`text[start:end]` exactly, but for credentials."""
    return _excerpt(text, start, end, find_credentials, WITHHELD)


def _excerpt(text: str, start: int, end: int, find: Callable[[str], list[Secret]], stand_in: str) -> str:
    offset, pieces = max(0, start - _MASK_MARGIN), list[str]()
    for secret in find(text[offset : end + 400]):
        if offset + secret.end > start and offset + secret.start < end:
            pieces += (text[start : max(start, offset + secret.start)], stand_in)
            start = offset + secret.end
    return "".join((*pieces, text[start:end]))
