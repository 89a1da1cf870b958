"""Prunes each tool result before it joins the conversation, so nothing that was sent ever changes."""

from functools import partial
from typing import Any

from ...engine.pruning.arrival import is_a_view, prune
from ...engine.pruning.model import apportion
from .. import host
from ..conversations import RunningConversation
from ..runtime import Plugin
from . import control, originals, reads
from .cuts import PrunedResult, confirm_sent, is_manual, note_tools, offers_our_tool, record_cuts, was_cut_before


def setup(plugin: Plugin) -> None:
    plugin.watch_requests(note_tools)
    plugin.watch_requests(partial(confirm_sent, plugin))
    plugin.hook("transform_tool_result", partial(transform, plugin))
    originals.setup(plugin)
    control.setup(plugin)


def transform(
    plugin: Plugin,
    conversation: RunningConversation,
    tool_name: str = "",
    args: object = None,
    result: object = None,
    tool_call_id: str = "",
    task_id: str = "",
    **_: Any,
) -> str | None:
    """The `transform_tool_result` hook. None leaves the result as it is, and lets other plugins have their turn."""
    # A call without an id comes from a script inside execute_code, which needs every byte.
    if not (tool_call_id and isinstance(result, str) and offers_our_tool(conversation)):
        return None
    arguments = args if isinstance(args, dict) else {}
    pruned = prune(tool_name, arguments, result, plugin.settings)
    if not pruned.saved or is_manual(plugin, conversation):
        return None
    if is_a_view(tool_name, arguments) and was_cut_before(plugin, conversation, tool_name, arguments):
        return None
    if tool_name == "read_file":
        reads.shortened_on_arrival(task_id, arguments["path"])
    otherwise = host.sent_without_us(tool_name, result, conversation.engine)
    chars = apportion(max(0, len(otherwise) - len(pruned.result)), pruned.saved)
    cut = PrunedResult(tool_call_id, tool_name, arguments, result, pruned.result, chars, instead_of=otherwise)
    record_cuts(plugin, conversation, [cut])
    return pruned.result
