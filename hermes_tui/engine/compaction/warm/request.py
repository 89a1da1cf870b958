"""The warm request: the last main request as it was, with more messages at its end."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from .refusal import NotWarmError, RefusalReason

Body = Mapping[str, Any]

LEAST_REPLY_TOKENS = 2048
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Mode(StrEnum):
    CHAT = "chat_completions"
    ANTHROPIC = "anthropic_messages"
    RESPONSES = "codex_responses"

    @property
    def list_key(self) -> str:
        return "input" if self is Mode.RESPONSES else "messages"


def warm_request(mode: Mode, last: Body, added: Sequence[Body], room: int) -> dict[str, Any]:
    """`added` is the newer rows and the instruction, in the mode's own shape. `room` is what is left of the window.

    Tools, tool choice and reasoning settings stay, though no tool is wanted: they are part of what is cached.
    """
    if _dictates_reply({**last, **(last.get("extra_body") or {})}):
        raise NotWarmError(RefusalReason.SETTINGS_UNSUPPORTED)
    least = LEAST_REPLY_TOKENS + ((last.get("thinking") or {}).get("budget_tokens") or 0)
    if room < least:
        raise NotWarmError(RefusalReason.CAPACITY)
    limits = {key: min(max(last[key], least), room) for key in _REPLY_LIMITS if isinstance(last.get(key), int)}
    streaming = {"stream": True, **({"stream_options": {"include_usage": True}} if mode is Mode.CHAT else {})}
    return {**last, mode.list_key: [*last[mode.list_key], *added], **limits, **streaming}


def _dictates_reply(body: Body) -> bool:
    """Settings under which the reply could not be one Markdown text."""
    choice = body.get("tool_choice")
    formats = [body.get("response_format"), *((body.get(key) or {}).get("format") for key in ("text", "output_config"))]
    return (
        (body.get("n") or 1) > 1
        or (choice.get("type") if isinstance(choice, Mapping) else choice) not in {None, "auto", "none"}
        or any(each and each.get("type") != "text" for each in formats)
    )
