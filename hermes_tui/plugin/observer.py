"""Follows and audits an agent whose context engine is not ours, without taking any part in its compactions.

Middleware shows which agent runs a conversation. Hermes' log records and its `post_compaction` hook say when it
compacts and how that ended, and its store says what became of each message.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ..engine.compaction.audit import Audit, audit_messages
from ..engine.conversation.messages import Message, rough_size
from ..engine.conversation.model import Compaction, Status
from ..engine.plugin_settings import BUILT_IN, PLUGIN_NAME
from ..engine.values import json_object, positive_integer
from ..ledger.audits import add_audit
from . import host
from .attempt import PendingCompaction
from .compaction import notify
from .conversations import RunningConversation
from .host import agent as host_agent
from .host import compressor as host_compressor
from .runtime import Plugin, safely
from .stored import is_stored, stored

_LOGGER = "agent.conversation_compression"
_STARTED, _DONE = "context compression started:", "context compression done:"
_TELEMETRY = "context compression attempt telemetry:"


@dataclass
class _ObservedAttempt:
    """An attempt that is not in the ledger yet."""

    session_id: str
    engine: Any
    began: float | None = None
    ended: float | None = None
    manual: bool = False
    tokens: int | None = None
    committed: bool = False
    failed: bool = False
    reason: str = ""
    only_counted: bool = False
    """Nothing has said that it was stored, so an older compaction in the store must not be taken for it."""


@dataclass
class _ObserverState:
    attempt: _ObservedAttempt | None = None
    last_audited: str | None = None
    """The id of a stored compaction."""


class Observer(logging.Handler):
    """Follows compactions through requests, hooks and log records."""

    def __init__(self, plugin: Plugin) -> None:
        super().__init__()
        self._plugin, self._home = plugin, host.home()
        self._counts: WeakKeyDictionary[Any, tuple[RunningConversation, int]] = WeakKeyDictionary()
        """How often each engine had compacted when it was last seen."""

    def request(self, conversation: RunningConversation, *_: Any, **__: Any) -> None:
        agent = host_agent.calling_agent()
        if agent and agent.session_id == conversation.session_id and self._follow(conversation, agent):
            self.record_attempt(self._count(conversation, agent.context_compressor))

    def turn_ended(self, conversation: RunningConversation, **_: Any) -> None:
        if (engine := conversation.engine) is not None and engine.name != PLUGIN_NAME:
            conversation = self._count(conversation, engine)
        self.record_attempt(conversation)

    def compacted(self, conversation: RunningConversation, old_session_id: str | None = None, **details: Any) -> None:
        """The `post_compaction` hook. It also fires for the small rewrites between attempts, which are not audited."""
        earlier = self._plugin.caller(old_session_id) or conversation
        if (engine := earlier.engine) is None or engine.name == PLUGIN_NAME:
            return
        self._count(conversation, engine)
        if (seen := earlier.state(_ObserverState).attempt) and (seen.committed or not seen.ended):
            self._commit(earlier, seen, conversation.session_id)
            seen.tokens = seen.tokens or positive_integer(details.get("before_tokens"))
            self.record_attempt(earlier)

    def handle(self, record: logging.LogRecord) -> bool:
        """Read a log record. It stands in place of `emit`, which would hold one lock for all conversations."""
        # One gateway can serve several profiles, each with a plugin of its own.
        if str(record.msg).startswith((_STARTED, _DONE, _TELEMETRY)) and host.home() == self._home:
            safely("a compaction's log line", self._read, record.getMessage())
        return True

    def _read(self, line: str) -> None:
        agent = host_agent.calling_agent()
        if agent is None or (conversation := self._plugin.caller(agent.session_id)) is None:
            return
        engine = agent.context_compressor
        if not line.startswith(_STARTED):
            # After a rotation the agent has a new session id, and the engine still leads to the old one.
            self._ended(self._counts.get(engine, (conversation,))[0], agent.session_id, line)
        elif self._follow(conversation, agent):
            conversation = self._count(conversation, engine)
            safely("an audit", self.record_attempt, conversation)
            call = host_agent.compaction_under_way()
            manual, tokens = bool(call.get("force")), positive_integer(call.get("approx_tokens"))
            conversation.state(_ObserverState).attempt = _ObservedAttempt(
                agent.session_id, engine, time.time(), None, manual, tokens
            )
            attempt = PendingCompaction(
                conversation, engine, list(call.get("messages") or ()), tokens, None, manual, ""
            )
            notify(self._plugin.before_compaction, attempt)

    def _ended(self, conversation: RunningConversation, session_id: str, line: str) -> None:
        if (seen := conversation.state(_ObserverState).attempt) is None or (seen.ended and not seen.committed):
            return
        telemetry = json_object(line.removeprefix(_TELEMETRY)) if line.startswith(_TELEMETRY) else {}
        if line.startswith(_DONE) or telemetry.get("commit_status") == "committed":
            self._commit(conversation, seen, session_id)
        elif not seen.committed:
            seen.ended, seen.reason = time.time(), str(telemetry.get("failure_class") or "")
            seen.failed = host_compressor.was_aborted(seen.engine)

    def _commit(self, conversation: RunningConversation, seen: _ObservedAttempt, session_id: str) -> None:
        seen.committed, seen.ended = True, seen.ended or time.time()
        self._plugin.conversations.rotate(conversation, session_id)

    def _follow(self, conversation: RunningConversation, agent: Any) -> bool:
        """Attach the agent's engine and store to the conversation.

        False for our own engine, which joins its conversation and audits by itself.
        """
        if agent.context_compressor.name == PLUGIN_NAME:
            return False
        conversation.attach(agent.context_compressor)
        conversation.store = host_agent.store_of(agent) or conversation.store
        return True

    def _count(self, conversation: RunningConversation, engine: Any) -> RunningConversation:
        """Note a compaction that only the engine's count shows.

        Where Hermes logs nothing below a warning, only the engine's own count shows that it has compacted.

        Gives the conversation that the engine serves, which after an unseen rotation is the earlier one.
        """
        count = getattr(engine, "compression_count", 0)
        earlier, before = self._counts.get(engine, (conversation, 0))
        state = earlier.state(_ObserverState)
        if count > before and not (state.attempt and state.attempt.ended):
            # An engine also counts a result that Hermes then refuses.
            state.attempt = state.attempt or _ObservedAttempt(earlier.session_id, engine)
            state.attempt.only_counted = True
            self._commit(earlier, state.attempt, conversation.session_id)
            conversation = earlier
        elif earlier is not conversation:
            earlier.detach(engine)
        self._counts[engine] = (conversation, count)
        return conversation

    def record_attempt(self, conversation: RunningConversation) -> None:
        """Record the last attempt. It waits for the next step, since Hermes may store the rows after it has logged."""
        state = conversation.state(_ObserverState)
        seen, state.attempt = state.attempt, None
        if seen is None or not is_stored(conversation):
            return
        past = stored(conversation)
        if not seen.committed:
            failed = seen.failed or (not seen.ended and host_compressor.was_aborted(seen.engine))
            add_audit(self._plugin.ledger, _audit(seen, Status.FAILED if failed else Status.NO_EFFECT, past.live))
            return
        made = past.compactions[-1] if past.compactions else None
        answered_since = made and any(row.role == "assistant" for row in past.live[len(made.after) :])
        if made and made.id != state.last_audited and not (seen.only_counted and answered_since):
            state.last_audited = made.id
            add_audit(self._plugin.ledger, _audit(seen, made.status, made.before, made))


def _audit(seen: _ObservedAttempt, status: Status, before: Sequence[Message], made: Compaction | None = None) -> Audit:
    after = made.after if made else before
    messages = audit_messages(before, [outcome.copy for outcome in made.outcomes] if made else before)
    return Audit(
        session_id=made.session_id if made else seen.session_id,
        time=seen.ended or seen.began or time.time(),
        seconds=seen.ended - seen.began if seen.began and seen.ended else 0.0,
        manual=seen.manual,
        path="built-in" if seen.engine.name == BUILT_IN else str(seen.engine.name),
        reason=seen.reason,
        status=status,
        context_tokens=seen.tokens,
        tokens_before=sum(message.tokens for message in messages),
        tokens_after=rough_size(after),
        messages_after=len(after),
        messages=messages,
        continues_in=made.continues_in if made else None,
    )


def setup(plugin: Plugin) -> None:
    observer, logger = Observer(plugin), logging.getLogger(_LOGGER)
    observer.name = f"{PLUGIN_NAME} {host.home()}"
    # Hermes can load its plugins again in the same process.
    for earlier in [handler for handler in logger.handlers if handler.name == observer.name]:
        logger.removeHandler(earlier)
    logger.addHandler(observer)
    if on_unload := getattr(plugin.ctx, "on_unload", None):
        on_unload(lambda: logger.removeHandler(observer))
    plugin.watch_requests(observer.request)
    plugin.hook("on_session_end", observer.turn_ended)
    plugin.hook("on_session_finalize", observer.turn_ended)
    if host.has_hook("post_compaction"):
        plugin.hook("post_compaction", observer.compacted)
