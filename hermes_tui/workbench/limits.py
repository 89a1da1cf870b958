"""A conversation's window and trigger: as Hermes recorded them, else as it says, else by our copy of its rules.

Unless told to ask, only local files are read, so a status line can afford it.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from itertools import islice

from ..engine.compaction.trigger import (
    DEFAULT_CAP,
    CompressionSettings,
    FigureSource,
    Formula,
    Recorded,
    Route,
    Trigger,
    Window,
    WindowSource,
    effective_trigger,
    formula_for,
    read_compression_settings,
    tail_budget,
    threshold_key,
)
from ..engine.conversation.logs.events import CompactionTelemetry, CompactionTriggered
from ..engine.conversation.record import ConversationRecord, LoggedLimits, logged_limits_of
from ..engine.conversation.requests import ModelRequest
from ..engine.conversation.sessions import Origin, Session
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import PLUGIN_NAME
from ..engine.values import positive_integer
from ..files import file_stamp
from ..hermes import windows
from ..hermes.config import Config
from ..hermes.log import open_log
from ..hermes.store.connection import schema_version
from ..hermes.store.sessions import newest_sessions, session_by_id
from .asking import CompressorFacts, Question, ask_compressor, ask_config, known_compressor, known_config
from .context import Workbench
from .plugin.records import capture_of, has_masks
from .route_windows import last_known_window, remember_window, was_switched_in_place

ENGINES_THAT_FOLLOW_CONFIG = ("compressor", PLUGIN_NAME)
_LOG_BLOCKS = 40
"""About 5 MB, which is one of Hermes' log files."""
_LOG_LINES = 200
_PASSING_SOURCES = (WindowSource.LOG, WindowSource.PLUGIN, WindowSource.ENDPOINT_LIST)
_MODEL_IN_LINE = re.compile(rb"\(model ([^,\s]+),")


@dataclass(frozen=True)
class ContextLimits:
    """A conversation's model, window, trigger and summarizer, with the settings behind them."""

    route: Route
    window: Window | None
    trigger: Trigger
    settings: CompressionSettings
    summarizer: Route
    summarizer_window: Window | None
    formula: Formula
    asked: CompressorFacts | None = field(default=None, hash=False)
    """What the installed Hermes said, if it has been asked."""
    question: Question = field(default_factory=dict, hash=False)
    drops_pin: bool = False
    """Whether `model.context_length` was set for another model than the one in use."""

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

    @property
    def share_set(self) -> float:
        """The share of the window that the config asks for, for this model."""
        key = threshold_key(self.settings, self.route.model, self.route.provider)
        return self.settings.model_thresholds[key] if key else self.settings.threshold

    def tail_tokens(self, window: int, trigger: int) -> int:
        if self.asked and self.asked.tail_tokens:
            return self.asked.tail_tokens
        return tail_budget(self.settings, trigger, window if self.formula is Formula.CAPPING else None)

    def by_our_rules(self, window: int | None, formula: Formula | None = None, *, lowered: bool = True) -> Trigger:
        return effective_trigger(
            self.settings,
            window,
            model=self.route.model,
            provider=self.route.provider,
            base_url=self.route.base_url,
            summarizer_window=self.summarizer_window.tokens if lowered and self.summarizer_window else None,
            formula=formula or self.formula,
        )


Asker = Callable[[Workbench, Config, Question], CompressorFacts | None]


def context_limits(
    workbench: Workbench,
    session: Session | None = None,
    *,
    logged: LoggedLimits | None = None,
    config: Config | None = None,
    ask: Asker = known_compressor,
) -> ContextLimits:
    """The limits of `session`, or of the next new conversation. `logged` is from that conversation's record.

    With `ask=ask_compressor` this waits for the installed Hermes, and raises if there is no answer.
    """
    config = config or workbench.config()
    in_use = logged or (_logged_model(workbench, session) if session else LoggedLimits())
    is_reset = session and in_use.awaits_turn and in_use.model == config.model != session.model
    if is_reset and formula_of(workbench) >= Formula.CAPPING:
        # `/new` logs its return to the configured model as a switch. A real one would be in the store.
        in_use = LoggedLimits()
    if session and in_use.model:
        session = replace(session, model=in_use.model)
    limits = _from_files(workbench, config, session, switched=in_use.switched_at is not None)
    record = _record(workbench, session, limits.route, in_use.switched_at or 0)
    if logged and (logged.window or logged.trigger) and not (record and record.source is WindowSource.PLUGIN):
        is_same = record and logged.window in {None, record.window} and logged.trigger in {None, record.trigger}
        record = record if is_same else Recorded(logged.window, logged.trigger, None)
    # The plugin records each request, so its record is what the conversation uses, whatever the config says now.
    is_old = (
        record is not None and record.source is not WindowSource.PLUGIN and _predates_config(workbench, record.time)
    )
    # A window that the config now gives differently was changed since, and took the trigger with it.
    moved = is_old and record and limits.window and record.window not in {None, limits.window_tokens}
    recorded_window = record.window if record and not moved else None
    if record and recorded_window and recorded_window != limits.window_tokens:
        limits = replace(limits, window=Window(recorded_window, record.source))
    else:
        recorded_window = None
    pinned = windows.pinned_window(config)
    if limits.window is None and (known := last_known_window(workbench, limits.route)):
        limits, recorded_window = replace(limits, window=known), known.tokens
    if (
        limits.window
        and limits.window.source in _PASSING_SOURCES
        and limits.window_tokens != (pinned and pinned.tokens)
    ):
        remember_window(workbench, limits.route, limits.window.tokens)
    limits = replace(limits, trigger=limits.by_our_rules(limits.window_tokens))
    limits = replace(limits, question=_question(limits, recorded_window))
    if (engine := config.get("context.engine") or "compressor") not in ENGINES_THAT_FOLLOW_CONFIG:
        unknown = Trigger(None, f"The context engine {engine} decides when to compact, by its own settings.")
        seen = record and record.trigger and Trigger(record.trigger, f"The context engine {engine} set it.")
        return _labelled(replace(limits, trigger=replace(seen, source=FigureSource.RECORDED) if seen else unknown))
    asked = ask(workbench, config, limits.question)
    # Hermes is asked about a new agent, which takes the pin that a change of model has dropped.
    if asked and not (limits.drops_pin and pinned and asked.window == pinned.tokens != limits.window_tokens):
        limits = _as_asked(limits, asked)
    if record and record.trigger and limits.settings.enabled and not moved:
        is_masked = session is not None and has_masks(workbench, session.id)
        limits = replace(limits, trigger=_as_recorded(limits, record, is_old, is_masked))
    return _labelled(limits)


def trigger_at(
    workbench: Workbench, record: ConversationRecord, request: ModelRequest, today: int | None
) -> int | None:
    """The trigger that a past request was held against. `today` is what the conversation would have now."""
    later = (rewrite.trigger_tokens for rewrite in record.rewrites[request.compactions_before :])
    if reached := next(filter(None, later), None):
        return reached
    logged = record.logged_limits.trigger
    return logged if logged and _predates_config(workbench, request.time) else today


def ask_ahead(workbench: Workbench) -> bool:
    """Have Hermes' answers ready for `context_limits`. Whether there are new ones; Doctor reports a failure."""
    answered = []

    def ask_once(workbench: Workbench, config: Config, question: Question) -> CompressorFacts:
        if known := known_compressor(workbench, config, question):
            return known
        answered.append(True)
        return ask_compressor(workbench, config, question)

    with suppress(WorkbenchError, OSError):
        if not known_config(workbench, workbench.config()):
            answered.append(bool(ask_config(workbench)))
        for session in (None, *newest_sessions(workbench.store, 1)):
            context_limits(workbench, session, ask=ask_once)
    return bool(answered)


def _logged_model(workbench: Workbench, session: Session) -> LoggedLimits:
    """The model in use. Up to 0.19 the store keeps the one that a conversation began with."""
    with suppress(OSError):
        events = open_log(workbench.home, workbench.store).session_events([session.id], session.started_at, _LOG_LINES)
        return logged_limits_of(events, session)
    return LoggedLimits()


def _from_files(workbench: Workbench, config: Config, session: Session | None, *, switched: bool) -> ContextLimits:
    configured = route = windows.main_route(config)
    settings = read_compression_settings({key: _expanded(config, key) for key in ("compression", "model")})
    formula = formula_of(workbench)
    if session and session.model:
        route = Route(session.model, session.provider or route.provider, session.base_url or route.base_url)
        if "max_tokens" in session.model_config:
            settings = replace(settings, max_tokens=positive_integer(session.model_config["max_tokens"]))
    pinned, noted = windows.pinned_window(config), windows.noted_window(workbench.home, config, route)
    drops_pin = switched
    if route.model == configured.model:
        window = noted if switched else pinned or noted
        # A session spells out the address that the config leaves to the provider.
        route = configured if route == replace(configured, base_url=configured.base_url or route.base_url) else route
    else:
        # Switching models drops the pin. Up to 0.19, each new agent takes it again, whatever its model.
        keeps_pin = formula < Formula.CAPPING or not configured.model
        in_place = was_switched_in_place(workbench, route.model) if pinned and keeps_pin else None
        drops_pin = bool(pinned) and (switched if in_place is None else in_place)
        window = pinned if in_place is False else noted or (pinned if keeps_pin and not drops_pin else None)
    summarizer = windows.summarizer_route(config, route)
    summarizer_window = windows.pinned_summarizer_window(config)
    # Up to 0.19 the pin does not reach the summarizer, even when that is the main model.
    if not summarizer_window and (summarizer != route or formula < Formula.CAPPING):
        summarizer_window = windows.noted_window(workbench.home, config, summarizer)
    return ContextLimits(
        route, window, Trigger(None, ""), settings, summarizer, summarizer_window, formula, drops_pin=drops_pin
    )


def _question(limits: ContextLimits, recorded_window: int | None) -> Question:
    window, summarizer = limits.window, limits.summarizer_window
    # Without an address the probe makes one up, and newer Hermes drops the pin at an address that it does not expect.
    pin = window.tokens if window and _is_pin(window) and not limits.route.base_url else None
    return {
        "route": astuple(limits.route),
        "window": recorded_window or pin,
        "noted": [limits.window_tokens, summarizer.tokens if summarizer else None],
    }


def _as_asked(limits: ContextLimits, asked: CompressorFacts) -> ContextLimits:
    if asked.window_guessed is not False and asked.window != limits.window_tokens:
        # Its figures rest on a default window. They can still size a plan, if we know no better.
        return replace(limits, asked=asked if limits.window is None else replace(asked, tail_tokens=None, plans=None))
    summarizer_window = limits.summarizer_window
    if found := (asked.summarizer or {}).get("window"):
        summarizer_window = _window(found, summarizer_window)
    elif limits.summarizer == limits.route and not (summarizer_window and _is_pin(summarizer_window)):
        summarizer_window = None
    window = _window(asked.window, limits.window)
    limits = replace(limits, asked=asked, window=window, summarizer_window=summarizer_window)
    if not limits.settings.enabled:
        return replace(limits, trigger=limits.by_our_rules(window.tokens))
    reason = _explanation(limits, asked.trigger) or f"Its compressor is built with a trigger of {asked.trigger:,}."
    return replace(limits, trigger=Trigger(asked.trigger, reason, FigureSource.HERMES))


def _as_recorded(limits: ContextLimits, record: Recorded, is_old: bool, is_masked: bool) -> Trigger:
    """The recorded trigger, with its explanation.

    A record from before config.yaml was last written counts only if the config, as it is, can account for it.
    """
    tokens, expected = record.trigger or 0, limits.trigger
    if tokens == expected.tokens:
        return replace(expected, source=FigureSource.RECORDED)
    if is_masked and tokens < (expected.tokens or 0):
        note = f"the plugin's masks keep ~{(expected.tokens or 0) - tokens:,} tokens out, which leaves {tokens:,}"
        return Trigger(tokens, f"{expected.reason.rstrip('.')}; {note}.", FigureSource.RECORDED)
    capped = replace(limits, settings=replace(limits.settings, threshold_tokens=tokens))
    steps = (_explanation(capped, tokens) or "").rpartition("; ")[0]
    if tokens == DEFAULT_CAP and steps and not limits.settings.threshold_tokens:
        reason = (
            f"{steps}; a token cap overrides that with {tokens:,}; config.yaml does not set "
            "compression.threshold_tokens, so this is that Hermes' default, which a higher value would lift."
        )
    elif is_old and expected.tokens:
        note = f"a conversation that began before config.yaml last changed may still use {tokens:,}"
        return replace(expected, reason=f"{expected.reason.rstrip('.')}; {note}.")
    elif tokens == record.summarizer_window and steps and tokens != record.window:
        reason = f"{steps}; the summarizer's window lowers it to {tokens:,}."
    else:
        otherwise = f", where the settings would give {expected.tokens:,}" if expected.tokens else ""
        reason = _explanation(limits, tokens) or f"This trigger was in force{otherwise}."
    if expected.source is FigureSource.HERMES:
        reason = f"{reason.rstrip('.')}; the installed Hermes would give a new conversation {expected.tokens:,}."
    return Trigger(tokens, reason, FigureSource.RECORDED)


def _explanation(limits: ContextLimits, tokens: int) -> str | None:
    """The steps of whichever release's rules arrive at this figure."""
    tried = (limits.by_our_rules(limits.window_tokens, each) for each in (limits.formula, *reversed(Formula)))
    return next((trigger.reason for trigger in tried if trigger.tokens == tokens), None)


def _labelled(limits: ContextLimits) -> ContextLimits:
    trigger = limits.trigger
    if trigger.tokens is None:
        return limits
    return replace(limits, trigger=replace(trigger, reason=f"{trigger.reason} {trigger.source.sentence}"))


def _record(workbench: Workbench, session: Session | None, route: Route, switched_at: float) -> Recorded | None:
    """The recorded limits: the session's own, or else the newest of any conversation with that model."""
    seen = capture_of(workbench, session.id) if session else None
    if seen and seen.window_tokens and seen.time > switched_at:
        return Recorded(seen.window_tokens, seen.trigger_tokens, seen.time, WindowSource.PLUGIN)
    newest = None
    with suppress(WorkbenchError, OSError):
        for session_id, record in _logged(workbench, route, session):
            if session and session_id == session.id:
                return record
            # Masks lower the trigger of their own conversation only.
            newest = newest or (None if has_masks(workbench, session_id) else record)
            if newest if session is None else (record.time or 0) < session.started_at:
                break
    return newest


def _logged(workbench: Workbench, route: Route, own: Session | None) -> Iterator[tuple[str, Recorded]]:
    """The logged limits for this route by session, newest first.

    A subagent can have limits of its own, so its records count only for itself.
    """
    log, sessions = open_log(workbench.home, workbench.store), {own.id: own} if own else {}
    blocks = (block for block in islice(log.blocks(), _LOG_BLOCKS) if b"threshold" in block)
    lines = (line for block in blocks for line in reversed(block.splitlines(keepends=True)) if b"threshold" in line)
    for line, event in ((text, event) for text in islice(lines, _LOG_LINES) for event in log.parse(text)):
        if not isinstance(event, CompactionTriggered | CompactionTelemetry) or not event.trigger_tokens:
            continue
        fields: Mapping[str, object] = event.fields if isinstance(event, CompactionTelemetry) else {}
        name = event.session_id or ""
        session = sessions[name] = sessions.get(name) or session_by_id(workbench.store, name) or Session(name)
        named = _MODEL_IN_LINE.search(line)
        model = fields.get("main_model") or (named[1].decode("utf-8", "replace") if named else session.model)
        provider = fields.get("main_provider") or session.provider
        is_alike = session.origin is not Origin.DELEGATION and _may_be(str(provider or ""), route.provider)
        if route.model and model == route.model and (session is own or is_alike):
            summarizer = positive_integer(fields.get("effective_aux_context"))
            yield name, Recorded(event.window_tokens, event.trigger_tokens, event.time, WindowSource.LOG, summarizer)


def _may_be(provider: str, configured: str) -> bool:
    """Whether a recorded provider can be the configured one.

    Hermes records every provider that the config defines as `custom`.
    """
    return provider in {"", "custom", configured} or configured in {"", "auto"}


def _predates_config(workbench: Workbench, time: float | None) -> bool:
    stamp = file_stamp(workbench.home.config_file)
    return bool(stamp and time is not None and time < stamp.modified_ns / 1e9)


def _window(tokens: int, ours: Window | None) -> Window:
    return ours if ours and ours.tokens == tokens else Window(tokens, WindowSource.HERMES)


def _is_pin(window: Window) -> bool:
    return window.source in {WindowSource.PINNED, WindowSource.SUMMARIZER_PINNED}


def _expanded(config: Config, key: str) -> dict[str, object]:
    block = config.get(key)
    return {name: config.get(f"{key}.{name}") for name in block} if isinstance(block, dict) else {}


def formula_of(workbench: Workbench) -> Formula:
    with suppress(WorkbenchError):
        return formula_for(schema_version(workbench.store))
    return formula_for(None)
