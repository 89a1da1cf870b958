"""Reads a stored call of the memory tool, and what its result says became of the entries."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..conversation.messages import ToolCall
from ..conversation.tools import called
from ..values import dig, json_value
from .format import ACTIONS, Target

# The keys of a result that hold the whole entry: for a lone call, and for a batch by operation number.
_BEFORE = {
    "patch": ("patched_entry_before", "patched_entries"),
    "replace": ("replaced_entry", "replaced_entries"),
    "remove": ("removed_entry", "removed_entries"),
}
_AFTER = {"patch": ("patched_entry_after", "patched_entries_after")}


@dataclass(frozen=True, slots=True)
class CallOperation:
    """One operation of a call."""

    action: str
    target: Target
    old_text: str
    content: str
    """For a patch, only the new span."""
    number: int | None
    """Its place in a batch, from 1."""

    def entry_before(self, result: Mapping[str, Any]) -> str | None:
        return self._reported(result, _BEFORE)

    def entry_after(self, result: Mapping[str, Any]) -> str | None:
        return self.content if self.action in ("add", "replace") else self._reported(result, _AFTER)

    def _reported(self, result: Mapping[str, Any], keys: Mapping[str, tuple[str, str]]) -> str | None:
        lone, batch = keys.get(self.action, ("", ""))
        found = result.get(lone) if self.number is None else dig(result, batch, str(self.number))
        return found if isinstance(found, str) else None


def edits_in(call: ToolCall) -> tuple[CallOperation, ...]:
    """The operations of a stored call. Empty unless it calls the memory tool, directly or through `tool_call`."""
    call = called(call)
    return tuple(_edits(call.parsed_arguments())) if call.name == "memory" else ()


def _edits(arguments: Mapping[str, Any]) -> Iterator[CallOperation]:
    target = Target.USER if arguments.get("target") == "user" else Target.MEMORY
    batch = arguments.get("operations")
    batch = json_value(batch) if isinstance(batch, str) else batch
    numbered: list[tuple[int | None, Any]] = [(None, arguments)]
    for number, operation in enumerate(batch, 1) if batch and isinstance(batch, list) else numbered:
        if (action := dig(operation, "action")) in ACTIONS:
            old_text, content, alias = (_text(operation.get(key)) for key in ("old_text", "content", "new_text"))
            yield CallOperation(action, target, old_text, content or alias, number)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
