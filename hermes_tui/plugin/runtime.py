"""The loaded plugin: what each feature is handed, and where it attaches itself."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import PluginSettings
from ..engine.secrets.masking import mask_secrets, withhold_credentials
from ..ledger.database import Ledger
from . import host
from .attempt import PendingCompaction
from .conversations import Conversations, RunningConversation
from .host import Row
from .host.names import lacking

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("hermes_plugins.hermes_tui")


@dataclass(frozen=True)
class ActionCall:
    """A request through /workbench or the tool."""

    conversation: RunningConversation | None
    """None where Hermes does not say whose it is. Then show no message text, and change nothing."""
    text: str = ""
    id: str = ""
    offset: int = 0
    from_agent: bool = False
    lines: str = ""

    def passed_on(self, text: str) -> str:
        """Stored text as the caller may have it: masked on a screen, and exact but for credentials for the model."""
        return withhold_credentials(text) if self.from_agent else mask_secrets(text)

    def own_conversation(self) -> RunningConversation:
        if self.conversation is None:
            raise WorkbenchError(
                "Hermes does not say which conversation this came from, so nothing was shown or changed.",
                "Use hermes-tui on the machine where Hermes runs.",
            )
        return self.conversation


@dataclass(frozen=True)
class Action:
    """Something that /workbench and the tool can do."""

    run: Callable[[ActionCall], str]
    """Returns plain text. A WorkbenchError becomes the reply."""
    help: str
    """A line for /workbench help."""
    hint: str = ""
    """A few words for the tool's schema, where the name does not say it all."""


@dataclass
class Plugin:
    """The plugin's settings and conversations, and the lists to which features add their steps."""

    ctx: Any
    settings: PluginSettings
    conversations: Conversations = field(default_factory=Conversations)
    actions: dict[str, Action] = field(default_factory=dict)
    status_lines: list[Callable[[ActionCall], str]] = field(default_factory=list)
    """Each adds to the reply to `status`."""
    switched_off: dict[str, str] = field(default_factory=dict)
    """The features that could not start, each with the reason."""
    unsure_settings: tuple[str, ...] = ()
    """Arguments of Hermes' compressor that may have another value under our engine than they would without it."""
    agent_checks: list[Callable[[], None]] = field(default_factory=list)
    """Run as an agent is built, for what cannot be looked up while Hermes is loading its plugins."""

    # The steps of a compaction, in the order in which they run. One that raises is logged and passed over.
    before_compaction: list[Callable[[PendingCompaction], None]] = field(default_factory=list)
    handlers: list[Callable[[PendingCompaction], list[Row] | None]] = field(default_factory=list)
    """The first to return rows has done the compaction, and the built-in compressor is not run."""
    preparers: list[Callable[[PendingCompaction, list[Row]], list[Row]]] = field(default_factory=list)
    """Each may change what the built-in compressor is given."""
    finishers: list[Callable[[PendingCompaction, list[Row]], list[Row]]] = field(default_factory=list)
    """Each may change a result that is about to be committed."""
    after_attempt: list[Callable[[PendingCompaction, list[Row]], None]] = field(default_factory=list)
    """Told the result of every attempt. It is `attempt.messages` itself if nothing changed."""
    after_commit: list[Callable[[PendingCompaction], None]] = field(default_factory=list)
    """Hermes has stored the result, and `attempt.conversation.session_id` is where it continues."""

    @property
    def ledger(self) -> Ledger:
        """The ledger of the calling turn's home. Take it before starting a thread."""
        return Ledger(host.home())

    def start(self, feature: str, setup: Callable[["Plugin"], None]) -> bool:
        """Set a feature up, unless this Hermes lacks something that it needs."""
        try:
            if reason := lacking(feature):
                raise WorkbenchError(reason)
            setup(self)
        except Exception as error:
            self.switch_off(feature, str(error), is_bug=not isinstance(error, WorkbenchError))
        return feature not in self.switched_off

    def switch_off(self, feature: str, reason: str, *, is_bug: bool = False) -> None:
        if feature not in self.switched_off:
            self.switched_off[feature] = reason
            log.warning("hermes-tui: %s is off: %s", feature, reason, exc_info=is_bug)

    def caller(self, session_id: object) -> RunningConversation | None:
        """The conversation that a hook or tool call belongs to. None for a background review, which has none."""
        if not (session_id and isinstance(session_id, str)) or host.in_background_review():
            return None
        return self.conversations.get(session_id)

    def hook(self, name: str, callback: Callable[..., Any]) -> None:
        """Call `callback(conversation, **hook_arguments)`, except for a background review or with no session."""

        def call(**arguments: Any) -> Any:
            conversation = self.caller(arguments.get("session_id"))
            return callback(conversation, **arguments) if conversation else None

        self.ctx.register_hook(name, lambda **arguments: safely(name, call, **arguments))

    def watch_requests(self, callback: Callable[..., None]) -> None:
        """Call `callback(conversation, request, **route)` with each main request, whole, just before it is sent."""

        def watch(request: dict[str, Any], **route: Any) -> None:
            if conversation := self.caller(route.get("session_id")):
                callback(conversation, request, **route)

        def middleware(request: dict[str, Any], next_call: Callable[[Any], Any], **route: Any) -> Any:
            safely("a request", watch, request, **route)
            return next_call(request)

        # Unlike llm_request and pre_api_request, this one does not make Hermes copy the request.
        self.ctx.register_middleware("llm_execution", middleware)


def safely(what: str, step: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R | None:
    """Run a step, and on any error log it and give None. No fault of ours may fail a turn."""
    try:
        return step(*args, **kwargs)
    except WorkbenchError as error:
        log.warning("hermes-tui: passed over %s: %s", what, error)
    except Exception:
        log.warning("hermes-tui: passed over %s, because of a bug", what, exc_info=True)
    return None
