"""A conversation's window and trigger. Only small local files are read, so a status line can afford it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ..engine.compaction.trigger import (
    CompressionSettings,
    Formula,
    Trigger,
    effective_trigger,
    formula_for,
    read_compression_settings,
)
from ..engine.compaction.window import Route, Window, WindowSource
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import PLUGIN_NAME
from ..engine.sessions import Session
from ..engine.values import positive_integer
from ..hermes import windows
from ..hermes.config import Config
from ..hermes.store.schema import schema_version
from .context import Workbench
from .plugin.records import capture_of

ENGINES_THAT_FOLLOW_CONFIG = ("compressor", PLUGIN_NAME)


@dataclass(frozen=True)
class ContextLimits:
    route: Route
    window: Window | None
    trigger: Trigger
    settings: CompressionSettings
    summarizer: Route
    summarizer_window: Window | None
    formula: Formula

    @property
    def window_tokens(self) -> int | None:
        return self.window.tokens if self.window else None

    @property
    def trigger_tokens(self) -> int | None:
        return self.trigger.tokens

    @property
    def summarizer_room(self) -> Window | None:
        """The summarizer's window, or the main one where the main model summarizes."""
        return self.summarizer_window or (self.window if self.summarizer == self.route else None)


def context_limits(
    workbench: Workbench,
    session: Session | None = None,
    *,
    reported_window: int | None = None,
    reported_trigger: int | None = None,
    config: Config | None = None,
    known_windows: dict[Route, Window] | None = None,
) -> ContextLimits:
    """For `session`, or for the next new conversation. What Hermes logged for a session beats what we work out.

    `known_windows` is the last resort, for a caller that has other ways to find a model's window.
    """
    config = config or workbench.config()
    configured = route = windows.main_route(config)
    settings = read_compression_settings({key: _expanded(config, key) for key in ("compression", "model")})
    if session and session.model:
        route = Route(session.model, session.provider or route.provider, session.base_url or route.base_url)
        if "max_tokens" in session.model_config:
            settings = replace(settings, max_tokens=positive_integer(session.model_config["max_tokens"]))

    def look_up(wanted: Route) -> Window | None:
        return windows.noted_window(workbench.home, config, wanted) or (known_windows or {}).get(wanted)

    pinned = windows.pinned_window(config)
    engine = config.get("context.engine") or "compressor"
    seen = capture_of(workbench, session.id) if session and engine == PLUGIN_NAME else None
    if seen and seen.window_tokens:
        window: Window | None = Window(seen.window_tokens, WindowSource.PLUGIN)
    elif reported_window:
        window = Window(reported_window, WindowSource.LOG)
    elif route.model == configured.model:
        window = pinned or look_up(route)
    else:
        # Switching models drops the pin, but a conversation started on another model keeps it.
        window = look_up(route) or pinned
    summarizer = windows.summarizer_route(config, route)
    # The pin does not reach the summarizer, even when that is the main model: Hermes looks its window up afresh.
    find = look_up if summarizer != route else partial(windows.noted_window, workbench.home, config)
    summarizer_window = windows.pinned_summarizer_window(config) or find(summarizer)
    formula = _formula(workbench)
    trigger = effective_trigger(
        settings,
        window.tokens if window else None,
        model=route.model,
        provider=route.provider,
        summarizer_window=summarizer_window.tokens if summarizer_window else None,
        formula=formula,
    )
    if engine not in ENGINES_THAT_FOLLOW_CONFIG:
        trigger = Trigger(None, f"The context engine {engine} decides when to compact, by its own settings.")
    if seen and seen.trigger_tokens and settings.enabled:
        if seen.trigger_tokens != trigger.tokens:
            trigger = Trigger(seen.trigger_tokens, "The plugin saw this trigger in force for the conversation.")
    elif reported_trigger and reported_trigger != trigger.tokens:
        trigger = Trigger(reported_trigger, "Hermes logged this trigger for the conversation.")
    return ContextLimits(route, window, trigger, settings, summarizer, summarizer_window, formula)


def _expanded(config: Config, key: str) -> dict[str, object]:
    block = config.get(key)
    return {name: config.get(f"{key}.{name}") for name in block} if isinstance(block, dict) else {}


def _formula(workbench: Workbench) -> Formula:
    with suppress(WorkbenchError):
        return formula_for(schema_version(workbench.store))
    return formula_for(None)
