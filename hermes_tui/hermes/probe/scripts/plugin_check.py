"""Loads the plugins and builds an agent as Hermes does, to see which parts of ours start.

Arguments: `name`, and optionally `files`, a copy of the plugin to put in the mirror first.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from ....engine.lookup import find
from ....engine.plugin_settings import BUILT_IN, ISOLATED
from ....plugin.host.names import lacking


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    name = arguments["name"]
    if arguments.get("files"):
        _place(Path(os.environ["HERMES_HOME"], "plugins", name), arguments["files"])

    isolation = find("hermes_cli.plugin_isolation:isolation_mode")
    if refusal := ISOLATED if isolation and isolation() == "host" else lacking("plugin"):
        return {"loaded": False, "error": refusal, "engine": BUILT_IN, "engine_owner": None}

    from hermes_cli.plugins import discover_plugins, get_plugin_context_engine, get_plugin_manager
    from run_agent import AIAgent

    discover_plugins()
    listed = get_plugin_manager().list_plugins()
    ours: dict[str, Any] = next((plugin for plugin in listed if plugin["name"] == name), {})
    # The address is never reached, and the window is of no concern here.
    agent = AIAgent(
        model="unused",
        api_key="unused",
        base_url="https://provider.invalid/v1",
        api_mode="chat_completions",
        quiet_mode=True,
        enabled_toolsets=[],
        skip_memory=True,
        skip_context_files=True,
    )
    started = getattr(sys.modules.get(f"{_package(name)}.plugin.entry"), "loaded", None)
    return {
        "loaded": bool(ours.get("enabled") and started),
        "error": ours.get("error"),
        "engine": getattr(agent.context_compressor, "name", BUILT_IN),
        "engine_owner": _owner(get_plugin_context_engine(), listed),
        "switched_off": dict(started.switched_off) if started else {},
        "engine_possible": lacking("engine") is None,
        "unsure_settings": list(getattr(started, "unsure_settings", ())),
    }


def _place(folder: Path, files: dict[str, str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode("latin-1"))


def _package(name: str) -> str:
    return f"hermes_plugins.{name.replace('/', '__').replace('-', '_')}"


def _owner(engine: object, listed: list[dict[str, Any]]) -> str | None:
    """The plugin that holds Hermes' one place for an engine."""
    if engine is None:
        return None
    label, module = str(getattr(engine, "name", "")), f"{type(engine).__module__}."
    names = [plugin.get("key") or plugin["name"] for plugin in listed if plugin.get("enabled")]
    by_module = (name for name in names if module.startswith((f"{_package(name)}.", f"{name.replace('-', '_')}.")))
    by_label = (name for name in names if label.replace("_", "-") in name.replace("_", "-"))
    return str(next(by_module, None) or next(by_label, label))
