"""The engine for your own programs. This is the only public module; docs/reference/api.md describes it.

Messages are dicts in the chat-completions shape. Nothing here reads a home, writes a file or uses the network.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .engine.compaction import guard, plan, trigger
from .engine.conversation.messages import Message, message_from_dict
from .engine.pruning import arrival
from .engine.secrets.masking import mask_secrets, withhold_credentials
from .engine.tokens import estimate_tokens
from .engine.values import number
from .engine.words import loss
from .engine.words.matching import PromptMemory

__all__ = [
    "Decision",
    "Lost",
    "check_loss",
    "compaction_trigger",
    "estimate_tokens",
    "guard_block",
    "mask_secrets",
    "plan_compaction",
    "prune_result",
]

Messages = Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Decision:
    """What a compaction would do with the message at `index`, and why."""

    index: int
    fate: str
    reason: str


@dataclass(frozen=True)
class Lost:
    """A likely rule, a skill or a detail that a compaction dropped, with the index of the message that held it."""

    kind: str
    text: str
    index: int | None


def compaction_trigger(window_tokens: int, config: Mapping[str, Any] | None = None) -> int | None:
    """The context size at which Hermes 0.19 compacts. `config` is config.yaml, parsed. None if it never does."""
    return trigger.effective_trigger(trigger.read_compression_settings(config or {}), window_tokens).tokens


def plan_compaction(
    messages: Messages, window_tokens: int, config: Mapping[str, Any] | None = None, *, first: bool = True
) -> list[Decision]:
    """What Hermes would do with each message but the system prompt. Only the `first` compaction keeps a head."""
    settings = replace(trigger.read_compression_settings(config or {}), enabled=True)
    if window_tokens <= 0:
        raise ValueError(f"window_tokens must be positive, not {window_tokens}")
    tokens = trigger.effective_trigger(settings, window_tokens).tokens or 0
    planned = plan.plan_compaction(_read(messages), settings, tokens, first=first)
    return [Decision(entry.message.row_id or 0, entry.fate.value, entry.reason.value) for entry in planned]


def check_loss(before: Messages, after: Messages, memory: str = "") -> list[Lost]:
    """The likely rules, skills and details that `before` has and that neither `after` nor `memory` has."""
    missing = loss.check_loss(_read(before), _read(after), PromptMemory(memory)).missing
    return [Lost(item.kind, withhold_credentials(item.text), item.row_id) for item in missing]


def guard_block(before: Messages, after: Messages, memory: str = "", *, budget_tokens: int = 1500) -> str:
    """The record of the user's words that the guard would put after the summary. Empty if `after` holds them all."""
    return guard.carry_words(_read(before), _read(after), budget_tokens, memory).block


def prune_result(tool: str, arguments: Mapping[str, Any], result: str) -> str:
    """A tool's result as the plugin would first send it. Keeping the original is up to you."""
    return arrival.prune(tool, arguments, result).result


def _read(messages: Messages) -> list[Message]:
    return [
        replace(message_from_dict(message), row_id=index, time=number(message.get("timestamp")))
        for index, message in enumerate(messages)
    ]
