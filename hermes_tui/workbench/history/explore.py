"""One conversation opened for study: its compactions, what each one lost, and where the rules are now."""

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
from ...engine.conversation.curve import Curve, curve_of
from ...engine.conversation.logs.events import LogEvent
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Conversation
from ...engine.conversation.runs import entry_of_run, with_runs_joined
from ...engine.conversation.timeline import TimelineEntry, entries_of, join
from ...engine.errors import RefusedError
from ...engine.history.export import as_markdown
from ...engine.words.findings import LossFinding, list_findings, lost_at
from ...engine.words.loss import Loss, check_loss
from ...engine.words.matching import Place
from ...engine.words.trails import Passage, Trail, follow_rules
from ...files import write_atomically
from ..context import Workbench
from ..memory.stores import memory_text, read_stores, stores_stamp
from ..plugin.records import audits_of, ledger_of
from .conversations import compaction_named, find_compaction, rebuilt
from .logged import logged_events


@dataclass(frozen=True)
class ConversationHistory:
    """The log and the memory files are read only when something is asked that needs them."""

    workbench: Workbench
    conversation: Conversation

    def compaction(self, compaction_id: str) -> Compaction | None:
        return compaction_named(self.conversation, compaction_id)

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
    def curve(self) -> Curve:
        return curve_of(self.conversation, self.events)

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


def study_stamp(workbench: Workbench) -> object:
    """Changes when a study might be out of date."""
    return workbench.store.stamp(), stores_stamp(workbench), ledger_of(workbench).stamp()


def study_compaction(workbench: Workbench, name: str) -> tuple[ConversationHistory, Compaction]:
    conversation, compaction = find_compaction(workbench, name)
    study = ConversationHistory(workbench, conversation)
    if any(found.lost_rows is None or found.inferred for found in conversation.compactions):
        logged = read_attempts(study.events, workbench.now())
        study = ConversationHistory(workbench, rebuilt(workbench, conversation.sessions, conversation.rows, logged))
    return study, study.compaction(compaction.id) or compaction


def export_compaction(
    study: ConversationHistory, compaction: Compaction, reveal: bool, path: Path | None = None
) -> Path:
    """Without a path it goes to our own folder, where a new export replaces the last."""
    study.workbench.require_writable()
    if path is not None and (path.exists() or path.is_symlink()):
        raise RefusedError(f"{path} exists, and was left as it is.", "Choose another name.")
    path = path or study.workbench.home.our_folder / "exports" / f"compaction-{compaction.id}.md"
    write_atomically(path, as_markdown(study.conversation, compaction, reveal).encode("utf-8", "backslashreplace"))
    return path


class HistoryCache:
    """Keeps the last conversation at hand, since its compactions tend to be opened one after another."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._last: tuple[object, ConversationHistory] | None = None

    def open(self, compaction_id: str) -> tuple[ConversationHistory, Compaction]:
        stamp = study_stamp(self._workbench)
        if self._last and self._last[0] == stamp and (compaction := self._last[1].compaction(compaction_id)):
            return self._last[1], compaction
        study, compaction = study_compaction(self._workbench, compaction_id)
        self._last = stamp, study
        return study, compaction

    def count_missing(self, first: ConversationHistory, compaction_ids: Iterable[str]) -> Iterator[dict[str, int]]:
        """`missing_rules` for one study, and then for the conversation of each of these compactions."""
        counted = first.missing_rules()
        yield dict(counted)
        for compaction_id in compaction_ids:
            if compaction_id not in counted:
                counted |= study_compaction(self._workbench, compaction_id)[0].missing_rules()
                yield dict(counted)
