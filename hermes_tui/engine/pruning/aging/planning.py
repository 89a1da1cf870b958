"""What the next pass would mask in a context, beyond what is masked already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...conversation.messages import Message, ToolCall
from ...plugin_settings import PluginSettings
from .arguments import masked_arguments
from .masks import Mask, Part, arguments_text, parts_in, result_text
from .results import results_in
from .reuse import Reuse
from .sweep import AgeStrategy, is_worthwhile, sweep

EDIT_ARGUMENTS = "edit_arguments"


@dataclass(frozen=True)
class PlannedMask:
    """A mask that a pass would add."""

    part: Part
    call: ToolCall
    before: str
    """What requests hold now: the part itself, or an earlier mask."""
    text: str
    strategy: str
    idle: int
    """The requests that have carried it since its last use."""

    @property
    def saved_chars(self) -> int:
        return len(self.before) - len(self.text)


def plan_pass(messages: Sequence[Message], masks: Mapping[str, Mask], settings: PluginSettings) -> list[PlannedMask]:
    """The masks to add, oldest first. `messages` are unmasked. A mask only ever gives way to a shorter one."""
    parts = list(parts_in(messages))
    results = {part.position: part for part in parts if part.call is None}
    finished = {
        at for at, part in results.items() if part.key in masks and masks[part.key].strategy == AgeStrategy.MASK
    }
    planned = []
    for change in sweep(messages, settings, finished):
        part = results[change.result.position]
        before = (part.key in masks and masks[part.key].text) or result_text(change.result.message)
        if is_worthwhile(before, change.text):
            planned.append(PlannedMask(part, change.result.call, before, change.text, change.strategy, change.idle))
    if settings.prune_edit_arguments:
        planned += _old_edits(messages, [part for part in parts if part.key not in masks], settings)
    return sorted(planned, key=lambda mask: mask.part.position)


def _old_edits(messages: Sequence[Message], parts: Sequence[Part], settings: PluginSettings) -> list[PlannedMask]:
    results = list(results_in(messages))
    reuse, planned = Reuse(messages, results, settings), []
    answers = {id(result.call): result for result in results}
    for part in parts:
        call = part.call
        if call is None or call.name in settings.prune_protected_tools or (result := answers.get(id(call))) is None:
            continue
        whole = arguments_text(call)
        if (
            reuse.age(result.position)
            and not reuse.is_worth_keeping(result, whole)
            and (text := masked_arguments(call))
        ):
            planned.append(PlannedMask(part, call, whole, text, EDIT_ARGUMENTS, reuse.idle(result)))
    return planned


def freed_tokens(planned: Sequence[PlannedMask]) -> int:
    return sum(mask.saved_chars for mask in planned) // 4
