"""One call to compact a conversation, as the features that take part in it see it."""

import time
from dataclasses import dataclass, field
from typing import Any

from ..engine.conversation.messages import Message, message_from_dict
from .conversations import RunningConversation
from .host import Row

POSITION = "_workbench_position"
"""On each row during an attempt. It survives copying, and so shows what became of the row."""


@dataclass
class PendingCompaction:
    """An attempt to compact that is under way."""

    conversation: RunningConversation
    engine: Any
    """This agent's compressor: `model`, `provider`, `base_url`, `api_key`, `api_mode`, `threshold_tokens`…"""
    messages: list[Row]
    """The context as Hermes gave it, each row with its POSITION. Copy a row to change it."""
    context_tokens: int | None
    focus: str | None
    """What the user typed after /compress."""
    manual: bool
    memory_context: str
    """What a memory provider wants in the summary."""
    time: float = field(default_factory=time.time)

    path: str = "built-in"
    """Whoever produces the result names itself here."""
    reason: str = ""
    """A word on why that path was taken. Like `figures`, it goes in the audit: never message text."""
    figures: dict[str, int | float] = field(default_factory=dict)
    reasons: dict[int, str] = field(default_factory=dict)
    """By position, a word for each row that a feature changed or dropped."""
    raised: bool = False
    keep_history_on_failure: bool = False
    """If the auxiliary model gives no summary, abort rather than let Hermes write its stand-in."""


def numbered(rows: list[Row]) -> list[Row]:
    return [{**row, POSITION: position} for position, row in enumerate(rows)]


def paired(given: list[Row], result: list[Row]) -> tuple[list[Message], list[Message | None]]:
    """The numbered rows but the system prompt, and what stands for each of them in the result."""
    rows = [row for row in given if row.get("role") != "system"]
    # Hermes may repeat the request in progress after its tail. The first copy is the one in its place.
    copies = {row.get(POSITION): message_from_dict(row) for row in reversed(result)}
    return [*map(message_from_dict, rows)], [copies.get(row[POSITION]) for row in rows]


def unnumbered(rows: list[Row]) -> list[Row]:
    return [{key: value for key, value in row.items() if key != POSITION} for row in rows]
