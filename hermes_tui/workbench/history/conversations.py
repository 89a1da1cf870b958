"""One conversation with its compactions, straight from the store: no index, no logs and no tokenizer."""

from collections.abc import Iterable, Sequence

from ...engine.conversation.attempts import Attempt
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Conversation, RewriteKind, row_named_by
from ...engine.conversation.rebuild import Sizes, rebuild
from ...engine.conversation.runs import as_one, ends_of
from ...engine.conversation.sessions import Session
from ...engine.errors import WorkbenchError
from ...hermes.store.compacted import summary_times
from ...hermes.store.messages import messages_by_id, messages_of
from ...hermes.store.sessions import find_session, lineage_of, session_by_id
from ..context import Workbench
from ..roster import newest_session


def read_conversation(workbench: Workbench, session: Session | str, logged: Sequence[Attempt] = ()) -> Conversation:
    """The whole conversation that a session belongs to. A string is an id, the start of one, or a title."""
    store = workbench.store
    sessions = lineage_of(store, find_session(store, session) if isinstance(session, str) else session)
    return rebuilt(workbench, sessions, [row for member in sessions for row in messages_of(store, member.id)], logged)


def rebuilt(
    workbench: Workbench, sessions: Sequence[Session], rows: Sequence[Message], logged: Sequence[Attempt]
) -> Conversation:
    """What was `logged` settles the few things that the rows leave open."""
    names = {session.id for session in sessions}
    done = [a for a in logged if a.committed and a.session_id in names and a.kind is not RewriteKind.MICRO]
    paid = summary_times(workbench.store, names) if rows and rows[-1].uid else []
    return rebuild(sessions, rows, rotation_sizes(done), [*paid, *(attempt.time for attempt in done)])


def rotation_sizes(attempts: Iterable[Attempt]) -> Sizes:
    return {
        attempt.continues_in: (attempt.messages_before, attempt.messages_after)
        for attempt in attempts
        if attempt.continues_in and attempt.continues_in != attempt.session_id
        if attempt.messages_before and attempt.messages_after
    }


def chosen_conversation(workbench: Workbench, name: str | None) -> Conversation:
    """The one named, or else the newest."""
    if session := name or newest_session(workbench):
        return read_conversation(workbench, session)
    raise WorkbenchError("This home has no conversations yet.", "Start one with `hermes`.")


def find_compaction(workbench: Workbench, name: str) -> tuple[Conversation, Compaction]:
    row_id = row_named_by(ends_of(name)[0])
    for row in messages_by_id(workbench.store, [] if row_id is None else [row_id]):
        session_id = row.session_id or ""
        conversation = read_conversation(workbench, session_by_id(workbench.store, session_id) or Session(session_id))
        if compaction := compaction_named(conversation, name):
            return conversation, compaction
    raise WorkbenchError(f"There is no compaction {name!r} in the store.", "`hermes-tui history` lists their ids.")


def compaction_named(conversation: Conversation, name: str) -> Compaction | None:
    """`c57`, or `c57-c912` for the micro passes from one to the other."""
    places = {row_named_by(found.id): place for place, found in enumerate(conversation.compactions)}
    first, last = (places.get(row_named_by(end)) for end in ends_of(name))
    if first is None or last is None or first > last:
        return None
    passes = conversation.compactions[first : last + 1]
    return as_one(passes) if first == last or all(each.kind is RewriteKind.MICRO for each in passes) else None
