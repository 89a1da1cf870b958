"""What Hermes calls when it loads the plugin. A feature's module is imported only if the feature is on."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from ..engine.config_edits import value_at
from ..engine.plugin_settings import ISOLATED, PLUGIN_NAME, read_plugin_settings
from . import commands, host
from .host.names import lacking
from .runtime import Plugin, log

_NEED_THE_ENGINE = frozenset({"guard", "warm", "aging.background"})

loaded: Plugin | None = None
"""For `hermes-tui plugin status`, which asks what started."""


def register(ctx: Any) -> None:
    global loaded
    if reason := ISOLATED if host.is_isolated() else lacking("plugin"):
        log.warning("hermes-tui: the plugin is off: %s", reason)
        ctx.register_command(commands.COMMAND, lambda _="": f"hermes-tui is off: {reason}.", "Why hermes-tui is off")
        return
    config = host.config()
    settings, problems = read_plugin_settings(config)
    for problem in problems:
        log.warning("hermes-tui: %s", problem)
    plugin = loaded = Plugin(ctx, settings)
    if settings.needs_engine and (reason := _why_no_engine(ctx, config)):
        plugin.switch_off("engine", reason)

    # In order: where two features attach to the same step, the earlier goes first. Each has a `setup(plugin)`.
    features = {
        "observer": True,
        "captures": True,
        "audit": settings.needs_engine,
        "reports": True,
        "recall": True,
        "keep": True,
        "checkpoints.hooks": settings.checkpoints,
        "pruning.reads": settings.prune or settings.warm,
        "pruning.arrival": settings.prune,
        "aging.passes": settings.prune,
        "aging.index": settings.prune,
        "aging.background": settings.prune and settings.prune_background_summaries,
        "dashboard": True,
        "warm": settings.warm,
        "guard": settings.guard,
    }
    wanted = [name for name, on in features.items() if on]
    for name in wanted:
        if name in _NEED_THE_ENGINE and "engine" in plugin.switched_off:
            plugin.switch_off(name, _no_engine_reason(plugin))
        elif name.startswith("aging") and "pruning.arrival" in plugin.switched_off:
            plugin.switch_off(name, plugin.switched_off["pruning.arrival"])
        else:
            plugin.start(name, _setup_of(name))

    # Hermes has one place for an engine. Taking it without need would shut another plugin's out.
    waiting = sorted(_NEED_THE_ENGINE.intersection(wanted) - plugin.switched_off.keys())
    if waiting and not plugin.start("engine", _setup_of("compressor")):
        for name in waiting:
            plugin.switch_off(name, _no_engine_reason(plugin))

    plugin.start("command", commands.setup_command)
    plugin.start("skill", commands.setup_skill)
    if settings.tool:
        plugin.start("tool", commands.setup_tool)


def _why_no_engine(ctx: Any, config: Mapping[str, Any]) -> str | None:
    if reason := lacking("engine"):
        return reason
    if value_at(config, ("context", "engine")) != PLUGIN_NAME:
        return f"context.engine is not {PLUGIN_NAME}"
    if (other := host.registered_engine(ctx)) is not None and other.name != PLUGIN_NAME:
        return f"the engine {other.name} has taken Hermes' one place for a context engine"
    return None


def _no_engine_reason(plugin: Plugin) -> str:
    return f"it needs the plugin's context engine, and {plugin.switched_off['engine']}"


def _setup_of(module: str) -> Callable[[Plugin], None]:
    return lambda plugin: importlib.import_module(f".{module}", __package__).setup(plugin)
