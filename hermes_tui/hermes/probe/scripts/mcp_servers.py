"""Gives the probe's Hermes the tools of the user's MCP servers, starting as few of them as it can."""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.lookup import find, require
from .parts import Parts

_OFFLINE_VARIABLES = ("PIP_NO_INDEX", "UV_OFFLINE", "npm_config_offline", "HF_HUB_OFFLINE")
_START_S = 20


def register_servers(config: dict[str, Any], cache_file: str, may_start: bool, parts: Parts) -> dict[str, str]:
    """Register each server's tools, and say how they were got: `cached` or `stdio`.

    Or why not: `off`, `remote` or `unstarted`.
    """
    load = find("tools.mcp_tool_config:_load_mcp_config", "tools.mcp_tool:_load_mcp_config")
    written = load() if load else config.get("mcp_servers")
    servers = {name: server for name, server in (written or {}).items() if isinstance(server, dict)}
    cache = {}
    with suppress(OSError, ValueError):
        cache = json.loads(Path(cache_file).read_bytes())
    states = {}
    for name, server in servers.items():
        if str(server.get("enabled", True)).lower() in {"false", "0", "no", "off"}:
            states[name] = "off"
        elif cache and parts.attempt("its cache of MCP tools", partial(_register_cached, name, server, cache)):
            states[name] = "cached"
        else:
            states[name] = "remote" if server.get("url") else "stdio" if may_start else "unstarted"
    local = {name: server for name, server in servers.items() if states[name] == "stdio"}
    if local and not parts.attempt("its MCP servers", partial(_start, local)):
        states |= dict.fromkeys(local, "unstarted")
    return {str(name): state for name, state in states.items()}


def _register_cached(name: str, server: dict[str, Any], cache: dict[str, Any]) -> bool:
    """Register a server's tools from Hermes' cache.

    An entry past its lifetime still says what the server last offered, so only the fingerprint counts.
    """
    entry = cache.get(name) or {}
    if entry.get("fingerprint") != require("tools.mcp_schema_cache:config_fingerprint")(server):
        return False
    register = require(
        "tools.mcp_tool_registration:_register_from_cache_sync", "tools.mcp_tool:_register_from_cache_sync"
    )
    return bool(register(name, server, entry))


def _start(servers: dict[str, Any]) -> bool:
    offline = {name: os.environ[name] for name in _OFFLINE_VARIABLES}
    register = require("tools.mcp_tool_discovery:register_mcp_servers", "tools.mcp_tool:register_mcp_servers")
    register(
        {
            name: {**server, "env": {**(server.get("env") or {}), **offline}, "connect_timeout": _START_S}
            for name, server in servers.items()
        }
    )
    return True
