"""The conversation on show: its events and rows, brought up to date by reading only what is new."""

from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...engine.compaction.trigger import Formula
from ...engine.conversation.logs.events import CompactionDone, LogEvent
from ...engine.conversation.model import Conversation, RewriteKind
from ...engine.conversation.rebuild import rebuild
from ...engine.conversation.record import ConversationRecord, LoggedLimits, committed_attempts
from ...engine.conversation.sessions import Session
from ...engine.conversation.transcript import Transcript, continued, transcript_of
from ...engine.cost.usage import Spend
from ...engine.tokens import estimate_tokens
from ...hermes.store.activity import count_messages
from ...hermes.store.messages import messages_by_id, messages_of, row_ids_of
from ...hermes.store.sessions import lineage_of, system_prompt_of
from ..conversations import read_conversation, settled_by_log
from ..cost.prices import read_spend
from ..limits import ContextLimits, context_limits, formula_of
from ..plugin.records import audits_of, ledger_of, masks_of
from .profile import Profile
from .words import FollowedWords

if TYPE_CHECKING:
    from ...engine.conversation.troubles import Circumstances
    from ...engine.pruning.aging.masks import MaskRecord

MOST_EVENTS = 1500
_QUICK_ROWS = 600


class Followed:
    """One conversation that is being followed. Only its newest rows and events are held."""

    def __init__(self, profile: Profile, session: Session) -> None:
        self.profile, self.source = profile, profile.source
        self.sessions = [session]
        self.events: deque[LogEvent] = deque(maxlen=MOST_EVENTS)
        self.transcript = Transcript()
        self.is_complete = False
        """False while only the rows in context have been read."""
        self.cost_usd: float | None = None
        self._ids = {session.id}
        self._row_ids: list[int] = []
        self.words = FollowedWords()
        self._limits: tuple[object, ContextLimits] | None = None
        self._circumstances: tuple[object, Circumstances] | None = None
        self._audited: tuple[object, list[tuple[float, str]]] = None, []
        self._masked: tuple[object, MaskRecord | None] = (None, None)
        self._generation: tuple[int, int] | None = None
        """The first and last row that the newest rewrite stored, if it was a micro pass."""
        self._is_being_copied = False
        self._prompt_tokens = 0
        self._logged_ids: set[str] = set()

    @property
    def session(self) -> Session:
        return self.sessions[-1]

    def owns(self, session_id: str | None) -> bool:
        return session_id in self._ids

    def add_events(self, events: Iterable[LogEvent]) -> None:
        for event in events:
            if self.owns(event.session_id):
                self.events.append(event)
                if isinstance(event, CompactionDone) and event.new_session_id:
                    self._ids.add(event.new_session_id)
                    self._logged_ids.add(event.new_session_id)

    def read_log(self) -> None:
        """Catch up on sessions that we have not been listening for."""
        follower = self.profile.follower
        if follower and self._ids - self._logged_ids and "Log" not in self.profile.problems:
            with self.profile.attempt("Log"):
                since = self.sessions[0].started_at or None
                found = follower.log.session_events(self._ids, since, MOST_EVENTS, follower.position)
                self.events, self._logged_ids = deque(found, maxlen=MOST_EVENTS), set(self._ids)

    def read_store(self, *, hurry: bool = False) -> None:
        store = self.profile.workbench.store
        self.sessions[-1] = self.profile.roster.sessions.get(self.session.id, self.session)
        row_ids, known = row_ids_of(store, self.session.id, live_only=True), self._row_ids
        rotated = self.session.end_reason == "compression" and lineage_of(store, self.session)[-1].id != self.session.id
        only_grew = bool(known) and row_ids[: len(known)] == known and not (rotated or self._is_being_copied)
        if not (only_grew and (self.is_complete or hurry)):
            if rotated or not self._read_micro_passes(row_ids):
                self._read_all(hurry)
        elif new := messages_by_id(store, row_ids[len(known) :]):
            self.transcript, self._row_ids = self.transcript.extended(new), row_ids
            self.words.extend(new)
        self.cost_usd = sum(read_spend(self.profile.workbench, self._ids).values(), Spend()).usd

    def _read_micro_passes(self, row_ids: list[int]) -> bool:
        """Reads only the rows since the last micro pass, and says whether that was enough.

        A pass stores the context again every turn, which makes a full reading slow.
        """
        if not (self.is_complete and self._generation and row_ids):
            return False
        start, copies_end = self._generation
        rows = messages_of(self.profile.workbench.store, self.session.id, after_row=start - 1)
        recent = rebuild([self.session], rows)
        if (
            not recent.compactions
            or recent.undone()
            or any(c.kind is not RewriteKind.MICRO for c in recent.compactions)
        ):
            return False
        newest_known = max(copies_end, *self._row_ids, 0)
        self.transcript = continued(self.transcript, recent, copies_end)
        self._take_context(recent, row_ids)
        self.words.add_said([row for row in recent.said() if (row.row_id or 0) > newest_known])
        return True

    def _take_context(self, conversation: Conversation, row_ids: list[int]) -> None:
        self.words.set_context(conversation.live)
        # Rows may have arrived while we read, and bookkeeping rows are not messages.
        newest = max((row.row_id or 0 for row in conversation.rows), default=0)
        self._row_ids = sorted({*(n for n in row_ids if n <= newest), *(row.row_id or 0 for row in conversation.live)})
        last = conversation.compactions[-1] if conversation.compactions else None
        is_micro = last and last.kind is RewriteKind.MICRO and last.continues_in == self.session.id
        self._generation = (last.after[0].row_id or 0, last.after[-1].row_id or 0) if last and is_micro else None

    def _read_all(self, hurry: bool) -> None:
        workbench, store = self.profile.workbench, self.profile.workbench.store
        self.sessions = sessions = lineage_of(store, self.session)
        self._ids |= {session.id for session in sessions}
        self._row_ids, self._generation = [], None
        self.read_log()
        row_ids = row_ids_of(store, sessions[-1].id, live_only=True)
        complete = not hurry or count_messages(store, (session.id for session in sessions)) <= _QUICK_ROWS
        if complete:
            conversation = read_conversation(workbench, sessions[-1])
            conversation = settled_by_log(workbench, conversation, committed_attempts([*self.events]))
        else:
            live = tuple(messages_by_id(store, row_ids))
            conversation = Conversation(tuple(sessions), live, (), live)
        prompt = system_prompt_of(store, sessions[-1].id) or ""
        self._prompt_tokens = estimate_tokens(prompt)
        self.sessions, self.is_complete = list(conversation.sessions), complete
        self._ids |= {session.id for session in self.sessions}
        self.transcript = transcript_of(conversation, self.transcript)
        self._take_context(conversation, row_ids)
        # A rotation saves its copies one by one, so the next rows may be more of them.
        last = conversation.compactions[-1] if conversation.compactions else None
        rotation = last.after if last and last.continues_in != last.session_id else ()
        self._is_being_copied = len(sessions) > 1 and len(conversation.live) <= len(rotation)
        self.words.start_over(conversation, prompt)

    def record(self) -> ConversationRecord:
        return ConversationRecord(tuple(self.sessions), self.transcript, list(self.events), self._prompt_tokens)

    def plugin_notes(self) -> list[tuple[float, str]]:
        """What the plugin's audit says of each compaction that took effect, with when it ended."""
        key = self._ledger_stamp(), len(self.sessions)
        if key[0] and key != self._audited[0]:
            from ...engine.compaction.audit_reading import describe

            audits = audits_of(self.profile.workbench, [session.id for session in self.sessions])
            self._audited = key, [(audit.time, ", ".join(describe(audit))) for audit in audits if audit.continues_in]
        return self._audited[1]

    def masks(self) -> "MaskRecord | None":
        key = self._ledger_stamp(), len(self.sessions)
        if key[0] and key != self._masked[0]:
            self._masked = key, masks_of(self.profile.workbench, [session.id for session in self.sessions])
        return self._masked[1]

    def _ledger_stamp(self) -> object:
        return ledger_of(self.profile.workbench).stamp()

    def circumstances(self, record: ConversationRecord) -> "Circumstances":
        """Read again when the limits change, and around a rewrite or the first request, which store the prompt."""
        from ..troubles import circumstances_of

        limits, config = self.limits(record.logged_limits), self.profile.config
        settled = [request.compactions_before for request in record.requests[-2:]]
        key = limits, id(config), self.session.id, len(record.rewrites), settled
        if self._circumstances is None or self._circumstances[0] != key:
            self._circumstances = key, circumstances_of(self.profile.workbench, record, config, limits)
        return self._circumstances[1]

    def _carried_over(self, logged: LoggedLimits) -> LoggedLimits:
        """Up to 0.19, `/resume` keeps the model of the conversation that was left. The next turn's line will say so."""
        roster = self.profile.roster
        time, left = roster.opened.get(self.session.id, (0.0, None))
        model = self.profile.models.get(left or "")
        if not (model and logged.model) or model == logged.model or roster.last_active.get(self.session.id, 0) > time:
            return logged
        is_older = formula_of(self.profile.workbench) < Formula.CAPPING
        return LoggedLimits(model=model, switched_at=time) if is_older else logged

    def limits(self, logged: LoggedLimits) -> ContextLimits:
        session, config, logged = self.session, self.profile.config, self._carried_over(logged)
        key = logged, session.id, session.model, session.base_url, id(config), self._ledger_stamp()
        if self._limits is None or self._limits[0] != key:
            self._limits = key, context_limits(self.profile.workbench, session, logged=logged, config=config)
        return self._limits[1]
