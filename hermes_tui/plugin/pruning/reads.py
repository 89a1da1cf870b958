"""Tells Hermes of each read that we shorten or summarize, so that the model is not taken to know what it cannot see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...engine.conversation.messages import Message
from ...engine.errors import WorkbenchError
from ...engine.pruning.aging.results import lost_reads
from ..attempt import PendingCompaction, paired
from ..conversations import RunningConversation
from ..host import Row
from ..host import agent as host_agent
from ..host import reads as host_reads
from ..host.names import lacking
from ..host.reads import Read
from ..runtime import Plugin

_OUR_SUMMARIES = frozenset({"background", "warm"})


@dataclass
class _Reads:
    by_path: dict[str, set[Read]] = field(default_factory=dict)
    """By the path as the model wrote it. The task and the shell's folder may both have changed since."""


def setup(plugin: Plugin) -> None:
    if reason := lacking("read guards"):
        protected = (*plugin.settings.prune_protected_tools, "read_file")
        plugin.settings = replace(plugin.settings, prune_protected_tools=protected, prune_edit_arguments=False)
        raise WorkbenchError(f"{reason}, so pruning leaves every file that the agent reads whole")
    plugin.hook("post_tool_call", _note)
    plugin.after_attempt.append(_after_a_summary)


def _note(
    conversation: RunningConversation, tool_name: str = "", args: object = None, task_id: str = "", **_: Any
) -> None:
    if tool_name == "read_file" and isinstance(args, dict) and isinstance(path := args.get("path"), str):
        conversation.state(_Reads).by_path.setdefault(path, set()).add(host_reads.read_of(task_id or "default", path))


def shortened_on_arrival(task_id: str, path: str) -> None:
    """Tell Hermes of a read that is cut on arrival. If this raises, the read must stay whole."""
    read = [host_reads.read_of(task_id or "default", path)]
    host_reads.serve_again(read)
    host_reads.count_as_unseen(read)


def shortened(
    conversation: RunningConversation,
    agent: Any,
    before: Sequence[Message],
    after: Sequence[Message | None],
    allow_repeats: bool = True,
) -> None:
    """Tell Hermes of the reads that `after` no longer has whole. If this raises, they must stay whole."""
    known, task_id = conversation.state(_Reads).by_path, host_reads.task_of(agent) or conversation.session_id
    for path, still_seen in lost_reads(before, after).items():
        # A read that this process did not see was made before a restart. One without a path could be any.
        reads = (known.get(path) or {host_reads.read_of(task_id, path)}) if path else set().union(*known.values())
        host_reads.serve_again(reads)
        # Where one name has stood for two files, there is no telling which of them is still in view.
        if not still_seen or len({read.path for read in reads}) > 1:
            host_reads.count_as_unseen(reads)
    if allow_repeats:
        host_reads.allow_repeats(agent)


def _after_a_summary(attempt: PendingCompaction, result: list[Row]) -> None:
    if attempt.path in _OUR_SUMMARIES and result is not attempt.messages:
        shortened(attempt.conversation, host_agent.calling_agent(attempt.engine), *paired(attempt.messages, result))
