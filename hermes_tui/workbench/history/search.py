"""Literal search over every stored message, compacted ones included."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from ...engine.errors import WorkbenchError
from ...engine.history.reading import speaker
from ...engine.history.search import Match, Sight, find_matches, pattern_for
from ...engine.history.timeline import title_of
from ...engine.sessions import Session
from ...hermes.store.search import scan
from ...hermes.store.sessions import session_by_id, system_prompt_of
from ..context import Workbench
from .conversations import read_conversation

_CONVERSATIONS_AT_HAND = 64


@dataclass(frozen=True)
class Hit:
    match: Match = field(repr=False)
    title: str

    @property
    def speaker(self) -> str:
        return speaker(self.match.message)

    @property
    def in_context(self) -> bool:
        return self.match.sight is not Sight.NOWHERE


@dataclass(frozen=True)
class Progress:
    hits: tuple[Hit, ...]
    """Only those that are new."""
    done: float
    """The share of the store that has been read."""


def search(workbench: Workbench, text: str, session: str | None = None) -> Iterator[Progress]:
    """Newest first, ignoring case. Stop iterating to cancel it."""
    if not text.strip():
        raise WorkbenchError("There is nothing to search for.", "Give some text.")
    pattern, store = pattern_for(text), workbench.store

    def hits_in(member: Session | str) -> dict[int | None, Hit]:
        conversation = read_conversation(workbench, member)
        prompt = system_prompt_of(store, conversation.sessions[-1].id) or ""
        matches = find_matches(conversation, pattern, prompt)
        title = title_of(conversation) if matches else ""
        return {match.message.row_id: Hit(match, title) for match in matches}

    @lru_cache(_CONVERSATIONS_AT_HAND)
    def hits_around(session_id: str) -> dict[int | None, Hit]:
        return hits_in(session_by_id(store, session_id) or Session(session_id))

    if session is not None:
        hits = sorted(hits_in(session).values(), key=lambda hit: hit.match.message.row_id or 0, reverse=True)
        yield Progress(tuple(hits), 1.0)
        return
    reached = 0.0
    for rows, done in scan(store, text):
        for session_id, run in groupby(rows, key=lambda row: row[1]):
            found = hits_around(session_id)
            yield Progress(tuple(found[row_id] for row_id, _ in run if row_id in found), reached)
        reached = done
        yield Progress((), done)
