"""Records each cut with its original, and counts it once a request has really carried it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...engine.plugin_settings import TOOL_NAME
from ...engine.pruning.arrival import original_id
from ...engine.pruning.request import label_of
from ...engine.tokens import estimate_tokens
from ...engine.values import strings_in
from ...ledger.originals import keep_original, read_original
from ...ledger.savings import Saving, add_saving, confirm_savings, read_manual, read_savings, write_manual
from .. import host
from ..conversations import RunningConversation
from ..host import agent as host_agent
from ..runtime import Plugin
from ..stored import lineage_ids

_REQUESTS_TO_WAIT = 3


@dataclass(frozen=True)
class PrunedResult:
    """A tool result before and after a cut."""

    tool_call_id: str
    tool: str
    args: Mapping[str, Any]
    before: str
    after: str
    chars: Mapping[str, int]
    """Saved, by strategy."""
    stage: str = "arrival"
    instead_of: str | None = None
    """What Hermes would have sent without the cut, where that is not `before`."""


@dataclass
class _Unsent:
    saving: Saving
    text: str
    requests_left: int = _REQUESTS_TO_WAIT


@dataclass
class _State:
    unsent: list[_Unsent] = field(default_factory=list)
    caught_up: bool = False
    manual: bool | None = None
    offers_our_tool: bool = False


def record_cuts(plugin: Plugin, conversation: RunningConversation, cuts: Sequence[PrunedResult]) -> None:
    """Store the cuts and their originals, all or none.

    If this raises, the originals have not been kept, and the cuts must not be made.
    """
    project, cap = host.project_folder(), int(plugin.settings.prune_originals_mb * 1e6)
    unsent = [_Unsent(_saving(conversation, cut, project), cut.after) for cut in cuts]
    with plugin.ledger.writing() as db:
        for cut, waiting in zip(cuts, unsent, strict=True):
            keep_original(db, waiting.saving, cut.before, cut.after, cap)
            add_saving(db, waiting.saving)
    conversation.state(_State).unsent.extend(unsent)


def sent_savings(conversation: RunningConversation, cuts: Sequence[PrunedResult]) -> list[Saving]:
    """The records of cuts that the request now on its way carries."""
    project = host.project_folder()
    return [replace(_saving(conversation, cut, project), sent_at=time.time()) for cut in cuts]


def _saving(conversation: RunningConversation, cut: PrunedResult, project: str) -> Saving:
    return Saving(
        session_id=conversation.session_id,
        tool_call_id=cut.tool_call_id,
        original_id=original_id(cut.before),
        time=time.time(),
        project=project,
        tool=cut.tool,
        subject=label_of(cut.args),
        stage=cut.stage,
        chars=cut.chars,
        tokens=max(0, estimate_tokens(cut.instead_of or cut.before) - estimate_tokens(cut.after)),
    )


def confirm_sent(plugin: Plugin, conversation: RunningConversation, request: dict[str, Any], **_: Any) -> None:
    state = conversation.state(_State)
    if not state.caught_up:
        state.caught_up = True
        state.unsent += _left_by_an_earlier_process(plugin, conversation)
    if not state.unsent:
        return
    # Each provider nests a tool's result in its own way.
    texts = list(strings_in([request.get(key) for key in ("messages", "input", "contents")]))[::-1]
    sent = []
    for waiting in list(state.unsent):
        if any(waiting.text in text for text in texts):
            sent.append(waiting)
        else:
            waiting.requests_left -= 1
    if sent:
        confirm_savings(plugin.ledger, [waiting.saving for waiting in sent], time.time())
    state.unsent = [waiting for waiting in state.unsent if waiting.requests_left > 0 and waiting not in sent]


def _left_by_an_earlier_process(plugin: Plugin, conversation: RunningConversation) -> Iterator[_Unsent]:
    for saving in read_savings(plugin.ledger, [conversation.session_id]):
        original = None if saving.sent_at else read_original(plugin.ledger, [saving.session_id], saving.original_id)
        if original and original.shown:
            yield _Unsent(saving, original.shown)


def was_cut_before(plugin: Plugin, conversation: RunningConversation, tool: str, args: Mapping[str, Any]) -> bool:
    """Whether this conversation has had a result of the same command or path shortened, on arrival or with age."""
    subject, earlier = label_of(args), read_savings(plugin.ledger, lineage_ids(conversation))
    return any((saving.tool, saving.subject) == (tool, subject) for saving in earlier)


def is_manual(plugin: Plugin, conversation: RunningConversation) -> bool:
    """Whether the conversation is in manual mode, in which nothing is pruned until `sweep` asks for it."""
    state = conversation.state(_State)
    if state.manual is None:
        state.manual = read_manual(plugin.ledger, lineage_ids(conversation))
    return state.manual


def set_manual(plugin: Plugin, conversation: RunningConversation, on: bool) -> None:
    write_manual(plugin.ledger, lineage_ids(conversation), on)
    conversation.state(_State).manual = on


def note_tools(conversation: RunningConversation, request: dict[str, Any], **_: Any) -> None:
    """Note whether the request offers our tool.

    A subagent or a job may run without our tool, and could then never get an original back.
    """
    tools = request.get("tools") or (request.get("toolConfig") or {}).get("tools") or ()
    names = [str((tool.get("function") or tool.get("toolSpec") or tool).get("name")) for tool in tools]
    # Some routes put a prefix before each name.
    listed, searchable = (any(name.endswith(wanted) for name in names) for wanted in (TOOL_NAME, "tool_call"))
    # Tool search is on as soon as any tool is deferred, and reaches only the agent's own toolsets.
    conversation.state(_State).offers_our_tool = listed or (
        searchable and host_agent.reaches_through_search(host_agent.calling_agent(), TOOL_NAME)
    )


def offers_our_tool(conversation: RunningConversation) -> bool:
    """Whether the last request gave the model a way to call our tool."""
    return conversation.state(_State).offers_our_tool
