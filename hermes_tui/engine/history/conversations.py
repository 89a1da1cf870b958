"""Groups sessions into conversations, with each subagent under its conversation and each cron run under its job."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..conversation.sessions import Origin, Session, job_id, lineage, title_of
from ..cost.usage import Spend
from ..yielding import yielding_to_ui


class StoredSession(NamedTuple):
    """A session, when it was last written to, and its first message if it has no title."""

    session: Session
    last_active: float
    first_words: str


@dataclass(frozen=True, eq=False)
class ListedConversation:
    """A conversation as the sessions table describes it, without its messages."""

    sessions: tuple[Session, ...]
    last_active: float
    first_words: str = ""
    cost_usd: float | None = None
    """With its reviews and summaries. None without a price."""

    @property
    def id(self) -> str:
        return self.sessions[0].id

    @cached_property
    def title(self) -> str:
        return title_of(self.sessions, self.first_words) or self.id

    @property
    def source(self) -> str:
        return "subagent" if self.sessions[0].origin is Origin.DELEGATION else self.sessions[-1].platform

    @property
    def requests(self) -> int:
        return sum(session.api_calls for session in self.sessions)

    @property
    def parent_session(self) -> str | None:
        """For a subagent, the session that started it."""
        return self.sessions[0].parent_id if self.sessions[0].origin is Origin.DELEGATION else None

    @property
    def job(self) -> str | None:
        """For a cron run, its job's id."""
        return job_id(self.id) if self.source == "cron" else None


@dataclass(frozen=True, eq=False)
class Family:
    """A conversation with its subagents, or a cron job with its runs and theirs. Members come newest first."""

    head: ListedConversation | None
    """None for a job."""
    members: tuple[ListedConversation, ...] = ()

    @property
    def everyone(self) -> tuple[ListedConversation, ...]:
        return (self.head, *self.members) if self.head else self.members

    @property
    def newest(self) -> ListedConversation:
        """The conversation itself, or a job's latest run."""
        return self.head or next((run for run in self.members if run.job), self.members[0])

    @property
    def id(self) -> str:
        return self.head.id if self.head else f"job {self.newest.job}"

    @property
    def title(self) -> str:
        """Hermes calls a run by its job's name and its time."""
        return self.head.title if self.head else self.newest.title.rpartition(" · ")[0] or self.id

    @cached_property
    def last_active(self) -> float:
        return max(each.last_active for each in self.everyone)

    @cached_property
    def requests(self) -> int:
        return sum(each.requests for each in self.everyone)

    @cached_property
    def cost_usd(self) -> float | None:
        costs = [each.cost_usd for each in self.everyone if each.cost_usd is not None]
        return sum(costs) if costs else None


def conversations_in(stored: Mapping[str, StoredSession], spend: Mapping[str, Spend]) -> list[ListedConversation]:
    """Each conversation once, the most recently active first. A session without a message or a request is none."""
    children: defaultdict[str | None, list[Session]] = defaultdict(list)
    for each in stored.values():
        children[each.session.parent_id].append(each.session)

    def find(name: str) -> Session | None:
        return stored[name].session if name in stored else None

    found, seen = [], set[str]()
    for each in yielding_to_ui(stored.values()):
        if each.session.id not in seen:
            sessions = lineage(each.session, find, children.__getitem__)
            seen.update(session.id for session in sessions)
            written = max(stored[session.id].last_active for session in sessions)
            if written or any(session.api_calls for session in sessions):
                first_words = stored[sessions[0].id].first_words
                usd = sum((spend.get(session.id, Spend()) for session in sessions), Spend()).usd
                found.append(ListedConversation(tuple(sessions), written or sessions[-1].started_at, first_words, usd))
    return sorted(found, key=lambda conversation: -conversation.last_active)


def families_of(conversations: Iterable[ListedConversation]) -> list[Family]:
    """The most recently active first."""
    conversations = list(conversations)
    owner = {session.id: conversation for conversation in conversations for session in conversation.sessions}
    groups: dict[str, list[ListedConversation]] = {}
    heads: dict[str, ListedConversation] = {}
    for conversation in yielding_to_ui(conversations):
        top, seen = conversation, {conversation}
        while (parent := owner.get(top.parent_session or "")) and parent not in seen:
            seen.add(top := parent)
        name = f"job {top.job}" if top.job else top.id
        members = groups.setdefault(name, [])
        if conversation is top and not top.job:
            heads[name] = top
        else:
            members.append(conversation)
    families = (Family(heads.get(name), tuple(members)) for name, members in groups.items())
    return [Family(each.members[0]) if not each.head and len(each.members) == 1 else each for each in families]
