"""The title of a conversation that has not been read whole."""

from contextlib import suppress

from ..engine.conversation.sessions import Session, title_of
from ..engine.errors import WorkbenchError
from ..hermes.store.connection import Store
from ..hermes.store.messages import first_message
from ..hermes.store.sessions import lineage_of


def read_title(store: Store, session: Session) -> str:
    """`session` is any of the conversation's. If the store cannot be read, its own title stands in."""
    with suppress(WorkbenchError):
        lineage = lineage_of(store, session)
        return title_of(lineage) or title_of(lineage, first_message(store, lineage[0].id))
    return title_of([session])
