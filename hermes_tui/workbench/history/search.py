"""Literal search over every stored message, compacted ones included."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation
from ...engine.conversation.sessions import Session
from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ...engine.history.reading import readable, speaker
from ...engine.history.search import SearchMatch, Sight, find_in_original, find_matches, pattern_for
from ...engine.pruning.aging.masks import with_masks
from ...engine.pruning.arrival import pruned_id
from ...hermes.store.search import scan
from ...hermes.store.sessions import session_by_id, system_prompt_of
from ...ledger.originals import each_original
from ..context import Workbench
from ..conversations import read_conversation
from ..memory.stores import memory_text, read_stores
from ..plugin.records import ledger_of, masks_of

_CACHED_CONVERSATIONS = 64
_ALMOST_DONE = 0.99


@dataclass(frozen=True)
class Hit:
    """A match, with the title of its conversation."""

    match: SearchMatch = field(repr=False)
    title: str
    pruned: bool = False
    """The text is only in the original of a pruned result."""
    in_memory: bool = False
    """A memory file holds the text now, so new conversations get it."""

    @property
    def verdict(self) -> str:
        """Which conversation can see the text."""
        if self.in_context:
            own = f"In “{self.title}” the model sees it {self.match.sight}."
        else:
            own = f"In “{self.title}” the model cannot see it any more."
        return f"{own} " + (
            "Memory holds it, so new conversations see it." if self.in_memory else "No memory holds it."
        )

    @property
    def speaker(self) -> str:
        return speaker(self.match.message)

    @property
    def in_context(self) -> bool:
        return self.match.sight is not Sight.NOWHERE


@dataclass(frozen=True)
class SearchProgress:
    """One step of a search: its new hits, and how far it has got."""

    hits: tuple[Hit, ...]
    """Only those that are new."""
    done: float
    """The share of the store that has been read."""
    evicted: int = 0
    """Pruned results whose originals are gone, and so were not searched. Given once, at the end."""
    problem: str = ""

    @property
    def caveat(self) -> str:
        return self.problem or (f"{plural(self.evicted, 'evicted original')} not searched" if self.evicted else "")


def search(workbench: Workbench, text: str, session: str | None = None) -> Iterator[SearchProgress]:
    """Searches the store newest first, and then the originals of pruned results.

    It ignores case. Stop iterating to cancel it.
    """
    if not text.strip():
        raise WorkbenchError("There is nothing to search for.", "Give some text.")
    in_memory = bool(pattern_for(text).search(memory_text(read_stores(workbench))))
    yield from _in_store(workbench, text, session, in_memory)
    try:
        yield from _in_originals(workbench, pattern_for(text), session)
    except WorkbenchError as error:
        yield SearchProgress((), 1.0, problem=f"The originals of pruned results were not searched: {error.message}")


def _in_originals(workbench: Workbench, pattern: re.Pattern[str], session: str | None) -> Iterator[SearchProgress]:
    ledger, evicted = ledger_of(workbench), 0
    if ledger.stamp() is None:
        return

    @lru_cache(_CACHED_CONVERSATIONS)
    def conversation_of(session_id: str) -> Conversation | None:
        found = session_by_id(workbench.store, session_id)
        return read_conversation(workbench, found) if found else None

    scope = None if session is None else [member.id for member in read_conversation(workbench, session).sessions]
    for original in each_original(ledger, scope):
        hit = None
        if original.text is None:
            evicted += 1
        elif pattern.search(readable(Message("tool", original.text))) and (
            conversation := conversation_of(original.session_id)
        ):
            hit = _hit_in_original(workbench, conversation, pattern, original.id, original.text)
        yield SearchProgress((hit,) if hit else (), _ALMOST_DONE)
    yield SearchProgress((), 1.0, evicted)


def _hit_in_original(
    workbench: Workbench, conversation: Conversation, pattern: re.Pattern[str], name: str, text: str
) -> Hit | None:
    rows = (row for row in conversation.rows if row.role == "tool" and name in row.text)
    if (pruned := next((row for row in rows if pruned_id(row.text) == name), None)) is None:
        return None
    prompt = system_prompt_of(workbench.store, conversation.sessions[-1].id) or ""
    match = find_in_original(conversation, pattern, prompt, pruned, text)
    return Hit(match, conversation.title, pruned=True) if match else None


def _as_masked(workbench: Workbench, conversation: Conversation) -> list[Message] | None:
    """The context with the masks that its last answered request held, if there were any."""
    record = masks_of(workbench, [session.id for session in conversation.sessions])
    answered = max((row.time or 0 for row in conversation.live if row.role == "assistant"), default=0)
    return with_masks(conversation.live, masks) if record and (masks := record.at(answered)) else None


def _in_store(workbench: Workbench, text: str, session: str | None, in_memory: bool) -> Iterator[SearchProgress]:
    pattern, store = pattern_for(text), workbench.store

    def hits_in(member: Session | str) -> dict[int | None, Hit]:
        conversation = read_conversation(workbench, member)
        prompt = system_prompt_of(store, conversation.sessions[-1].id) or ""
        matches = find_matches(conversation, pattern, prompt, _as_masked(workbench, conversation))
        title = conversation.title if matches else ""
        return {match.message.row_id: Hit(match, title, in_memory=in_memory) for match in matches}

    @lru_cache(_CACHED_CONVERSATIONS)
    def hits_around(session_id: str) -> dict[int | None, Hit]:
        return hits_in(session_by_id(store, session_id) or Session(session_id))

    if session is not None:
        hits = sorted(hits_in(session).values(), key=lambda hit: hit.match.message.row_id or 0, reverse=True)
        yield SearchProgress(tuple(hits), 1.0)
        return
    reached = 0.0
    for rows, done in scan(store, text):
        for session_id, run in groupby(rows, key=lambda row: row[1]):
            found = hits_around(session_id)
            yield SearchProgress(tuple(found[row_id] for row_id, _ in run if row_id in found), reached)
        reached = done
        yield SearchProgress((), done)
