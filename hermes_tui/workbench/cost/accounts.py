"""The conversations that spent something in a period, and the reading of each one's bill."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.model import Conversation
from ...engine.conversation.record import committed_attempts
from ...engine.conversation.sessions import Origin, Session, job_id, title_of
from ...engine.cost.charges import Bill
from ...engine.cost.prices import Prices, Rates
from ...engine.cost.report import DAY_S, Owner, slot_of
from ...engine.cost.steps import steps_of
from ...engine.cost.usage import Spend, UsageRow, spend_in
from ...engine.display import local_time
from ...engine.values import digest
from ...engine.yielding import yield_to_ui
from ...hermes.dependents import job_names
from ...hermes.log import open_log
from ...hermes.store.sessions import find_session, lineage_of, session_by_id
from ...hermes.store.usage import sessions_used_since
from ..context import Workbench
from ..conversations import read_conversation, read_title, record_of, settled_by_log
from ..plugin.records import masks_of, sessions_with_masks
from ..problems import Problems
from .prices import read_rates, read_usage

LOG = "agent.log"
_FIRST_BATCH = 20
"""The log is searched for this many conversations first, which is quick, and then read whole for the rest."""
_TITLED_BY_WORDS = 200


@dataclass(frozen=True)
class Account:
    """One conversation with Hermes' totals for it."""

    owner: Owner
    sessions: Sequence[Session]
    rows: Sequence[UsageRow]
    since: float
    """Spend from before this time is outside the period."""

    @cached_property
    def spend(self) -> Spend:
        return spend_in(self.rows)

    @property
    def stamp(self) -> str:
        """Changes whenever the conversation spends."""
        return digest(repr([(row.model, row.task, row.calls, row.usd, *row.use) for row in self.rows]))[:16]


class Accounts:
    """The accounts of the last `days`, the dearest first, or that of one conversation."""

    def __init__(self, workbench: Workbench, days: int | None, session: str | None = None) -> None:
        self.workbench, self.days, self.problems = workbench, days, Problems()
        self.since = workbench.now() - days * DAY_S if days else 0.0
        store = workbench.store
        found = lineage_of(store, find_session(store, session)) if session else sessions_used_since(store, self.since)
        self._sessions = {each.id: each for each in found}
        families = defaultdict[str, list[Session]](list)
        for each in found:
            self._ancestor(each, Origin.ROTATION)
        for each in sorted(self._sessions.values(), key=lambda each: each.started_at):
            families[self._ancestor(each, Origin.ROTATION).id].append(each)
        usage = read_usage(workbench, self._sessions)
        spent = [(own, rows) for own in families.values() if (rows := [r for s in own for r in usage.get(s.id, ())])]
        spent.sort(key=lambda each: spend_in(each[1]).rank, reverse=True)
        jobs = self.problems.attempt("cron jobs", lambda: job_names(workbench.home)) or {}
        self.all = [self._account(own, rows, jobs, n < _TITLED_BY_WORDS) for n, (own, rows) in enumerate(spent)]

    def _ancestor(self, session: Session, *through: Origin) -> Session:
        seen = {session.id}
        while session.origin in through and (name := session.parent_id) and name not in seen:
            if (parent := self._sessions.get(name) or session_by_id(self.workbench.store, name)) is None:
                break
            if Origin.DELEGATION not in through:
                self._sessions[name] = parent
            session = parent
            seen.add(name)
        return session

    def _account(
        self, sessions: Sequence[Session], rows: Sequence[UsageRow], jobs: Mapping[str, str], by_words: bool
    ) -> Account:
        yield_to_ui()
        first = self._ancestor(sessions[0], Origin.ROTATION)
        key = job_id(self._ancestor(first, Origin.ROTATION, Origin.DELEGATION).id)
        job = (key, jobs.get(key, key)) if key else None
        if job and job_id(first.id):
            title = f"{job[1]}, {local_time(first.started_at, '%d %b %H:%M')}"
        else:
            title = title_of(sessions) or (read_title(self.workbench.store, first) if by_words else "") or first.id
        since = slot_of(self.since) if first.started_at < self.since else float("-inf")
        return Account(Owner(first.id, title, first.platform or "unknown", job), sessions, rows, since)

    @cached_property
    def rates(self) -> dict[str, Rates]:
        return read_rates(self.workbench, {row.model for account in self.all for row in account.rows})

    @cached_property
    def _with_masks(self) -> set[str]:
        return sessions_with_masks(self.workbench)

    def bills(
        self, accounts: Sequence[Account], *, masked: bool = False
    ) -> Iterator[tuple[Account, Conversation, Bill]]:
        """Reads each one's messages and log lines, in the order given."""
        read = self.reader(accounts, masked=masked)
        return ((account, *read(account)) for account in accounts)

    def reader(
        self, likely: Sequence[Account], *, masked: bool = False
    ) -> Callable[[Account], tuple[Conversation, Bill]]:
        """Reads any of these accounts, each once. The log is searched only when one is asked for, in two batches.

        With `masked`, a result that our plugin masked has its placeholder's size. A replay needs it whole.
        """
        batches, events = [likely[:_FIRST_BATCH], likely[_FIRST_BATCH:]], dict[str, list[LogEvent]]()
        places = {account.owner.id: int(n >= _FIRST_BATCH) for n, account in enumerate(likely)}

        def read(account: Account) -> tuple[Conversation, Bill]:
            if batch := batches[place := places[account.owner.id]]:
                events.update(self._events(batch))
                batches[place] = ()
            logged = events.pop(account.owner.id, [])
            conversation = read_conversation(self.workbench, account.sessions[-1])
            conversation = settled_by_log(self.workbench, conversation, committed_attempts(logged))
            record = record_of(self.workbench, conversation, logged, whole=True)
            ids = [each.id for each in account.sessions if masked and each.id in self._with_masks]
            masks = masks_of(self.workbench, ids) if ids else None
            return conversation, Bill(record, steps_of(conversation, record, masks), Prices(account.rows, self.rates))

        return read

    def _events(self, accounts: Sequence[Account]) -> dict[str, list[LogEvent]]:
        owners = {session.id: account.owner.id for account in accounts for session in account.sessions}
        since, events = min(account.sessions[0].started_at for account in accounts), defaultdict(list)
        with self.problems.noting(LOG):
            for event in open_log(self.workbench.home, self.workbench.store).session_events(owners, since):
                events[owners[event.session_id or ""]].append(event)
        return events
