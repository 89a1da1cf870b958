"""One conversation with its compactions, straight from the store: no index, no logs and no tokenizer."""

from ...engine.errors import WorkbenchError
from ...engine.history.model import Compaction, Conversation, row_named_by
from ...engine.history.rebuild import Sizes, rebuild
from ...engine.sessions import Session
from ...hermes.store.messages import messages_by_id, messages_of
from ...hermes.store.sessions import find_session, lineage_of, session_by_id
from ..context import Workbench
from ..roster import newest_session


def read_conversation(workbench: Workbench, session: Session | str, sizes: Sizes | None = None) -> Conversation:
    """The whole conversation that a session belongs to. A string is an id, the start of one, or a title."""
    store = workbench.store
    sessions = lineage_of(store, find_session(store, session) if isinstance(session, str) else session)
    return rebuild(sessions, [row for member in sessions for row in messages_of(store, member.id)], sizes)


def chosen_conversation(workbench: Workbench, name: str | None) -> Conversation:
    """The one named, or else the newest."""
    if session := name or newest_session(workbench):
        return read_conversation(workbench, session)
    raise WorkbenchError("This home has no conversations yet.", "Start one with `hermes`.")


def find_compaction(workbench: Workbench, name: str) -> tuple[Conversation, Compaction]:
    row_id = row_named_by(name)
    for row in messages_by_id(workbench.store, [] if row_id is None else [row_id]):
        session_id = row.session_id or ""
        conversation = read_conversation(workbench, session_by_id(workbench.store, session_id) or Session(session_id))
        for compaction in conversation.compactions:
            if row_named_by(compaction.id) == row_id:
                return conversation, compaction
    raise WorkbenchError(f"There is no compaction {name!r} in the store.", "`hermes-tui history` lists their ids.")
