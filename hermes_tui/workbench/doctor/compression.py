"""The window, trigger and summarizer of a new conversation, checked against each other."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple

from ...engine.compaction.trigger import effective_trigger
from ...engine.compaction.window import Route, Window, WindowSource
from ...engine.doctor.findings import Finding
from ...engine.doctor.sizing import Sizing, pinned_window, size_summary, summarizer_findings, trigger_findings
from ...engine.errors import WorkbenchError
from ...engine.logs.events import CompactionTriggered
from ...engine.values import positive_integer
from ...hermes import windows
from ...hermes.config import Config
from ...hermes.log import open_log
from ...hermes.store.sessions import newest_sessions
from ..context import Workbench
from ..limits import ContextLimits, context_limits
from ..probe import NoHermesError, probe_of

KnownWindows = dict[Route, Window]


def ask_windows(workbench: Workbench, config: Config) -> KnownWindows:
    """Hermes' own table, for the models that no file in the home describes."""
    main = windows.main_route(config)
    routes = dict.fromkeys((main, windows.summarizer_route(config, main)))
    unknown = [route for route in routes if route.model and not windows.noted_window(workbench.home, config, route)]
    if not unknown:
        return {}
    try:
        answers = probe_of(workbench).run("model_windows", {"routes": [astuple(route) for route in unknown]})
    except NoHermesError:
        return {}
    sizes = zip(unknown, map(positive_integer, answers), strict=True)
    return {route: Window(tokens, WindowSource.HERMES) for route, tokens in sizes if tokens}


def logged_windows(workbench: Workbench, config: Config) -> KnownWindows:
    """The window that Hermes last logged for the configured model. Under a pin, the log only repeats the pin."""
    if windows.pinned_window(config):
        return {}
    main = windows.main_route(config)
    with suppress(WorkbenchError, OSError):
        sessions = [session for session in newest_sessions(workbench.store, 20) if session.model == main.model]
        ids, since = {session.id for session in sessions}, min((s.started_at for s in sessions), default=None)
        for event in reversed(open_log(workbench.home, workbench.store).compaction_events(since) if ids else []):
            if isinstance(event, CompactionTriggered) and event.window_tokens and event.session_id in ids:
                return {main: Window(event.window_tokens, WindowSource.LOG)}
    return {}


def sizing_of(limits: ContextLimits) -> Sizing | None:
    """For the trigger that the settings ask for, before a small summarizer lowers it."""
    if not limits.window or not limits.trigger_tokens:
        return None
    route, window = limits.route, limits.window.tokens
    asked = effective_trigger(
        limits.settings, window, model=route.model, provider=route.provider, formula=limits.formula
    )
    return size_summary(limits.settings, window, asked.tokens or limits.trigger_tokens)


def compression_findings(
    workbench: Workbench, config: Config, limits: ContextLimits, known: KnownWindows
) -> Iterator[Finding]:
    yield from trigger_findings(limits.window, limits.trigger, limits.settings)
    main_pin = ("model", "context_length") if config.get("model.context_length") else ("context_length",)
    for path, pin, route in (
        (main_pin, windows.pinned_window(config), limits.route),
        (("auxiliary", "compression", "context_length"), windows.pinned_summarizer_window(config), limits.summarizer),
    ):
        if pin:
            yield from pinned_window(
                path, pin.tokens, route, windows.noted_window(workbench.home, config, route) or known.get(route)
            )
    if sizing := sizing_of(limits):
        is_main = limits.summarizer == limits.route
        others = dict(_profiles_sharing(workbench, limits.summarizer))
        yield from summarizer_findings(
            sizing, limits.summarizer, limits.summarizer_room, is_main=is_main, others=others
        )


def _profiles_sharing(workbench: Workbench, summarizer: Route) -> Iterator[tuple[str, Sizing]]:
    for other in workbench.profiles():
        if other.home != workbench.home:
            limits = context_limits(other)
            if limits.summarizer == summarizer != limits.route and (sizing := sizing_of(limits)):
                yield other.home.profile, sizing
