"""What Hermes would send first in a new conversation, and how that changes as each toolset is left out.

Arguments: `platform`, `cwd`, `model` (optional) and `each_cut`.
"""

import json
import os
import ssl
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any

_OFFLINE_VARIABLES = ("PIP_NO_INDEX", "UV_OFFLINE", "npm_config_offline", "HF_HUB_OFFLINE")
_MCP_START_S = 20
_CRON_AGENT = {"skip_memory": True, "skip_context_files": True, "load_soul_identity": True}
_NOT_FOR_CRON = {"cronjob", "messaging", "clarify"}


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    platform = arguments["platform"]
    _enter(arguments["cwd"], platform)
    # Loading certificates, which are never used here, is a third of what it costs to build an agent.
    ssl.create_default_context = cache(ssl.create_default_context)  # type: ignore[assignment]

    import run_agent  # noqa: F401  (loads .env and the plugins, as Hermes does on start)
    from hermes_cli.config import load_config
    from model_tools import get_toolset_for_tool

    config = load_config()
    servers = _start_mcp_servers()
    enabled = _enabled_toolsets(config, platform)
    system, tools = _request(config, arguments, enabled)
    members = {name: _members(name) for name in enabled}
    offered = _offered(config, enabled)
    cuts = {}
    for name in enabled if arguments["each_cut"] else ():
        if set(members[name]) & {*offered, *map(_name, tools)}:
            before = _pieces(system, tools)
            after = _pieces(*_request(config, arguments, [other for other in enabled if other != name]))
            cuts[name] = [list((before - after).elements()), list((after - before).elements())]
    return {
        "system_prompt": system,
        "tools": tools,
        "deferred": [tool for name, tool in offered.items() if name not in set(map(_name, tools))],
        "toolset_of": {name: get_toolset_for_tool(name) for name in {*offered, *map(_name, tools)}},
        "enabled": members,
        "servers": servers,
        "without": cuts,
        "gates": {name: _gate(name) for name in offered},
        **_switches(),
    }


def _enter(cwd: str, platform: str) -> None:
    os.chdir(cwd)
    os.environ["TERMINAL_CWD"] = cwd
    if platform in {"cli", "tui"}:
        os.environ["HERMES_INTERACTIVE"] = "1"
    elif platform != "cron":
        os.environ.update(HERMES_SESSION_PLATFORM=platform, HERMES_GATEWAY_SESSION="1")


def _start_mcp_servers() -> dict[str, str]:
    """Each server's kind: `stdio`, `remote` (which cannot be reached from here) or `off`."""
    from tools import mcp_tool

    offline = {name: os.environ[name] for name in _OFFLINE_VARIABLES}
    kinds, local = {}, {}
    for name, server in mcp_tool._load_mcp_config().items():
        off = str(server.get("enabled", True)).lower() in {"false", "0", "no", "off"}
        kinds[str(name)] = "off" if off else "remote" if server.get("url") else "stdio"
        if kinds[str(name)] == "stdio":
            local[name] = {**server, "env": {**(server.get("env") or {}), **offline}, "connect_timeout": _MCP_START_S}
    if local:
        mcp_tool.register_mcp_servers(local)
    return kinds


def _enabled_toolsets(config: dict[str, Any], platform: str) -> list[str]:
    from hermes_cli.tools_config import _get_platform_tools

    with suppress(ImportError):
        from agent.coding_context import coding_selection

        if focused := coding_selection(platform=platform, config=config):
            return sorted(focused)
    enabled = set(_get_platform_tools(config, "cli" if platform == "tui" else platform))
    return sorted(enabled - _NOT_FOR_CRON if platform == "cron" else enabled)


def _disabled(config: dict[str, Any]) -> list[str] | None:
    return (config.get("agent") or {}).get("disabled_toolsets") or None


def _request(config: dict[str, Any], arguments: dict[str, Any], enabled: list[str]) -> tuple[str, list[Any]]:
    from run_agent import AIAgent

    model = config.get("model") or {}
    model = model if isinstance(model, dict) else {"default": model}
    provider = model.get("provider")
    # With a key and an address given, Hermes looks for no login. The address is never reached.
    agent = AIAgent(
        model=arguments.get("model") or model.get("default") or model.get("model") or "",
        provider=None if provider == "auto" else provider,
        api_key="unused",
        base_url=model.get("base_url") or "https://provider.invalid/v1",
        api_mode="chat_completions",
        quiet_mode=True,
        platform=arguments["platform"],
        enabled_toolsets=enabled,
        disabled_toolsets=_disabled(config),
        **(_CRON_AGENT if arguments["platform"] == "cron" else {}),
    )
    return agent._build_system_prompt(), list(agent.tools or [])


def _offered(config: dict[str, Any], enabled: list[str]) -> dict[str, Any]:
    """The tools that the model can use, including those hidden behind tool search."""
    from model_tools import get_tool_definitions

    try:
        tools = get_tool_definitions(enabled, _disabled(config), True, skip_tool_search_assembly=True)
    except TypeError:
        tools = get_tool_definitions(enabled, _disabled(config), True)
    return {_name(tool): tool for tool in tools}


def _members(toolset: str) -> list[str]:
    from toolsets import resolve_toolset

    return sorted(resolve_toolset(toolset))


def _gate(tool: str) -> str:
    from tools.registry import registry

    return getattr(getattr(registry.get_entry(tool), "check_fn", None), "__name__", "")


def _switches() -> dict[str, Any]:
    """The toolsets that a platform's list in config.yaml can switch, and what each is for."""
    from hermes_cli import tools_config
    from toolsets import get_toolset

    listed = [entry[0] for entry in tools_config.CONFIGURABLE_TOOLSETS]
    plugins = sorted(tools_config._get_plugin_toolset_keys())
    purposes = {name: (get_toolset(name) or {}).get("description", "") for name in [*listed, *plugins]}
    return {"listable": listed, "plugin_toolsets": plugins, "purposes": purposes}


def _name(tool: dict[str, Any]) -> str:
    return str(tool["function"]["name"])


def _pieces(system: str, tools: list[Any]) -> Counter[str]:
    return Counter([*system.splitlines(keepends=True), *(json.dumps(tool, ensure_ascii=False) for tool in tools)])
