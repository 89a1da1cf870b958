"""Runs stored history through the pruner, newest conversation first. It writes nothing."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation, RewriteKind
from ...engine.conversation.sessions import Origin, Session
from ...engine.errors import BusyError, WorkbenchError
from ...engine.plugin_settings import read_plugin_settings
from ...engine.pruning.arrival import is_a_view, pruned_id
from ...engine.pruning.model import apportion
from ...engine.pruning.request import label_of
from ...engine.savings.model import Owner, ReplayProgress, SavingsEntry, SavingsOrigin, SavingsReport, Tally
from ...engine.savings.replay import StoredResult, freed_by_a_pass, results_in
from ...engine.tokens import estimate_tokens
from ...engine.values import digest
from ...engine.yielding import yield_to_ui
from ...hermes.store.messages import messages_of
from ...hermes.store.sessions import newest_sessions, session_count
from ..context import Workbench
from ..conversations import read_conversation
from ..plugin.records import sessions_with_masks
from .scope import Scope

ROW_PREFIX = "r"
FIRST_MESSAGES = 20_000
"""Unless asked for everything, a replay ends with the conversation that takes it past this many."""
_REPORT_EVERY_S = 0.25
_PAGE = 200
_RETRIES = 2


def replay(workbench: Workbench, scope: Scope, limit: int | None = FIRST_MESSAGES) -> Iterator[SavingsReport]:
    """Replay the store, giving the totals so far a few times a second, and then the last. Stop iterating to cancel."""
    run, due = _Replay(workbench, scope), time.monotonic() + _REPORT_EVERY_S
    for _ in run.steps(limit):
        if time.monotonic() >= due:
            yield run.report()
            due = time.monotonic() + _REPORT_EVERY_S
    yield run.report()


class _Replay:
    def __init__(self, workbench: Workbench, scope: Scope) -> None:
        config = workbench.config()
        self._workbench, self._scope = workbench, scope
        self._settings = read_plugin_settings(config.data)[0]
        self._chosen = scope.sessions(workbench)
        self._stored = len(self._chosen) if self._chosen else session_count(workbench.store)
        self._tally = Tally(SavingsOrigin.REPLAY)
        self._seen: set[str] = set()
        self._with_masks = sessions_with_masks(workbench)
        self._messages = self._results = self._tokens = self._compactions = self._aged = 0
        self._complete = False
        self._problems = {"Config": str(config.error)} if config.error else {}

    def report(self) -> SavingsReport:
        read = len(self._seen)
        progress = ReplayProgress(
            self._messages,
            self._results,
            self._tokens,
            read,
            max(read, self._stored),
            self._complete,
            self._compactions,
            self._aged,
        )
        return replace(
            self._tally.report(), progress=progress, problems=dict(self._problems), sessions=frozenset(self._seen)
        )

    def steps(self, limit: int | None) -> Iterator[None]:
        try:
            for session in self._chosen or self._newest_first():
                if session.id in self._seen:
                    continue
                if limit is not None and self._messages >= limit:
                    return
                if not self._scope.covers(session.ended_at or self._workbench.now()):
                    self._stored -= 1
                    continue
                yield from self._read(self._conversation(session), session)
            self._complete = True
        except WorkbenchError as error:
            if not self._seen:
                raise
            self._problems["Store"] = str(error)

    def _conversation(self, session: Session) -> Conversation:
        """Read a conversation, with retries. One commit by Hermes at the wrong moment should not end a long replay."""
        for _ in range(_RETRIES):
            with suppress(BusyError):
                return read_conversation(self._workbench, session)
        return read_conversation(self._workbench, session)

    def _newest_first(self) -> Iterator[Session]:
        offset = 0
        while page := newest_sessions(self._workbench.store, _PAGE, offset):
            yield from page
            offset += len(page)

    def _read(self, conversation: Conversation, entered_at: Session) -> Iterator[None]:
        # Two heirs of one rotation share their ancestors, which are counted with the first.
        folders = {s.id: s.cwd for s in conversation.sessions if s.id not in self._seen}
        self._seen.update(folders, [entered_at.id])
        owner = self._scope.owner(self._workbench.store, conversation.sessions)
        inherited = self._inherited(conversation.sessions[0])
        project = self._scope.display_text(next(filter(None, (s.cwd for s in reversed(conversation.sessions))), ""))
        originals = {message.row_id for message in conversation.originals() if message.session_id in folders}
        self._messages += sum(message.session_id in folders for message in conversation.rows)
        on_arrival: dict[str, str] = {}
        viewed: set[tuple[str, str]] = set()
        for result in results_in(conversation.rows):
            if result.message.row_id not in originals:
                continue
            if inherited and inherited[name := _identity(result)] > 0:
                inherited[name] -= 1
            elif self._scope.covers(result.message.time):
                if (shorter := self._count(result, owner, project, viewed)) is not None:
                    on_arrival[result.text] = shorter
                yield
        # A pass at the end of each stretch finds all that earlier ones would have. Micro passes end no stretch.
        due = [
            each.before
            for each in conversation.compactions
            if each.kind is RewriteKind.SUMMARY and each.continues_in in folders and self._scope.covers(each.time)
        ]
        self._compactions += len(due)
        if (live := conversation.live) and live[-1].session_id in folders and self._scope.covers(live[-1].time):
            due.append(live)
        # The plugin's own record has what it has masked.
        if self._with_masks.isdisjoint(folders):
            yield from self._age(conversation, due, on_arrival)
        yield

    def _age(
        self, conversation: Conversation, due: Sequence[Sequence[Message]], on_arrival: dict[str, str]
    ) -> Iterator[None]:
        first = conversation.original_rows()
        counted: set[int | None] = set()
        for context in due:
            for row_id, tokens in freed_by_a_pass(context, on_arrival, self._settings).items():
                if (original := first[row_id].row_id if row_id in first else row_id) not in counted:
                    counted.add(original)
                    self._aged += tokens
            yield

    def _inherited(self, session: Session) -> Counter[tuple[str | None, str]]:
        """The results that a branch begins with, as copies of its parent's."""
        if session.origin is not Origin.BRANCH or session.parent_id is None:
            return Counter()
        results = results_in(messages_of(self._workbench.store, session.parent_id))
        return Counter(map(_identity, results))

    def _count(self, result: StoredResult, owner: Owner, project: str, viewed: set[tuple[str, str]]) -> str | None:
        """Add a result to the totals.

        Gives the shorter text, if it would have been cut. What was `viewed` and cut comes whole the next time.
        """
        yield_to_ui()
        tokens, pruned = estimate_tokens(result.text), result.pruned(self._settings)
        self._results += 1
        self._tokens += tokens
        if pruned_id(pruned.result) and is_a_view(result.tool, result.args):
            if (view := (result.tool, label_of(result.args))) in viewed:
                return None
            viewed.add(view)
        if pruned.saved:
            entry = SavingsEntry(
                id=f"{ROW_PREFIX}{result.message.row_id}",
                owner=owner,
                time=result.message.time,
                project=project,
                strategies=apportion(max(0, tokens - estimate_tokens(pruned.result)), pruned.saved),
                tool=result.tool,
                subject=label_of(result.args),
                chars=sum(pruned.saved.values()),
            )
            self._tally.add(entry)
        return pruned.result if pruned.saved else None


def _identity(result: StoredResult) -> tuple[str | None, str]:
    return result.message.tool_call_id, digest(result.text)
