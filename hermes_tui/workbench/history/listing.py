"""Every conversation of a home, and what needs a look in the ones that are on show."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.sessions import Origin
from ...engine.display import plural
from ...engine.history.conversations import ListedConversation, conversations_in
from ...engine.tokens import Basis, Tokens
from ...engine.words.matching import Place
from ...hermes.config import Config
from ...hermes.log import open_log
from ...hermes.store.listing import every_session, lately_active, sessions_named
from ..context import Workbench
from ..conversations import read_conversation, record_of
from ..cost.prices import read_spend
from ..troubles import needs_a_look
from .explore import ConversationHistory

_FIRST_SESSIONS = 100


def newest_conversations(workbench: Workbench) -> tuple[list[ListedConversation], bool]:
    """Those that were active last, and whether they are all that there are."""
    stored = {each.session.id: each for each in lately_active(workbench.store, _FIRST_SESSIONS)}
    is_all, asked = len(stored) < _FIRST_SESSIONS, set[str | None]()
    while (
        parents := {
            session.parent_id
            for session, *_ in stored.values()
            if session.parent_id and session.origin in {Origin.ROTATION, Origin.DELEGATION}
        }
        - stored.keys()
        - asked
    ):
        asked |= parents
        stored |= {each.session.id: each for each in sessions_named(workbench.store, parents)}
    return conversations_in(stored, read_spend(workbench, stored)), is_all


def every_conversation(workbench: Workbench) -> list[ListedConversation]:
    """The most recently active first."""
    stored = {each.session.id: each for each in every_session(workbench.store)}
    return conversations_in(stored, read_spend(workbench, stored))


@dataclass(frozen=True, slots=True)
class ConversationFacts:
    """What is known of a conversation only once it has been read."""

    peak: Tokens | None
    """Its largest request."""
    compactions: int
    """Without micro passes and prunes."""
    concerns: tuple[str, ...]
    """What needs a look, in a few words each."""


def read_facts(
    workbench: Workbench, listed: Sequence[ListedConversation]
) -> Iterator[tuple[ListedConversation, ConversationFacts]]:
    """Reads each conversation in turn. The log is read once for all of them."""
    owner = {session.id: each for each in listed for session in each.sessions}
    events: dict[ListedConversation, list[LogEvent]] = {each: [] for each in listed}
    with suppress(OSError):  # The list of compactions names a log that cannot be read.
        since = min((each.sessions[0].started_at for each in listed), default=workbench.now())
        for event in open_log(workbench.home, workbench.store).session_events(owner, since):
            events[owner[event.session_id or ""]].append(event)
    config = workbench.config()
    for each in listed:
        history = ConversationHistory(workbench, read_conversation(workbench, each.sessions[-1]))
        record = record_of(workbench, history.conversation, events[each])
        largest = max(record.requests, key=lambda request: request.tokens, default=None)
        peak = Tokens(largest.tokens, Basis.ESTIMATED if largest.estimated else Basis.REPORTED) if largest else None
        yield (
            each,
            ConversationFacts(
                peak, len(history.conversation.full_compactions), tuple(_concerns(history, record, config))
            ),
        )


def _concerns(history: ConversationHistory, record: ConversationRecord, config: Config) -> Iterator[str]:
    yield from needs_a_look(history.workbench, record, config)
    if history.conversation.compactions:
        if gone := sum(rule.place is Place.MISSING for rule in history.rules):
            yield f"{plural(gone, 'likely rule')} gone"
        if history.dropped_skills:
            yield f"{plural(len(history.dropped_skills), 'skill')} dropped"
