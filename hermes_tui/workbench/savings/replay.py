"""Runs stored history through the pruner, newest conversation first. It writes nothing."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ...engine.errors import WorkbenchError
from ...engine.history.model import Conversation
from ...engine.messages import digest
from ...engine.plugin_settings import read_plugin_settings
from ...engine.pruning.model import apportion
from ...engine.pruning.request import subject_of
from ...engine.savings.model import Entry, Owner, Progress, Report, Source
from ...engine.savings.replay import StoredResult, results_in
from ...engine.savings.tally import Tally
from ...engine.sessions import Origin, Session
from ...engine.tokens import estimate_tokens
from ...hermes.store.messages import messages_of
from ...hermes.store.sessions import newest_sessions, session_count
from ..context import Workbench
from ..history.conversations import read_conversation
from .scope import Scope

ROW_PREFIX = "r"
FIRST_MESSAGES = 20_000
"""Unless asked for everything, a replay ends with the conversation that takes it past this many."""
_REPORT_EVERY_S = 0.25
_PAGE = 200


def replay(workbench: Workbench, scope: Scope, limit: int | None = FIRST_MESSAGES) -> Iterator[Report]:
    """Gives the totals so far a few times a second, and then the last. Stop iterating to cancel."""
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
        self._tally = Tally(Source.REPLAY)
        self._seen: set[str] = set()
        self._messages = self._results = self._tokens = 0
        self._complete = False
        self._problems = {"Config": str(config.error)} if config.error else {}

    def report(self) -> Report:
        read = len(self._seen)
        progress = Progress(self._messages, self._results, self._tokens, read, max(read, self._stored), self._complete)
        return replace(self._tally.report(), progress=progress, problems=dict(self._problems))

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
                yield from self._read(read_conversation(self._workbench, session), session)
            self._complete = True
        except WorkbenchError as error:
            if not self._seen:
                raise
            self._problems["Store"] = str(error)

    def _newest_first(self) -> Iterator[Session]:
        offset = 0
        while page := newest_sessions(self._workbench.store, _PAGE, offset):
            yield from page
            offset += len(page)

    def _read(self, conversation: Conversation, entered_at: Session) -> Iterator[None]:
        # Two heirs of one rotation share their ancestors, which are counted with the first.
        folders = {s.id: s.cwd for s in conversation.sessions if s.id not in self._seen}
        self._seen.update(folders, [entered_at.id])
        owner, inherited = self._scope.owner(conversation.sessions), self._inherited(conversation.sessions[0])
        project = self._scope.tidy(next(filter(None, (s.cwd for s in reversed(conversation.sessions))), ""))
        originals = {message.row_id for message in conversation.originals() if message.session_id in folders}
        self._messages += sum(message.session_id in folders for message in conversation.rows)
        for result in results_in(conversation.rows):
            if result.message.row_id not in originals:
                continue
            if inherited and inherited[name := _identity(result)] > 0:
                inherited[name] -= 1
            elif self._scope.covers(result.message.time):
                self._count(result, owner, project)
                yield
        yield

    def _inherited(self, session: Session) -> Counter[tuple[str | None, str]]:
        """A branch begins with copies of its parent's messages."""
        if session.origin is not Origin.BRANCH or session.parent_id is None:
            return Counter()
        results = results_in(messages_of(self._workbench.store, session.parent_id))
        return Counter(map(_identity, results))

    def _count(self, result: StoredResult, owner: Owner, project: str) -> None:
        tokens, pruned = estimate_tokens(result.text), result.pruned(self._settings)
        self._results += 1
        self._tokens += tokens
        if pruned.saved:
            entry = Entry(
                id=f"{ROW_PREFIX}{result.message.row_id}",
                owner=owner,
                time=result.message.time,
                project=project,
                strategies=apportion(max(0, tokens - estimate_tokens(pruned.result)), pruned.saved),
                tool=result.tool,
                subject=subject_of(result.args),
                chars=sum(pruned.saved.values()),
            )
            self._tally.add(entry)


def _identity(result: StoredResult) -> tuple[str | None, str]:
    return result.message.tool_call_id, digest(result.text)
