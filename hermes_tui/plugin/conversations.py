"""What the plugin holds in memory for each conversation. Nothing is shared between two of them."""

import threading
import weakref
from collections import OrderedDict
from typing import Any, TypeVar

T = TypeVar("T")

MOST_CONVERSATIONS = 256
"""A gateway runs for months. Beyond this many, the one that has been quiet longest is forgotten."""


class Conversation:
    """One session, followed through its rotations. Hermes may build several agents for it in turn."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.store: Any = None
        """Hermes' own SessionDB, the only safe way into state.db from this process."""
        self._engines: list[weakref.ref[Any]] = []
        self._states: dict[type, Any] = {}

    @property
    def engine(self) -> Any:
        """The compressor of the newest agent that is still alive, or None."""
        return next((engine for held in reversed(self._engines) if (engine := held()) is not None), None)

    def attach(self, engine: Any) -> None:
        self._engines = [*(held for held in self._engines if held() not in (None, engine)), weakref.ref(engine)]

    def detach(self, engine: Any) -> None:
        self._engines = [held for held in self._engines if held() is not engine]

    def state(self, kind: type[T]) -> T:
        """A feature's own object for this conversation, made with `kind()` on first use."""
        if kind not in self._states:
            self._states.setdefault(kind, kind())
        state: T = self._states[kind]
        return state


class Conversations:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_session: OrderedDict[str, Conversation] = OrderedDict()

    def get(self, session_id: str) -> Conversation:
        with self._lock:
            return self._keep(session_id, self._by_session.get(session_id) or Conversation(session_id))

    def rotate(self, old_id: str, new_id: str) -> None:
        """Both ids lead to the conversation from now on."""
        conversation = self.get(old_id)
        with self._lock:
            conversation.session_id = new_id
            self._keep(new_id, conversation)

    def _keep(self, session_id: str, conversation: Conversation) -> Conversation:
        self._by_session[session_id] = conversation
        self._by_session.move_to_end(session_id)
        if len(self._by_session) > MOST_CONVERSATIONS:
            self._by_session.popitem(last=False)
        return conversation
