"""What the pruner would have made of results that are already stored."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..conversation.messages import Message, ToolCall
from ..conversation.tools import with_calls
from ..plugin_settings import PluginSettings
from ..pruning.aging.sweep import sweep
from ..pruning.arrival import prune
from ..pruning.model import Pruned
from ..tokens import estimate_tokens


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
        """What the pruner makes of it.

        Without its call there is no telling whether it is source, so it is left whole, as are images.
        """
        if self.call is None or self.message.images:
            return Pruned(self.text)
        return prune(self.tool, self.args, self.text, settings)


def results_in(messages: Iterable[Message]) -> Iterator[StoredResult]:
    return (StoredResult(message, call) for message, call in with_calls(messages) if message.role == "tool")


def freed_by_a_pass(
    context: Sequence[Message], on_arrival: Mapping[str, str], settings: PluginSettings
) -> dict[int | None, int]:
    """The tokens, by row id, that a pass frees in a context.

    `on_arrival` gives each cut result's shorter text.
    """
    cut = [replace(m, text=on_arrival[m.text]) if m.role == "tool" and m.text in on_arrival else m for m in context]
    return {
        change.result.message.row_id: max(0, estimate_tokens(change.result.message.text) - estimate_tokens(change.text))
        for change in sweep(cut, settings)
    }
