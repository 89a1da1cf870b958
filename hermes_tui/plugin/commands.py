"""The two ways to reach the plugin's actions: /workbench for people, and one tool for the agent."""

import asyncio
import json
from collections.abc import Mapping
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from ..engine.config_edits import value_at
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import TOOL_NAME
from ..engine.values import positive_integer
from . import host
from .conversations import RunningConversation
from .runtime import Action, ActionCall, Plugin, log, safely

COMMAND = "workbench"
# Each is another plugin's command, and stays that plugin's while it is enabled.
_ALIASES = {"context-tuner": {"context-tuner", "hermes-context-tuner"}, "hmc": {"hermes-context-manager", "hmc"}}
_arrival: ContextVar[tuple[Any, Any, Any, Any]] = ContextVar("gateway_arrival", default=(None, None, None, None))


def setup_command(plugin: Plugin) -> None:
    plugin.ctx.register_hook("pre_gateway_dispatch", _note_arrival)
    enabled = _enabled_plugins()
    free = [name for name, owners in _ALIASES.items() if not (enabled & owners or host.has_command(plugin.ctx, name))]
    for name in (COMMAND, *(alias for alias in free if alias != "hmc" or plugin.settings.prune)):
        description = "Context status, compactions and missing rules" if name == COMMAND else f"Same as /{COMMAND}"
        plugin.ctx.register_command(name, partial(run_command, plugin), description, "[action]")


def _enabled_plugins() -> set[str]:
    lists = (value_at(host.config(), ("plugins", key)) for key in ("enabled", "disabled"))
    on, off = ({str(name).replace("_", "-") for name in names} if isinstance(names, list) else set() for names in lists)
    return on - off


def setup_tool(plugin: Plugin) -> None:
    plugin.ctx.register_tool(TOOL_NAME, TOOL_NAME, tool_schema(plugin.actions), partial(run_tool, plugin))


def setup_skill(plugin: Plugin) -> None:
    plugin.ctx.register_skill("context", Path(__file__).with_name("skill") / "SKILL.md")


def tool_schema(actions: Mapping[str, Action]) -> dict[str, Any]:
    hints = " ".join(f"{name}: {action.hint}." for name, action in actions.items() if action.hint)
    properties = {
        "action": {"type": "string", "enum": list(actions)},
        "text": {"type": "string"},
        "id": {"type": "string"},
        "lines": {"type": "string", "description": "120-180"},
        "offset": {"type": "integer", "description": "Continue a long reply"},
    }
    return {
        "name": TOOL_NAME,
        "description": f"Inspect this conversation's context and get back what left it. {hints}",
        "parameters": {"type": "object", "properties": properties, "required": ["action"]},
    }


def run_command(plugin: Plugin, arguments: str = "") -> str:
    name, text = [*arguments.split(None, 1), "", ""][:2]
    if name.lower() == "help":
        width = max(map(len, plugin.actions))
        return "\n".join(f"/{COMMAND} {name:{width}}  {action.help}" for name, action in plugin.actions.items())
    try:
        return _run(
            plugin,
            name or "status",
            ActionCall(safely("a command's conversation", _command_conversation, plugin, arguments), text.strip()),
        )
    except WorkbenchError as error:
        return str(error)


def run_tool(plugin: Plugin, arguments: Mapping[str, Any], session_id: object = None, **_: Any) -> str:
    """Answer the agent's call of the tool. The conversation comes from Hermes, never from the model's arguments."""
    name, text, named, lines = (str(arguments.get(key) or "").strip() for key in ("action", "text", "id", "lines"))
    offset = positive_integer(arguments.get("offset")) or 0
    call = ActionCall(plugin.caller(session_id), text, named, offset, from_agent=True, lines=lines)
    try:
        reply = {"result": _run(plugin, name or "status", call)}
    except WorkbenchError as error:
        reply = {"error": str(error)}
    return json.dumps(reply, ensure_ascii=False)


def _run(plugin: Plugin, name: str, call: ActionCall) -> str:
    if (action := plugin.actions.get(name.lower())) is None:
        raise WorkbenchError(f"There is no action {name[:40]!r}.", f"Choose from: {', '.join(plugin.actions)}.")
    try:
        return action.run(call)
    except WorkbenchError:
        raise
    except Exception as error:
        log.warning("hermes-tui: %s failed, because of a bug", name, exc_info=True)
        raise WorkbenchError(f"That failed with {type(error).__name__}.", "Hermes' log has the details.") from error


def _note_arrival(event: Any = None, gateway: Any = None, session_store: Any = None, **_: Any) -> None:
    """Note the message that the gateway is handling.

    The gateway runs a command in the task that it has just shown the message to.
    """
    safely("a gateway message", lambda: _arrival.set((_running_task(), event, gateway, session_store)))


def _from_gateway(arguments: str) -> tuple[str, Any] | None:
    task, event, gateway, session_store = _arrival.get()
    # A task inherits the variables of the one that started it, which may have served someone else.
    if task is None or task is not _running_task() or event.get_command_args().strip() != arguments.strip():
        return None
    return host.gateway_session(event, gateway, session_store)


def _running_task() -> object:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


def _command_conversation(plugin: Plugin, arguments: str) -> RunningConversation | None:
    """The conversation in which a command was typed.

    Hermes gives a command only its text. The process-wide session id could be anybody's, so it is never used.
    """
    if (found := _from_gateway(arguments) or host.terminal_session(plugin.ctx)) is None:
        return None
    conversation = plugin.conversations.get(found[0])
    conversation.store = conversation.store or found[1]
    return conversation
