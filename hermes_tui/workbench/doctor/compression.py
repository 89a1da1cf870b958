"""The window, trigger and summarizer of a new conversation, checked against each other."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace
from typing import Any

from ...engine.compaction.trigger import Formula, Route, Window, WindowSource, reply_tokens
from ...engine.doctor.findings import Finding
from ...engine.doctor.sizing import (
    NEWER_SUMMARY_CHARS,
    Sizing,
    ignored_thresholds,
    message_limit,
    pinned_window,
    size_summary,
    summarizer_findings,
    trigger_findings,
)
from ...engine.values import positive_integer
from ...hermes import windows
from ...hermes.config import Config
from ..context import Workbench
from ..limits import ContextLimits, context_limits
from ..probe import probe_of

KnownWindows = dict[Route, Window]


def ask_windows(workbench: Workbench, config: Config, limits: ContextLimits) -> KnownWindows:
    """Ask Hermes' own table about the models whose window is pinned or still unknown, and that no file describes."""
    routes = [limits.route] if windows.pinned_window(config) else []
    if windows.pinned_summarizer_window(config) or (limits.summarizer != limits.route and not limits.summarizer_window):
        routes.append(limits.summarizer)
    unknown = [r for r in dict.fromkeys(routes) if r.model and not windows.noted_window(workbench.home, config, r)]
    if not unknown:
        return {}
    arguments = {"routes": [astuple(route) for route in unknown]}
    answers = probe_of(workbench).run("model_windows", arguments, config_text=config.text_in_force)
    sizes = zip(unknown, map(positive_integer, answers), strict=True)
    return {route: Window(tokens, WindowSource.HERMES) for route, tokens in sizes if tokens}


def with_summarizer_window(limits: ContextLimits, known: KnownWindows) -> ContextLimits:
    """Fill in the summarizer's window from `known`. Hermes does not look up a summarizer that it has no login for."""
    if limits.summarizer_window or limits.summarizer == limits.route:
        return limits
    return replace(limits, summarizer_window=known.get(limits.summarizer))


def sizing_of(limits: ContextLimits) -> Sizing | None:
    """The size of a summary request, at the trigger that the settings ask for, before a small summarizer lowers it."""
    if not limits.window or not limits.trigger_tokens:
        return None
    route, window, trigger, asked = limits.route, limits.window.tokens, limits.trigger_tokens, limits.asked
    if limits.summarizer_window and limits.summarizer_window.tokens == trigger:
        trigger = asked.asked_trigger if asked else limits.by_our_rules(window, lowered=False).tokens or trigger
    if asked and not asked.failed:
        reply, chars = asked.reply_tokens, asked.summary_chars
    else:
        reply = reply_tokens(limits.settings, route.provider, route.base_url, limits.formula)
        chars = NEWER_SUMMARY_CHARS if limits.formula is Formula.CAPPING else None
    return size_summary(window, reply, trigger, limits.tail_tokens(window, trigger), chars)


def compression_findings(
    workbench: Workbench, config: Config, limits: ContextLimits, known: KnownWindows
) -> Iterator[Finding]:
    asked = limits.asked
    starts = asked.refusal is None if asked else None
    if limits.window or not config.error:
        yield from trigger_findings(limits.window, limits.trigger, limits.settings, limits.share_set, starts)
    yield from ignored_thresholds(limits.settings, limits.route, limits.trigger)
    yield from message_limit(limits.settings)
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
        yield from summarizer_findings(
            sizing,
            limits.summarizer,
            limits.summarizer_room,
            is_main=limits.summarizer == limits.route,
            others=dict(_profiles_sharing(workbench, limits.summarizer)),
            refused=_is_refused(asked.summarizer) if asked and asked.summarizer else None,
        )


def _is_refused(summarizer: Mapping[str, Any]) -> bool | None:
    """Whether Hermes refused the summarizer. None where Hermes did not get as far as its window."""
    return bool(summarizer["refused"]) if summarizer["refused"] or summarizer["window"] else None


def _profiles_sharing(workbench: Workbench, summarizer: Route) -> Iterator[tuple[str, Sizing]]:
    for other in workbench.profiles():
        if other.home != workbench.home:
            limits = context_limits(other)
            if limits.summarizer == summarizer != limits.route and (sizing := sizing_of(limits)):
                yield other.home.profile, sizing
