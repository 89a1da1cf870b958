"""All that the plugin uses of Hermes beyond its documented plugin API. Hermes is imported only inside functions.

This module has the process and its plugin manager. `names` lists what each feature cannot do without.
"""

import inspect
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ...engine.errors import WorkbenchError
from ...engine.lookup import find, require
from . import names

Row = dict[str, Any]
"""A message as Hermes holds it, in the chat-completions shape."""


def accepted(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the keyword arguments that the function takes."""
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in arguments.items() if takes_any or name in parameters}


def home() -> Path:
    """The calling turn's home. Ask each time: one gateway can serve several profiles."""
    return Path(require(*names.HOME)())


def config() -> dict[str, Any]:
    return dict(require(*names.CONFIG)())


@contextmanager
def store_to_read() -> Iterator[Any]:
    """A short, read-only visit to the store through Hermes' own class. None if there is no store."""
    if not (path := home() / "state.db").exists():
        yield None
        return
    with closing(require(*names.STORE)(path, read_only=True)) as store:
        yield store


def project_folder() -> str:
    """Where the calling turn's tools start."""
    return str((find("agent.runtime_cwd:resolve_agent_cwd") or Path.cwd)())


def sent_without_us(tool: str, result: str, engine: Any) -> str:
    """What Hermes would send of a result that we did not cut.

    Hermes moves a result that is large for the window to a file, and sends only its opening.
    """
    if (budget_for := find("tools.budget_config:budget_for_context_window")) is None:
        return result
    budget = budget_for(getattr(engine, "context_length", None))
    return result[: budget.preview_size] if len(result) > budget.resolve_threshold(tool) else result


def in_background_review() -> bool:
    """Whether the caller is the fork that reviews memory and skills after a turn.

    It runs under its parent's session id.
    """
    check = find(*names.IN_REVIEW)
    return bool(check and check())


def log_for(session_id: str, logger: logging.Logger, line: str) -> None:
    """Log a line under this session's tag.

    Hermes tags a line with the last conversation that ran on its thread, which in a gateway may be anybody's.
    """
    if logger.isEnabledFor(logging.INFO):
        record = logger.makeRecord(logger.name, logging.INFO, __file__, 0, line, (), None)
        vars(record)["session_tag"] = f" [{session_id}]"
        logger.handle(record)


def has_command(ctx: Any, name: str) -> bool:
    """Whether a plugin has registered this command.

    Hermes would let us overwrite another plugin's command without a word.
    """
    return name in getattr(getattr(ctx, "_manager", None), "_plugin_commands", ())


def terminal_session(ctx: Any) -> tuple[str, Any] | None:
    """The session id and store of the interactive CLI, where this process is one."""
    cli = getattr(getattr(ctx, "_manager", None), "_cli_ref", None)
    session_id = getattr(getattr(cli, "agent", None), "session_id", None) or getattr(cli, "session_id", None)
    return (session_id, getattr(cli, "_session_db", None)) if session_id else None


def gateway_session(event: Any, gateway: Any, session_store: Any) -> tuple[str, Any] | None:
    """The session id and store of the chat that a gateway message came from, if it has a conversation."""
    key_for, peek = getattr(gateway, "_session_key_for_source", None), getattr(session_store, "peek_session_id", None)
    session_id = peek(key_for(event.source)) if key_for and peek else None
    return (session_id, getattr(session_store, "_db", None)) if session_id else None


def with_content(row: Row, content: Any) -> Row:
    """A copy with new content. Hermes would otherwise go on sending the `api_content` that it sent before."""
    return {**{key: value for key, value in row.items() if key != "api_content"}, "content": content}


def redacted(text: str) -> str:
    """The text, redacted as Hermes redacts its own summaries."""
    return str(require(*names.REDACT)(text))


def is_isolated() -> bool:
    """Whether this is the separate process that `plugins.isolation: host` runs plugins in."""
    return bool(os.environ.get("HERMES_PLUGIN_HOST_PROCESS"))


def has_hook(name: str) -> bool:
    """Whether this Hermes has the hook. It warns of one that it does not know."""
    return name in (find("hermes_cli.plugins:VALID_HOOKS") or ())


def registered_engine(ctx: Any) -> Any:
    """The context engine that a plugin has registered, or None.

    Hermes has one place for an engine, and turns a second away without telling its plugin.
    """
    return getattr(getattr(ctx, "_manager", None), "_context_engine", None)


def request_middleware() -> list[Any]:
    """Every plugin's request middleware, in the order in which it runs."""
    source = require(*names.MIDDLEWARE_LIST)
    if inspect.signature(source).parameters:
        return list(source("llm_execution"))
    if (by_kind := getattr(source(), "_middleware", None)) is None:
        raise WorkbenchError("this Hermes does not show the order of its middleware")
    return list(by_kind.get("llm_execution", ()))
