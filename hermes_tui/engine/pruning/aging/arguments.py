"""Masks for the text of old edits, and the check that keeps such a placeholder out of a later write."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...conversation.messages import ToolCall
from ...conversation.tools import WRITING_TOOLS
from ...display import plural
from ...plugin_settings import TOOL_NAME
from ...values import strings_in
from ..arrival import original_id
from .masks import arguments_text

_TEXTS = ("content", "old_string", "new_string", "patch")
_LEAST_CHARS = 300
_MAY_WRITE = WRITING_TOOLS | {"terminal", "execute_code", "skill_manage", "memory"}
_PLACEHOLDER = re.compile(
    rf"\[masked\b[^\]\n]{{0,60}}{TOOL_NAME}\(action=original|{TOOL_NAME}\(action=original, id=\w+\)"
)


def masked_arguments(call: ToolCall) -> str | None:
    """An edit's arguments with a placeholder for each long text. None if it is no edit, or has no such text."""
    if call.name not in WRITING_TOOLS:
        return None
    args = call.parsed_arguments()
    texts = {name: text for name in _TEXTS if isinstance(text := args.get(name), str) and len(text) >= _LEAST_CHARS}
    if not texts:
        return None
    way_back = f"{TOOL_NAME}(action=original, id={original_id(arguments_text(call))})"
    short = {name: f"[masked, {plural(len(text.splitlines()), 'line')}: {way_back}]" for name, text in texts.items()}
    return json.dumps(args | short, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def writes_a_placeholder(tool: str, args: Mapping[str, Any]) -> bool:
    """Whether the call could write one of our placeholders. The text that an edit replaces may hold one."""
    written = {name: value for name, value in args.items() if name not in ("old_string", "old_text")}
    return tool in _MAY_WRITE and any(map(_PLACEHOLDER.search, strings_in(written)))
