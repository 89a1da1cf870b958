"""Which savings a report is about, and whose they are."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...engine.conversation.sessions import Session
from ...engine.display import one_line
from ...engine.errors import WorkbenchError
from ...engine.savings.model import Owner
from ...engine.secrets.masking import shown
from ...hermes.store.connection import Store
from ...hermes.store.sessions import find_session, lineage_of, session_by_id
from ..context import Workbench
from ..conversations import read_title


@dataclass(frozen=True)
class Scope:
    """The conversation and the period that a report covers."""

    session: str | None = None
    """An id, the start of one or a title. It stands for its whole conversation."""
    since: float | None = None
    reveal: bool = False

    def sessions(self, workbench: Workbench) -> list[Session] | None:
        store = workbench.store
        return None if self.session is None else lineage_of(store, find_session(store, self.session))

    def covers(self, time: float | None) -> bool:
        return self.since is None or (time or 0) >= self.since

    def display_text(self, text: str) -> str:
        return one_line(shown(text[:4000], self.reveal))

    def owner(self, store: Store, lineage: Sequence[Session]) -> Owner:
        return Owner(lineage[0].id, read_title(store, lineage[0]) or lineage[0].id)


class Owners:
    """Finds each session's conversation.

    A deleted conversation, or any in a store that cannot be read, goes by its session's id.
    """

    def __init__(self, workbench: Workbench, scope: Scope) -> None:
        self.problems: dict[str, str] = {}
        self.stored: set[str] = set()
        self._store, self._scope = workbench.store, scope
        self._known: dict[str, Owner] = {}

    def of(self, session_id: str) -> Owner:
        if session_id not in self._known:
            lineage = self._lineage(session_id)
            self.stored.update(session.id for session in lineage)
            owner = self._scope.owner(self._store, lineage or [Session(session_id)])
            self._known.update(dict.fromkeys([session_id, *(session.id for session in lineage)], owner))
        return self._known[session_id]

    def _lineage(self, session_id: str) -> list[Session]:
        try:
            session = None if self.problems else session_by_id(self._store, session_id)
            return lineage_of(self._store, session) if session else []
        except WorkbenchError as error:
            self.problems["Store"] = str(error)
            return []
