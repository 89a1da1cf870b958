"""One conversation opened in History: its compactions, what each one lost, and where the rules are now."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...engine.compaction.audit import Audit
from ...engine.compaction.audit_reading import as_attempt, audit_of
from ...engine.conversation.attempts import read_attempts
from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Conversation, RewriteKind, row_named_by
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.runs import as_one, ends_of, entry_of_run, with_runs_joined
from ...engine.conversation.sessions import Session
from ...engine.conversation.timeline import TimelineEntry, entries_of, join
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.history.export import as_markdown
from ...engine.words.findings import LossFinding, list_findings, lost_at
from ...engine.words.loss import Loss, check_loss
from ...engine.words.matching import Place
from ...engine.words.trails import Passage, Trail, follow_rules
from ...files import write_atomically
from ...hermes.store.messages import messages_by_id
from ...hermes.store.sessions import session_by_id
from ..context import Workbench
from ..conversations import logged_events, read_conversation, record_of, settled_by_log
from ..memory.stores import memory_text, read_stores, stores_stamp
from ..plugin.records import audits_of, ledger_of


@dataclass(frozen=True)
class ConversationHistory:
    """A conversation and what is known of it. The log, the ledger and memory are read when first needed."""

    workbench: Workbench
    conversation: Conversation

    def compaction(self, compaction_id: str) -> Compaction | None:
        """`c57`, or `c57-c912` for the micro passes from one to the other."""
        places = {row_named_by(found.id): place for place, found in enumerate(self.conversation.compactions)}
        first, last = (places.get(row_named_by(end)) for end in ends_of(compaction_id))
        if first is None or last is None or first > last:
            return None
        passes = self.conversation.compactions[first : last + 1]
        return as_one(passes) if first == last or all(each.kind is RewriteKind.MICRO for each in passes) else None

    @cached_property
    def stages(self) -> list[Compaction]:
        """The compactions, with each run of micro passes as one."""
        return with_runs_joined(self.conversation.compactions)

    @cached_property
    def _undone(self) -> set[int | None]:
        return self.conversation.undone()

    def _standing(self, messages: Iterable[Message]) -> list[Message]:
        """A rule that the user took back was not lost."""
        return [message for message in messages if message.row_id not in self._undone]

    @cached_property
    def memory(self) -> str:
        return memory_text(read_stores(self.workbench))

    @cached_property
    def events(self) -> list[LogEvent]:
        with suppress(OSError):  # The timeline names a log that cannot be read.
            return logged_events(self.workbench, self.conversation.sessions)
        return []

    @cached_property
    def record(self) -> ConversationRecord:
        return record_of(self.workbench, self.conversation, self.events, whole=True)

    @cached_property
    def trails(self) -> list[Trail]:
        said = [message for message in self.conversation.said() if message.role == "user"]
        passages, start = [], 0
        for stage in self.stages:
            end = bisect_left(said, stage.after[0].row_id or 0, key=lambda message: message.row_id or 0)
            # Its own rows come first, so that a rule is traced to where it was said and not to a joined copy.
            before = [*said[start:end], *self._standing(stage.before)]
            passages.append(Passage(stage.id, stage.time, before, self._standing(stage.after)))
            start = end
        return follow_rules(passages, self.conversation.live, self.memory)

    @cached_property
    def audits(self) -> list[Audit]:
        return audits_of(self.workbench, [session.id for session in self.conversation.sessions])

    def audit(self, compaction: Compaction) -> Audit | None:
        return audit_of(compaction, self.audits)

    @cached_property
    def _entries(self) -> list[TimelineEntry]:
        entries = join(entries_of(self.conversation), read_attempts(self.events, self.workbench.now()))
        return join(entries, map(as_attempt, self.audits))

    def entry(self, compaction: Compaction) -> TimelineEntry:
        return entry_of_run(self._entries[compaction.number - compaction.passes : compaction.number])

    def loss(self, compaction: Compaction, *, details: bool = True) -> Loss:
        start = compaction.after[0].row_id or 0
        earlier = [m for m in self.conversation.said() if m.role == "user" and (m.row_id or 0) < start]
        limit = {} if details else {"max_details": 0}
        return check_loss(compaction.before, compaction.after, self.memory, earlier=earlier, **limit)

    def findings(self, compaction: Compaction, *, details: bool = True) -> list[LossFinding]:
        return list_findings(
            self.conversation, self.stages, compaction, self.loss(compaction, details=details), self.trails
        )

    def missing_rules(self) -> dict[str, int]:
        """By compaction id, how many of the rules that it lost are still missing."""
        losers = Counter(lost_at(trail) for trail in self.trails if trail.place is Place.MISSING)
        return {each.id: losers[each.id] for each in (*self.conversation.compactions, *self.stages)}


def history_stamp(workbench: Workbench) -> object:
    """Changes when a `ConversationHistory` might be out of date."""
    return workbench.store.stamp(), stores_stamp(workbench), ledger_of(workbench).stamp()


def history_of(workbench: Workbench, conversation: Conversation) -> ConversationHistory:
    history = ConversationHistory(workbench, conversation)
    if not conversation.needs_log:
        return history
    logged = read_attempts(history.events, workbench.now())
    return ConversationHistory(workbench, settled_by_log(workbench, conversation, logged))


def open_compaction(workbench: Workbench, name: str) -> tuple[ConversationHistory, Compaction]:
    row_id = row_named_by(ends_of(name)[0])
    for row in messages_by_id(workbench.store, [] if row_id is None else [row_id]):
        session_id = row.session_id or ""
        conversation = read_conversation(workbench, session_by_id(workbench.store, session_id) or Session(session_id))
        for history in (history_of(workbench, conversation), ConversationHistory(workbench, conversation)):
            if compaction := history.compaction(name):
                return history, compaction
    raise WorkbenchError(f"There is no compaction {name!r} in the store.", "`hermes-tui history` lists their ids.")


def export_compaction(
    opened: ConversationHistory, compaction: Compaction, reveal: bool, path: Path | None = None
) -> Path:
    """Write a compaction as Markdown. Without a path it replaces its last export in our own folder."""
    opened.workbench.require_writable()
    if path is not None and (path.exists() or path.is_symlink()):
        raise RefusedError(f"{path} exists, and was left as it is.", "Choose another name.")
    path = path or opened.workbench.home.our_folder / "exports" / f"compaction-{compaction.id}.md"
    write_atomically(path, as_markdown(opened.conversation, compaction, reveal).encode("utf-8", "backslashreplace"))
    return path


class HistoryCache:
    """Keeps the last conversation at hand, since its compactions tend to be opened one after another."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._last: tuple[object, ConversationHistory] | None = None

    def open(self, compaction_id: str) -> tuple[ConversationHistory, Compaction]:
        stamp = history_stamp(self._workbench)
        if self._last and self._last[0] == stamp and (compaction := self._last[1].compaction(compaction_id)):
            return self._last[1], compaction
        opened, compaction = open_compaction(self._workbench, compaction_id)
        self._last = stamp, opened
        return opened, compaction

    def count_missing(self, first: ConversationHistory, compaction_ids: Iterable[str]) -> Iterator[dict[str, int]]:
        """`missing_rules` for one conversation, and then for the conversation of each of these compactions."""
        counted = first.missing_rules()
        yield dict(counted)
        for compaction_id in compaction_ids:
            if compaction_id not in counted:
                counted |= open_compaction(self._workbench, compaction_id)[0].missing_rules()
                yield dict(counted)
