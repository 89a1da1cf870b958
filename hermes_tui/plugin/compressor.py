"""The context engine: Hermes' own compressor, set up as Hermes would set it up, with the plugin's steps around it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..engine.compaction.trigger import CompressionSettings, read_compression_settings
from ..engine.plugin_settings import PLUGIN_NAME, unsure_sentence
from . import host
from .attempt import POSITION, PendingCompaction, numbered, unnumbered
from .compaction import compact, notify
from .conversations import RunningConversation
from .host import Row
from .host import agent as host_agent
from .host import compressor as host_compressor
from .runtime import Plugin, log, safely

if TYPE_CHECKING:
    from agent.context_compressor import ContextCompressor
else:
    ContextCompressor = host_compressor.compressor_class()

# Given a window, the constructor does not go and ask the provider for one.
_ANY_WINDOW = 256_000


class WorkbenchCompressor(ContextCompressor):  # type: ignore[misc]
    """The context engine that the plugin registers. Each agent gets a copy."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        self.bound_session = ""
        self._conversation: RunningConversation | None = None
        """Held, so that it lasts for as long as its agent."""
        self._attempt: PendingCompaction | None = None
        self._uncommitted: PendingCompaction | None = None
        self.compression_settings = CompressionSettings()
        super().__init__(model="", config_context_length=_ANY_WINDOW, quiet_mode=True)

    @property
    def name(self) -> str:
        return PLUGIN_NAME

    @property
    def tail_trigger(self) -> int:
        """The trigger that the tail was sized on. A small summarizer lowers the real one, but not this."""
        return int(self.tail_token_budget / self.summary_target_ratio + 0.5)

    def __deepcopy__(self, memo: dict[int, Any]) -> "WorkbenchCompressor":
        """A fresh engine that shares only the plugin. Hermes copies the registered engine for each agent."""
        return type(self)(self.plugin)

    def update_model(self, model: str, context_length: int, *args: Any, **route: Any) -> None:
        if self.model or args:
            super().update_model(model, context_length, *args, **host.accepted(super().update_model, route))
        else:
            # An agent's first call stands for the constructor call that the built-in compressor gets.
            self._configure({"model": model, "context_length": context_length, **route})

    def _configure(self, route: dict[str, Any]) -> None:
        """Take on the state of the compressor that this agent would have had."""
        config, agent = safely("the compression settings", host.config) or {}, host_agent.calling_agent(self)
        self.compression_settings = read_compression_settings(config)
        if stock := safely("asking Hermes for its settings", host_compressor.as_hermes_builds_it, agent):
            self.__dict__.update(vars(stock))
            self.plugin.unsure_settings = ()
        else:
            super().__init__(**host.accepted(super().__init__, host_compressor.arguments_from(config, agent, route)))
            unsure = tuple(host_compressor.unknown_arguments())
            if unsure != self.plugin.unsure_settings:
                log.warning("hermes-tui: %s", unsure_sentence(unsure))
            self.plugin.unsure_settings = unsure
        notify(self.plugin.agent_checks)

    def bind_session_state(self, session_db: Any = None, session_id: str = "") -> None:
        super().bind_session_state(session_db, session_id)
        safely("a new session", self._join, session_db, session_id)

    def _join(self, store: Any, session_id: str) -> None:
        if self._conversation:
            self._conversation.detach(self)
        self.bound_session = session_id or ""
        self._conversation = conversation = self.plugin.caller(session_id)
        if conversation:
            conversation.attach(self)
            conversation.store = store or conversation.store

    def on_session_start(self, session_id: str, **details: Any) -> None:
        committed = self._uncommitted if details.get("boundary_reason") == "compression" else None
        self._uncommitted = None
        if committed:
            self.plugin.conversations.rotate(committed.conversation, session_id)
        super().on_session_start(session_id, **details)
        if committed:
            notify(self.plugin.after_commit, committed)

    def compress(
        self, messages: list[Row], current_tokens: int | None = None, focus_topic: str | None = None, **options: Any
    ) -> list[Row]:
        compress, options = super().compress, {"focus_topic": focus_topic, **options}
        arguments = host.accepted(compress, {"current_tokens": current_tokens, **options})

        def built_in(rows: list[Row]) -> list[Row]:
            return list(compress(rows, **arguments))

        attempt = safely("a compaction", self._begin, messages, current_tokens, options)
        if attempt is None:
            return built_in(messages)
        aborts = getattr(self, "abort_on_summary_failure", False)
        self._attempt = attempt
        try:
            result = compact(self.plugin, attempt, built_in)
        finally:
            self._attempt, self.abort_on_summary_failure = None, aborts
        self._uncommitted = None if result is attempt.messages else attempt
        if not self._uncommitted:
            return messages
        if result[-1].get(POSITION) == len(messages) - 1 and messages[-1].get("role") == "user":
            safely("a request's uid", host_compressor.share_uid, messages[-1], result[-1])
        return unnumbered(result)

    def _begin(self, messages: list[Row], tokens: int | None, options: dict[str, Any]) -> PendingCompaction | None:
        if (conversation := self.plugin.caller(self.bound_session)) is None:
            return None
        focus, manual, memory = options.get("focus_topic"), bool(options.get("force")), options.get("memory_context")
        return PendingCompaction(conversation, self, numbered(messages), tokens, focus, manual, memory or "")

    def summarize(self, auxiliary: Callable[[list[Row]], str | None], rows: list[Row]) -> str | None:
        if self._attempt and self._attempt.keep_history_on_failure:
            self.abort_on_summary_failure = True
        # Hermes sizes the summary on the rows' Python form, our positions included.
        return auxiliary(unnumbered(rows))


def setup(plugin: Plugin) -> None:
    plugin.start(
        "summaries", lambda _: host_compressor.route_summaries(WorkbenchCompressor, WorkbenchCompressor.summarize)
    )
    plugin.ctx.register_context_engine(WorkbenchCompressor(plugin))
