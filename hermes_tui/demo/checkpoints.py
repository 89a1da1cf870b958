"""The demo's checkpoints, drawn from its calls as the plugin would draw them."""

import json
from dataclasses import replace
from random import Random

from ..engine.checkpoints import progress
from ..engine.checkpoints.model import WRITER, Checkpoint, Turn
from ..engine.conversation.messages import Message
from ..ledger.checkpoints import writing
from ..ledger.checkpoints.folder import CheckpointFolder
from .conversation import ConversationWriter
from .outputs import Outputs
from .rows import ScriptedCall

_KEPT = 20
_AFTER_S = 0.01


def save_checkpoint(conversation: ConversationWriter, turn: Turn) -> None:
    first, setup = conversation.session_ids[0], conversation.setup
    state = Checkpoint(conversation.time + _AFTER_S, conversation.id, 0, turn=turn, writer=WRITER, origin_id=first)
    state = replace(state, platform=setup.platform, folder=setup.cwd, process="ended")
    for row in conversation.live:
        if row.call:
            state = progress.counted(progress.after_call(state, row.call.name, row.call.arguments, row.call.result))
        elif row.role == "user" and not row.is_summary:
            state = progress.after_request(state, Message("user", row.content))
    snapshot = progress.snapshot(state, conversation.context_tokens, "")
    folder = CheckpointFolder(conversation.store.home.path)
    writing.save(folder, replace(state, memory_snapshot=snapshot, reason="interval" if turn is Turn.WORKING else "end"))
    writing.prune(folder, conversation.time, _KEPT, 0)


def interrupt(conversation: ConversationWriter, script: dict[str, list[str]]) -> None:
    """A last turn, in the middle of which Hermes was killed."""
    todos = [{"content": step, "status": status} for status in ("completed", "pending") for step in script[status]]
    conversation.user(*script["prompt"]).tools(ScriptedCall("todo", {"todos": todos}, json.dumps({"todos": todos})))
    for name in script["calls"]:
        conversation.tools(Outputs(Random(name)).named(name))
    save_checkpoint(conversation, Turn.WORKING)
