"""What Hermes would send first in a new conversation, and how that changes as each toolset is left out.

Arguments: `platform`, `cwd`, `model` (optional), `each_cut`, `mcp_cache` and `start_servers`.
"""

import json
import os
import ssl
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ....engine.lookup import find, require
from ....engine.values import dig
from .mcp_servers import register_servers
from .parts import Parts

_CRON_AGENT = {"skip_memory": True, "skip_context_files": True, "load_soul_identity": True}
_NOT_FOR_CRON = ["cronjob", "messaging", "clarify"]


@dataclass
class _Request:
    system_prompt: str | None
    sent: dict[str, Any]
    offered: dict[str, Any]
    """Every tool that the model can use, those behind tool search included."""

    @property
    def pieces(self) -> Counter[str]:
        schemas = (json.dumps(tool, ensure_ascii=False) for tool in self.sent.values())
        return Counter([*(self.system_prompt or "").splitlines(keepends=True), *schemas])


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    platform, parts = arguments["platform"], Parts()
    _enter(arguments["cwd"], platform)
    # Loading certificates, which are never used here, is a third of what it costs to build an agent.
    ssl.create_default_context = cache(ssl.create_default_context)  # type: ignore[assignment]

    import run_agent  # noqa: F401  (loads .env and the plugins, as Hermes does on start)

    config = require("hermes_cli.config:load_config")()
    register = partial(register_servers, config, arguments["mcp_cache"], arguments["start_servers"], parts)
    servers = parts.attempt("its MCP servers", register, {})
    options = _agent_options(config, arguments, parts)
    enabled = [name for name in _enabled_toolsets(config, platform) if name not in (options["disabled_toolsets"] or ())]
    request = _request(options, enabled, parts)
    members = parts.attempt("the members of its toolsets", lambda: {name: _members(name) for name in enabled})
    cuts = {}
    for name in enabled if arguments["each_cut"] else ():
        if members is None or request.offered.keys() & members[name]:
            rest = _request(options, [other for other in enabled if other != name], parts)
            if leaving := sorted(request.offered.keys() - rest.offered.keys()):
                removed, added = request.pieces - rest.pieces, rest.pieces - request.pieces
                cuts[name] = {"removed": [*removed.elements()], "added": [*added.elements()], "tools": leaving}
    return {
        "system_prompt": request.system_prompt,
        "tools": list(request.sent.values()),
        "deferred": [tool for name, tool in request.offered.items() if name not in request.sent],
        "toolset_of": parts.attempt("each tool's toolset", lambda: {n: _toolset(n) for n in request.offered}, {}),
        "enabled": members or {name: [] for name in enabled},
        "servers": servers,
        "without": cuts,
        "gates": parts.attempt("its checks on tools", lambda: {name: _gate(name) for name in request.offered}, {}),
        "fixed_skills": sorted(find("agent.skill_utils:ESSENTIAL_SKILLS") or ()),
        "defer_list": parts.attempt("the tools that it defers", lambda: _defer_list(config)),
        **parts.attempt("its switches for toolsets", _switches, {}),
        "failed": parts.failed,
    }


def _enter(cwd: str, platform: str) -> None:
    os.chdir(cwd)
    os.environ["TERMINAL_CWD"] = cwd
    if platform in {"cli", "tui"}:
        os.environ["HERMES_INTERACTIVE"] = "1"
    elif platform != "cron":
        os.environ.update(HERMES_SESSION_PLATFORM=platform, HERMES_GATEWAY_SESSION="1")


def _enabled_toolsets(config: dict[str, Any], platform: str) -> list[str]:
    focus = find("agent.coding_context:coding_selection")
    if focus and (focused := focus(platform=platform, config=config)):
        return sorted(focused)
    platform_tools = require("hermes_cli.tools_config:_get_platform_tools")
    return sorted(platform_tools(config, "cli" if platform == "tui" else platform))


def _agent_options(config: dict[str, Any], arguments: dict[str, Any], parts: Parts) -> dict[str, Any]:
    model = config.get("model") or {}
    model = model if isinstance(model, dict) else {"default": model}
    disabled = (config.get("agent") or {}).get("disabled_toolsets") or []
    if as_list := find("agent.skill_utils:parse_config_string_list"):
        disabled = as_list(disabled)
    # With a key and an address given, Hermes looks for no login. The address is never reached.
    options = {
        "model": arguments.get("model") or model.get("default") or model.get("model") or "",
        "provider": None if model.get("provider") == "auto" else model.get("provider"),
        "api_key": "unused",
        "base_url": model.get("base_url") or "https://provider.invalid/v1",
        "api_mode": "chat_completions",
        "quiet_mode": True,
        "platform": arguments["platform"],
        "disabled_toolsets": disabled or None,
    }
    if arguments["platform"] == "cron":
        usual = {**_CRON_AGENT, "disabled_toolsets": [*disabled, *_NOT_FOR_CRON]}
        options |= parts.attempt("how it sets up a cron run", partial(_cron_options, config, usual), usual)
    return options


def _cron_options(config: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """The options of a cron run's agent.

    Where the scheduler builds its agent in a function of its own, `dict` in place of the class gives the options.
    """
    if (build := find("cron.scheduler:_construct_cron_agent")) is None:
        return usual
    setup = require("cron.scheduler:_CronAgentSetup")(runtime={})
    chosen = build(dict, {}, config, setup, workdir=None, session_id="", session_db=None)
    return {name: chosen[name] for name in usual}


def _request(options: dict[str, Any], enabled: list[str], parts: Parts) -> _Request:
    agent = require("run_agent:AIAgent")(**options, enabled_toolsets=enabled)
    sent = _by_name(agent.tools or [])
    hidden = parts.attempt("the tools behind tool search", partial(_before_tool_search, options, enabled), {})
    return _Request(parts.attempt("its system prompt", partial(_system_prompt, agent)), sent, hidden | sent)


def _system_prompt(agent: Any) -> str:
    return str(require("run_agent:AIAgent._build_system_prompt", "agent.system_prompt:build_system_prompt")(agent))


def _before_tool_search(options: dict[str, Any], enabled: list[str]) -> dict[str, Any]:
    if find("tools.tool_search:assemble_tool_defs") is None:
        return {}
    definitions = require("model_tools:get_tool_definitions")
    return _by_name(definitions(enabled, options["disabled_toolsets"], True, skip_tool_search_assembly=True))


def _members(toolset: str) -> list[str]:
    return sorted(require("toolsets:resolve_toolset")(toolset))


def _toolset(tool: str) -> str | None:
    toolset: str | None = require("model_tools:get_toolset_for_tool", "tools.registry:registry.get_toolset_for_tool")(
        tool
    )
    return toolset


def _gate(tool: str) -> str:
    entry = require("tools.registry:registry.get_entry")(tool)
    return getattr(getattr(entry, "check_fn", None), "__name__", "")


def _defer_list(config: dict[str, Any]) -> list[str] | None:
    """`tools.tool_search.defer` as it is in force. None if this Hermes has no such setting."""
    path = ("tools", "tool_search", "defer")
    if (default := dig(require("hermes_cli.config:DEFAULT_CONFIG"), *path)) is None:
        return None
    own = dig(config, *path)
    return [str(name) for name in (own if isinstance(own, list) else default)]


def _switches() -> dict[str, Any]:
    """The toolsets that a platform's list in config.yaml can switch, and what each is for."""
    listed = [entry[0] for entry in require("hermes_cli.tools_config:CONFIGURABLE_TOOLSETS")]
    plugins = sorted(require("hermes_cli.tools_config:_get_plugin_toolset_keys")())
    toolset = require("toolsets:get_toolset")
    purposes = {name: (toolset(name) or {}).get("description", "") for name in [*listed, *plugins]}
    return {"listable": listed, "plugin_toolsets": plugins, "purposes": purposes}


def _by_name(tools: list[Any]) -> dict[str, Any]:
    return {str(tool["function"]["name"]): tool for tool in tools}
