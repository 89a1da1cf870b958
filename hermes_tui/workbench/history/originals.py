"""What a pruned result was before the cut. Only the plugin's ledger has it."""

from dataclasses import dataclass, replace

from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation
from ...engine.errors import WorkbenchError
from ...engine.pruning.arrival import pruned_id
from ...ledger.originals import read_original
from ..context import Workbench
from ..plugin.records import ledger_of


@dataclass(frozen=True)
class Uncut:
    """A pruned result's original, or a note on why it is missing."""

    message: Message | None
    """The result in full, if it is still kept."""
    note: str


def uncut(workbench: Workbench, conversation: Conversation, message: Message) -> Uncut | None:
    """Looks up a pruned result's original. None for a message that was not pruned."""
    if message.role != "tool" or (name := pruned_id(message.text)) is None:
        return None
    # A branch holds copies of its parent's results.
    sessions = {each for session in conversation.sessions for each in (session.id, session.parent_id) if each}
    try:
        original = read_original(ledger_of(workbench), sessions, name)
    except WorkbenchError as error:
        return Uncut(None, f"Pruned; {error.message}")
    if original is None or original.text is None:
        return Uncut(None, "Pruned; ORIGINAL EVICTED" if original else "Pruned; ORIGINAL NOT KEPT")
    return Uncut(replace(message, text=original.text, api_text=None), "Before pruning")
