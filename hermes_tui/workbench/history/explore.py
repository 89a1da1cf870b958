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
from ...engine.conversation.markers import sent_mid_turn
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Conversation, RewriteKind, row_named_by
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.runs import as_one, ends_of, entry_of_run, with_runs_joined
from ...engine.conversation.sessions import Session
from ...engine.conversation.timeline import TimelineEntry, entries_of, join
from ...engine.conversation.tools import called
from ...engine.cost.prices import Prices
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.history.browser import RequestBrowser
from ...engine.history.export import as_markdown
from ...engine.memory.calls import edits_in
from ...engine.words.loss import Loss, Rule, check_loss, locate_rules
from ...engine.words.matching import Place, PromptMemory
from ...engine.words.skills import DroppedSkill, dropped_skills
from ...engine.words.trails import Passage, Trail, follow_rules, lost_at
from ...files import file_stamp, write_atomically
from ...hermes.store.messages import messages_by_id
from ...hermes.store.sessions import session_by_id, system_prompt_of
from ...ledger.kept import kept_folder
from ..context import Workbench
from ..conversations import logged_events, read_conversation, record_of, settled_by_log
from ..cost.prices import read_prices
from ..memory.stores import stores_stamp
from ..memory.versions import version_log
from ..plugin.records import audits_of, ledger_of, masks_of


@dataclass(frozen=True)
class ConversationHistory:
    """A conversation and what is known of it. The log and the ledger are read when first needed."""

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

    def _not_undone(self, messages: Iterable[Message]) -> list[Message]:
        """Leaves out what the user took back, which was not lost."""
        return [message for message in messages if message.row_id not in self._undone]

    @cached_property
    def system_prompt(self) -> str:
        """The latest. Hermes builds it again at each full compaction, and keeps no earlier one."""
        return system_prompt_of(self.workbench.store, self.conversation.sessions[-1].id) or ""

    @cached_property
    def prices(self) -> Prices:
        return read_prices(self.workbench, [session.id for session in self.conversation.sessions])

    @cached_property
    def memory(self) -> PromptMemory:
        return PromptMemory.of(self.system_prompt)

    def _memory_after(self, compaction: Compaction) -> PromptMemory:
        """The memory that the model had then: the latest, without the entries that are known to have come later."""
        if compaction.number >= self._last_full_number:
            return self.memory
        entries = self.memory.entries
        for time, entry in self._added_to_memory if entries else ():
            entries = entries.replace(entry, "") if time > compaction.time and entry else entries
        return PromptMemory(entries)

    @cached_property
    def _last_full_number(self) -> int:
        return max((past.number for past in self.conversation.full_compactions), default=0)

    @cached_property
    def _added_to_memory(self) -> list[tuple[float, str]]:
        """When entries were added, by this conversation's agent or by us."""
        calls = ((row.time or 0, call) for row in self.conversation.rows for call in map(called, row.tool_calls))
        added = [
            (time, edit.content.strip()) for time, call in calls for edit in edits_in(call) if edit.action == "add"
        ]
        with suppress(WorkbenchError):  # The Memory pane names a journal that cannot be read.
            ours = (version for version in version_log(self.workbench) if version.source == "hermes-tui")
            added += ((each.time, new) for each in ours for new in set(each.entries) - set(each.previous or ()))
        return added

    @cached_property
    def rules(self) -> list[Rule]:
        """The likely rules, and where each seems to be now."""
        return locate_rules(self.conversation.said(), self.conversation.live, self.memory)

    @cached_property
    def dropped_skills(self) -> list[DroppedSkill]:
        """Those that the last full compaction dropped, and that have not been loaded again."""
        last = self.conversation.full_compactions[-1:]
        return [skill for past in last for skill in dropped_skills(past.before, self.conversation.live)]

    @cached_property
    def events(self) -> list[LogEvent]:
        with suppress(OSError):  # The timeline names a log that cannot be read.
            return logged_events(self.workbench, self.conversation.sessions)
        return []

    @cached_property
    def record(self) -> ConversationRecord:
        return record_of(self.workbench, self.conversation, self.events, whole=True)

    @cached_property
    def browser(self) -> RequestBrowser:
        masks = masks_of(self.workbench, [session.id for session in self.conversation.sessions])
        return RequestBrowser(self.conversation, self.record.requests, masks)

    @cached_property
    def trails(self) -> list[Trail]:
        said = [message for message in self.conversation.said() if message.role == "user" or sent_mid_turn(message)]
        passages, start = [], 0
        for stage in self.stages:
            end = bisect_left(said, stage.after[0].row_id or 0, key=lambda message: message.row_id or 0)
            # Its own rows come first, so that a rule is traced to where it was said and not to a joined copy.
            before = [*said[start:end], *self._not_undone(stage.before)]
            passages.append(
                Passage(stage.id, stage.time, before, self._not_undone(stage.after), self._memory_after(stage))
            )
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
        return check_loss(compaction.before, compaction.after, self._memory_after(compaction), earlier=earlier, **limit)

    def missing_rules(self) -> dict[str, int]:
        """By compaction id, how many of the rules that it lost are still missing."""
        losers = Counter(lost_at(trail) for trail in self.trails if trail.place is Place.MISSING)
        return {each.id: losers[each.id] for each in (*self.conversation.compactions, *self.stages)}


def history_stamp(workbench: Workbench) -> object:
    """Changes when a `ConversationHistory` might be out of date."""
    kept = file_stamp(kept_folder(workbench.home.path))
    return workbench.store.stamp(), stores_stamp(workbench), ledger_of(workbench).stamp(), kept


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
