"""Writes checkpoints as the work goes on.

One thread does all of it, in order, so the state needs no lock and a slow disk cannot hold up a turn.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...engine.checkpoints.model import WRITER, Checkpoint, Turn
from ...engine.conversation.messages import flatten_content
from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ...ledger.checkpoints import writing
from ...ledger.checkpoints.folder import CheckpointFolder
from .. import host
from ..attempt import PendingCompaction
from ..conversations import MOST_CONVERSATIONS, RunningConversation
from ..runtime import Action, ActionCall, Plugin, safely
from ..stored import lineage_ids
from .journal import CheckpointState

_COMPACTION_WAIT_S = 0.1
_LAST_WAIT_S = 1.0
"""At the end of a turn, when the process may be about to exit."""
_ASKED_WAIT_S = 5.0
_FILE_CLOCK_S = 0.02


@dataclass
class _Journals:
    journal: CheckpointState | None = None
    parent_journal: CheckpointState | None = None
    """A subagent has no checkpoints of its own. What it changes goes in those of the conversation that it serves."""


class Checkpoints:
    """The hooks that pass each conversation's events to the writing thread."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._thread = ThreadPoolExecutor(1, "hermes-tui-checkpoints")
        self._open: dict[str, CheckpointState] = {}
        """By Hermes' id for the turn's task, which outlasts a rotation and is all that a script's calls carry."""

    def turn_began(self, conversation: RunningConversation, platform: str = "", **turn: Any) -> None:
        if platform == "subagent" or conversation.state(_Journals).parent_journal:
            return
        journal = self._journal(conversation)
        if task_id := turn.get("task_id"):
            self._open[task_id] = journal
        # Hermes leaves some failed turns without saying that they ended.
        for stale in list(self._open)[:-MOST_CONVERSATIONS]:
            self._open.pop(stale, None)
        request = flatten_content(turn.get("user_message"))[0]
        self._submit(journal.begin, request, turn.get("conversation_history") or (), str(platform))

    def model_call_finished(self, **call: Any) -> None:
        if call.get("tool_call_id"):
            self._tool_finished(**call)

    def script_call_finished(self, **call: Any) -> None:
        """Note a tool call that a script made.

        A script's calls have no id. Newer builds keep them from `post_tool_call`, but still offer their results.
        """
        if not call.get("tool_call_id"):
            self._tool_finished(**call)

    def _tool_finished(self, tool_name: str = "", args: Any = None, result: Any = "", **call: Any) -> None:
        conversation = self._plugin.caller(call.get("session_id"))
        held = conversation.state(_Journals) if conversation else _Journals()
        journal = held.parent_journal or self._known(conversation, call.get("task_id"))
        if journal is None or host.in_background_review():
            return
        now = time.time()
        span = (now - (call.get("duration_ms") or 0) / 1000 - _FILE_CLOCK_S, now)
        if not (held.parent_journal and tool_name.startswith("todo")):
            self._submit(
                journal.take, tool_name, dict(args) if isinstance(args, dict) else {}, flatten_content(result)[0], span
            )
        if conversation and not held.parent_journal:
            self._submit(journal.count)

    def replied(self, conversation: RunningConversation, assistant_response: Any = "", **turn: Any) -> None:
        if journal := self._known(conversation, turn.get("task_id")):
            self._submit(setattr, journal, "reply", str(assistant_response or ""))

    def turn_ended(self, conversation: RunningConversation, completed: bool = False, **turn: Any) -> None:
        journal = self._known(conversation, turn.get("task_id"))
        was_open = [self._open.pop(task, None) for task, held in list(self._open.items()) if held is journal]
        # Hermes says "interrupted" again as it shuts down, even of a conversation that was idle.
        if journal and (was_open or journal.state.turn is Turn.WORKING):
            ending = Turn.ANSWERED if completed and not turn.get("interrupted") else Turn.CUT_SHORT
            self._submit(journal.end, ending, wait_s=_LAST_WAIT_S)
            self._prune(journal)

    def session_closed(self, conversation: RunningConversation, **_: Any) -> None:
        self.turn_ended(conversation)

    def delegated(self, parent_session_id: object = None, child_session_id: object = None, **_: Any) -> None:
        parent, child = self._plugin.caller(parent_session_id), self._plugin.caller(child_session_id)
        if parent and child:
            child.state(_Journals).parent_journal = (
                parent.state(_Journals).parent_journal or parent.state(_Journals).journal
            )

    def before_compaction(self, attempt: PendingCompaction) -> None:
        if not attempt.conversation.state(_Journals).parent_journal:
            journal = self._journal(attempt.conversation)
            if not journal.state.time:
                self._submit(journal.catch_up, attempt.messages)
            self._submit(journal.save, "compaction", wait_s=_COMPACTION_WAIT_S)

    def on_request(self, call: ActionCall) -> str:
        conversation = call.own_conversation()
        journal = conversation.state(_Journals).parent_journal or self._journal(conversation)
        job = self._submit(journal.save, "agent" if call.from_agent else "user", call.text, wait_s=_ASKED_WAIT_S)
        if not (job.done() and (saved := job.result())):
            raise WorkbenchError("The checkpoint could not be written.", "Hermes' log gives the reason.")
        files, steps = plural(len(saved.files_modified), "file"), plural(len(saved.pending_work), "step")
        return f"Saved checkpoint {saved.id}: {files} modified, {steps} pending."

    def _journal(self, conversation: RunningConversation) -> CheckpointState:
        held = conversation.state(_Journals)
        if held.journal is None:
            origin = (safely("a conversation's past", lineage_ids, conversation) or [conversation.session_id])[0]
            state = Checkpoint(0, conversation.session_id, 0, turn=Turn.ANSWERED, writer=WRITER, origin_id=origin)
            state = replace(state, started=time.time(), folder=host.project_folder())
            held.journal = CheckpointState(CheckpointFolder(host.home()), state, self._plugin.settings)
        return self._known(conversation, None) or held.journal

    def _known(self, conversation: RunningConversation | None, task_id: object) -> CheckpointState | None:
        if conversation is None:
            return self._open.get(str(task_id))
        held = conversation.state(_Journals)
        if not (held.journal or held.parent_journal):
            held.journal = self._open.get(str(task_id))
        if held.journal:
            tokens = getattr(conversation.engine, "last_prompt_tokens", None)
            self._submit(held.journal.follow, conversation.session_id, tokens)
        return held.journal

    def _prune(self, journal: CheckpointState) -> None:
        settings = self._plugin.settings
        self._submit(
            writing.prune, journal.folder, time.time(), settings.checkpoint_keep, settings.checkpoint_keep_days
        )

    def _submit(self, step: Callable[..., Any], *args: Any, wait_s: float = 0) -> Future[Any]:
        try:
            job = self._thread.submit(safely, "a checkpoint", step, *args)
        except RuntimeError:  # the interpreter is shutting down, and starts no more jobs
            job = Future()
            job.set_result(safely("a checkpoint", step, *args))
        if wait_s:
            wait([job], wait_s)
        return job


def setup(plugin: Plugin) -> None:
    checkpoints = Checkpoints(plugin)
    plugin.hook("pre_llm_call", checkpoints.turn_began)
    plugin.hook("post_llm_call", checkpoints.replied)
    plugin.hook("on_session_end", checkpoints.turn_ended)
    plugin.hook("on_session_finalize", checkpoints.session_closed)
    # These may come without a session id.
    for name, callback in {
        "post_tool_call": checkpoints.model_call_finished,
        "transform_tool_result": checkpoints.script_call_finished,
        "subagent_start": checkpoints.delegated,
    }.items():
        plugin.ctx.register_hook(name, partial(safely, name, callback))
    plugin.before_compaction.append(checkpoints.before_compaction)
    plugin.actions["checkpoint"] = Action(checkpoints.on_request, "Save a checkpoint now, with a note", "text=note")
