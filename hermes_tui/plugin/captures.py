"""Notes each conversation's real tool schemas and limits, whenever they change."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..engine.plugin_settings import PLUGIN_NAME
from ..ledger.captures import Capture, save_capture
from .conversations import RunningConversation
from .runtime import Plugin

RETRY_AFTER_S = 60
"""A ledger that stays locked or broken must not slow every request down."""


@dataclass
class _Captured:
    facts: object = None
    not_before: float = 0


@dataclass
class UnsentTokens:
    """Tokens that Hermes counts towards its trigger, although masks keep them out of the request."""

    count: int = 0


def setup(plugin: Plugin) -> None:
    plugin.watch_requests(partial(capture, plugin))


def capture(plugin: Plugin, conversation: RunningConversation, request: dict[str, Any], **route: Any) -> None:
    engine, last = conversation.engine, conversation.state(_Captured)
    ours = PLUGIN_NAME if engine and engine.name == PLUGIN_NAME else ""
    # The size of request at which it will compact.
    trigger = max(engine.threshold_tokens - conversation.state(UnsentTokens).count, 0) if engine else 0
    limits = (ours, engine.context_length or None, trigger or None) if engine else ("", None, None)
    tools = _tools_in(request)
    facts = (route["session_id"], limits, tools)
    if facts == last.facts or time.monotonic() < last.not_before:
        return
    last.not_before = time.monotonic() + RETRY_AFTER_S
    save_capture(plugin.ledger, Capture(route["session_id"], time.time(), *limits), tools)
    last.facts, last.not_before = facts, 0


def _tools_in(request: dict[str, Any]) -> list[Any] | None:
    """A request's tool schemas. None for Bedrock's, whose tools have a shape of their own."""
    return None if "toolConfig" in request else list(request.get("tools") or ())
