"""What Hermes calls when it loads the plugin. A feature's module is imported only if the feature is on."""

import importlib
from collections.abc import Callable

from ..engine.config_edits import value_at
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import PLUGIN_NAME, read_plugin_settings
from . import commands, host
from .runtime import Plugin, log

_NEED_THE_ENGINE = frozenset({"audit", "guard", "warm", "aging.passes", "aging.background"})

loaded: Plugin | None = None
"""For `hermes-tui plugin status`, which asks what started."""


def register(ctx: object) -> None:
    global loaded
    if lacking := host.lacking("plugin"):
        log.warning("hermes-tui: the plugin is off: this Hermes has no %s", ", ".join(lacking))
        return
    config = host.config()
    settings, problems = read_plugin_settings(config)
    for problem in problems:
        log.warning("hermes-tui: %s", problem)
    plugin = loaded = Plugin(ctx, settings)

    # Hermes has one place for an engine. Taking it unasked would shut another plugin's out.
    chosen = value_at(config, ("context", "engine")) == PLUGIN_NAME
    plugin.start("engine", _setup_of("compressor") if chosen else _refusal(f"context.engine is not {PLUGIN_NAME}"))

    # In order: where two features attach to the same step, the earlier goes first. Each has a `setup(plugin)`.
    features = {
        "captures": True,
        "audit": True,
        "reports": True,
        "recall": True,
        "checkpoints.hooks": settings.checkpoints,
        "pruning.arrival": settings.prune,
        "aging.passes": settings.prune,
        "aging.background": settings.prune,
        "dashboard": True,
        "warm": settings.warm,
        "guard": settings.guard,
    }
    for name in (name for name, wanted in features.items() if wanted):
        stranded = name in _NEED_THE_ENGINE and "engine" in plugin.switched_off
        plugin.start(name, _refusal("the plugin's context engine is off") if stranded else _setup_of(name))

    plugin.start("command", commands.setup_command)
    plugin.start("skill", commands.setup_skill)
    if settings.tool:
        plugin.start("tool", commands.setup_tool)


def _setup_of(module: str) -> Callable[[Plugin], None]:
    return lambda plugin: importlib.import_module(f".{module}", __package__).setup(plugin)


def _refusal(reason: str) -> Callable[[Plugin], None]:
    def refuse(plugin: Plugin) -> None:
        raise WorkbenchError(reason)

    return refuse
