"""One message shape for rows read from the store and for the lists that Hermes holds in memory."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..tokens import rough_tokens
from ..values import json_object, json_value

_IMAGE_PARTS = frozenset({"image", "image_url", "input_image"})


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool call in an assistant's message."""

    id: str
    name: str
    arguments: str
    """As the model wrote them: usually, but not always, a JSON object."""

    def parsed_arguments(self) -> dict[str, Any]:
        return json_object(self.arguments)


@dataclass(frozen=True, slots=True)
class Message:
    """One message, with its row's details if it came from the store."""

    role: str
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    tool_name: str | None = None
    images: int = 0
    api_text: str | None = None
    """What the model was sent, where that differs from what the user saw."""
    row_id: int | None = None
    session_id: str | None = None
    time: float | None = None
    active: bool = True
    compacted: bool = False
    uid: str | None = None
    """Newer stores give a message and its copies the same uid."""
    absorbed: tuple[str, ...] = ()
    """The uids of other messages that Hermes joined into this one."""
    is_summary: bool | None = None
    """Whether Hermes flagged it as holding a summary. None where nothing says."""

    @property
    def sent_text(self) -> str:
        """Everything in this message that takes up room in a request."""
        body = self.text if self.api_text is None else self.api_text
        return "\n".join(filter(None, [body, *(f"{call.name} {call.arguments}" for call in self.tool_calls)]))


def added_text(message: Message) -> str:
    """What the model was sent of a user's message, beyond what the user saw."""
    sent = message.api_text if message.role == "user" else None
    return sent.replace(message.text, "", 1).strip() if sent and message.text in sent else ""


def rough_size(messages: Iterable[Message]) -> int:
    """Their size in tokens, by Hermes' own estimate."""
    return sum(rough_tokens(message.sent_text) for message in messages)


def message_from_dict(message: Mapping[str, Any]) -> Message:
    """Read a message in the chat-completions shape, which Hermes uses for every provider."""
    text, images = flatten_content(message.get("content"))
    api_content = message.get("api_content")
    return Message(
        role=str(message.get("role") or ""),
        text=text,
        images=images,
        api_text=api_content if isinstance(api_content, str) and api_content else None,
        tool_calls=read_tool_calls(message.get("tool_calls")),
        tool_call_id=message.get("tool_call_id"),
        tool_name=message.get("tool_name") or message.get("name"),
        absorbed=read_uids(message.get("absorbed_message_uids") or message.get("_absorbed_message_uids")),
    )


def read_uids(listed: object) -> tuple[str, ...]:
    """The uids in a list, or in its JSON."""
    uids = json_value(listed) if isinstance(listed, str) else listed
    return tuple(uid for uid in uids if isinstance(uid, str)) if isinstance(uids, list) else ()


def flatten_content(content: object) -> tuple[str, int]:
    """Return the text of a string or multimodal content, and how many images it holds."""
    if content is None or isinstance(content, str):
        return content or "", 0
    if isinstance(content, dict) and isinstance(content.get("content"), list):
        content = content["content"]
    texts, images = [], 0
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            texts.append(str(part))
        elif str(part.get("type")) in _IMAGE_PARTS:
            images += 1
        elif isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif "type" not in part:
            texts.append(json.dumps(part, ensure_ascii=False, default=str))
    return "\n".join(texts), images


def read_tool_calls(calls: object) -> tuple[ToolCall, ...]:
    if not isinstance(calls, list):
        return ()
    return tuple(_read_tool_call(call) for call in calls if isinstance(call, dict))


def _read_tool_call(call: dict[str, Any]) -> ToolCall:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = function.get("arguments") or ""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return ToolCall(str(call.get("id") or call.get("call_id") or ""), str(function.get("name") or ""), arguments)
