"""What the plugin holds in memory for each conversation. Nothing is shared between two of them."""

import threading
import weakref
from collections import OrderedDict
from typing import Any, TypeVar

T = TypeVar("T")

MOST_CONVERSATIONS = 256
"""A gateway runs for months. Beyond this many, the longest quiet is forgotten once it has no agent."""


class RunningConversation:
    """One session, followed through its rotations. Hermes may build several agents for it in turn."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.store: Any = None
        """Hermes' own SessionDB, the only safe way into state.db from this process."""
        self._engines: list[weakref.ref[Any]] = []
        self._states: dict[type, Any] = {}

    @property
    def engine(self) -> Any:
        """The context engine of the newest agent that is still alive, or None. It need not be ours."""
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
    """The running conversations, by session id."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_session: weakref.WeakValueDictionary[str, RunningConversation] = weakref.WeakValueDictionary()
        self._recent: OrderedDict[RunningConversation, None] = OrderedDict()

    def get(self, session_id: str) -> RunningConversation:
        with self._lock:
            conversation = self._by_session.setdefault(session_id, RunningConversation(session_id))
            self._recent[conversation] = None
            self._recent.move_to_end(conversation)
            if len(self._recent) > MOST_CONVERSATIONS:
                self._recent.popitem(last=False)
            return conversation

    def rotate(self, conversation: RunningConversation, session_id: str) -> None:
        """Move a conversation to a new session. Its old id and the new one both lead to it from now on."""
        with self._lock:
            conversation.session_id = session_id
            self._by_session[session_id] = conversation
