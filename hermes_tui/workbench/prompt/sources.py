"""The conversation to explain, and what can be learned about it. Each source fails alone."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...engine.conversation.logs.events import Request
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation
from ...engine.conversation.requests import ModelRequest
from ...engine.conversation.sessions import Origin, Session, job_id
from ...engine.errors import explain
from ...engine.prompt.cuts import LOCAL_PLATFORMS
from ...engine.prompt.saved_sizes import SavedSizes, read_saved_sizes
from ...engine.prompt.schemas import FirstRequest, read_first_request
from ...files import read_named
from ...hermes.home import RULES_FILES
from ...hermes.log import Log, failed_checks, open_log
from ...hermes.probe.runner import ProbeError
from ...hermes.store.messages import messages_of
from ...hermes.store.sessions import find_session, lineage_of, newest_of_each_source, system_prompt_of
from ..context import Workbench
from ..conversations import logged_events, read_title, record_of
from ..plugin.records import masks_of
from ..probe import NoHermesError, probe_of
from ..problems import Problems
from ..roster import newest_session

PLATFORMS = (
    "cli",
    "tui",
    "telegram",
    "discord",
    "slack",
    "whatsapp",
    "signal",
    "matrix",
    "email",
    "cron",
    "api_server",
)
_RECENT = 200


@dataclass(frozen=True)
class PromptQuestion:
    """Which prompt to explain, and how. With nothing set: the newest conversation, or a fresh one if there is none."""

    session: str | None = None
    fresh: bool = False
    platform: str | None = None
    cwd: Path | None = None
    sizes_file: Path | None = None
    quick: bool = False
    """Leave out what takes seconds: asking Hermes, and counting use."""
    refresh: bool = False
    start_servers: bool = True
    """Whether stdio MCP servers may be started to list their tools. Under --read-only they never are."""


def recent_conversations(workbench: Workbench, platform: str | None = None) -> list[Session]:
    """The recent conversations, newest first, without subagents or sessions that a rotation has replaced.

    Of a cron job it has only the last run.
    """
    found: dict[str, Session] = {}
    for session in newest_of_each_source(workbench.store, _RECENT):
        is_listed = session.origin is not Origin.DELEGATION and session.end_reason != "compression"
        if is_listed and platform in {None, session.platform}:
            found.setdefault(job_id(session.id) or session.id, session)
    return [replace(each, title=read_title(workbench.store, each)) for each in islice(found.values(), _RECENT)]


class PromptSources:
    """Reads what the store, the log and Hermes know of one prompt, each when it is first needed."""

    def __init__(self, workbench: Workbench, question: PromptQuestion) -> None:
        self.workbench, self.question = workbench, question
        self.problems = Problems()
        self.attempt = self.problems.attempt
        self.no_hermes: NoHermesError | None = None
        self.config = workbench.config()
        if self.config.error:
            self.problems["config.yaml"] = self.config.error
        file = question.sizes_file
        self.sizes: SavedSizes | None = read_saved_sizes(read_named(file), str(file)) if file else None
        found = self._session()
        self.session = found and replace(found, title=read_title(self.workbench.store, found))
        known = self.session or self.sizes
        self.platform = (question.platform or (known.platform if known else "") or "cli").lower()

    def _session(self) -> Session | None:
        if self.question.session:
            return find_session(self.workbench.store, self.question.session)
        if self.question.fresh:
            return None
        return self.attempt("state.db", self._newest)

    def _newest(self) -> Session | None:
        newest, platform = newest_session(self.workbench), self.question.platform
        if newest is None or platform in {None, newest.platform}:
            return newest
        recent = recent_conversations(self.workbench, platform)
        return next((session for session in recent if session.api_calls), recent[0] if recent else None)

    @cached_property
    def cwd(self) -> Path:
        """The conversation's working folder, on which rules files and the coding brief depend."""
        if self.question.cwd:
            return self.question.cwd.absolute()
        local = self.platform in LOCAL_PLATFORMS
        usual = self.session.cwd if self.session else None if local else str(self.config.get("terminal.cwd", ""))
        with suppress(OSError, RuntimeError, ValueError):
            if (folder := Path(usual or "").expanduser()).is_absolute() and folder.is_dir():
                return folder
        return Path.cwd() if local else Path.home()

    @cached_property
    def request(self) -> FirstRequest | None:
        """A new conversation like this one, as Hermes would open it today."""
        if self.question.quick or self.sizes:
            return None
        try:
            return self.ask()
        except NoHermesError as error:
            self.no_hermes = error
        except (ProbeError, OSError) as error:
            self.problems["Hermes"] = explain(error)
        return None

    @property
    def mcp_cache(self) -> Path:
        """Where newer builds keep the tools that each MCP server last offered."""
        return self.workbench.home.path / "cache" / "mcp_schema_cache.json"

    def ask(self, config_text: str | None = None) -> FirstRequest:
        model = self.session.model if self.session and self.session.model != self.config.model else ""
        arguments = {"platform": self.platform, "cwd": str(self.cwd), "model": model, "each_cut": config_text is None}
        start = self.question.start_servers and not self.workbench.read_only and bool(self.config.get("mcp_servers"))
        arguments |= {"mcp_cache": str(self.mcp_cache), "start_servers": start}
        files = [
            self.mcp_cache,
            *(self.cwd / name for name in RULES_FILES),
            *sorted(self.cwd.glob(".cursor/rules/*.mdc")),
        ]
        answer = probe_of(self.workbench).run(
            "first_request", arguments, config_text=config_text, depends_on=files, refresh=self.question.refresh
        )
        return read_first_request(answer)

    @cached_property
    def system_prompt(self) -> str | None:
        session = self.session
        return self.attempt("state.db", lambda: system_prompt_of(self.workbench.store, session.id)) if session else None

    @cached_property
    def messages(self) -> list[Message] | None:
        """The messages in context as they are sent, with our plugin's masks."""
        if (session := self.session) is None:
            return []
        return self.attempt("state.db", lambda: self._as_sent(session))

    def _as_sent(self, session: Session) -> list[Message]:
        stored = messages_of(self.workbench.store, session.id, live_only=True)
        if (masks := masks_of(self.workbench, [each.id for each in self._lineage])) is None:
            return stored
        from ...engine.pruning.aging.masks import with_masks

        answered = max((message.time or 0 for message in stored if message.role == "assistant"), default=0)
        return with_masks(stored, masks.at(answered))

    @cached_property
    def opener(self) -> Session | None:
        """The session that began the conversation, before any rotation."""
        return self.attempt("state.db", lambda: self._lineage[0]) if self.session else None

    @cached_property
    def _lineage(self) -> list[Session]:
        return lineage_of(self.workbench.store, self.session) if self.session else []

    @cached_property
    def _log(self) -> Log:
        return open_log(self.workbench.home, self.workbench.store)

    @cached_property
    def first_request(self) -> Request | None:
        if (opener := self.opener) is None:
            return None
        return self.attempt("agent.log", lambda: self._log.first_request(opener.id, opener.started_at))

    @cached_property
    def last_request(self) -> ModelRequest | None:
        """The newest request, unless its size is unknown or a compaction has replaced what it held."""
        if (session := self.session) is None or not (live := tuple(self.messages or ())):
            return None
        events = self.attempt("agent.log", lambda: logged_events(self.workbench, [session], 300)) or []
        in_context = Conversation((session,), live, (), live)
        record = self.attempt("state.db", lambda: record_of(self.workbench, in_context, events))
        return record.reported_request if record else None

    @cached_property
    def failed_checks(self) -> set[str]:
        opener = self.opener
        return (self.attempt("agent.log", lambda: failed_checks(self._log, opener)) if opener else None) or set()
