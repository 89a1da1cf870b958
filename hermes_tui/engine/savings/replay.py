"""What the pruner would have made of results that are already stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..messages import Message, ToolCall
from ..plugin_settings import PluginSettings
from ..pruning.arrival import prune
from ..pruning.model import Pruned


@dataclass(frozen=True, slots=True)
class StoredResult:
    message: Message
    call: ToolCall | None

    @property
    def tool(self) -> str:
        return (self.call and self.call.name) or self.message.tool_name or ""

    @property
    def args(self) -> dict[str, Any]:
        return self.call.parsed_arguments() if self.call else {}

    @property
    def text(self) -> str:
        return self.message.sent_text

    def pruned(self, settings: PluginSettings) -> Pruned:
        """Without its call there is no telling whether it is source, so it is left whole, as are images."""
        if self.call is None or self.message.images:
            return Pruned(self.text)
        return prune(self.tool, self.args, self.text, settings)


def results_in(messages: Iterable[Message]) -> Iterator[StoredResult]:
    """Some providers use the same call id again and again, so each result takes the latest call of that id."""
    calls: dict[str | None, ToolCall] = {}
    for message in messages:
        calls.update((call.id, call) for call in message.tool_calls)
        if message.role == "tool":
            yield StoredResult(message, calls.get(message.tool_call_id))
