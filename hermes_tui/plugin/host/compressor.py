"""Hermes' built-in compressor: how Hermes sets it up, and the private state that a compaction reads and leaves."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from ...engine.compaction.trigger import read_compression_settings
from ...engine.config_edits import ABSENT, value_at
from ...engine.lookup import find, require
from ...engine.plugin_settings import BUILT_IN, PLUGIN_NAME
from . import Row, accepted, names, with_content
from .agent import callers

_BUILDER = "agent.agent_init:_build_context_engine"
_PORTED_ARGUMENTS = frozenset(
    {
        *("model", "base_url", "api_key", "provider", "api_mode", "config_context_length", "max_tokens"),
        *("threshold_percent", "protect_first_n", "protect_last_n", "summary_target_ratio"),
        *("summary_model_override", "quiet_mode", "abort_on_summary_failure"),
    }
)
"""Those of the compressor that our own copy of its rules was written from."""
_rebuilding: ContextVar[bool] = ContextVar("rebuilding_the_compressor", default=False)


def compressor_class() -> Any:
    return require(*names.COMPRESSOR)


def unknown_arguments() -> list[str]:
    """What this Hermes' compressor takes, and our copy of its rules knows nothing about."""
    return [name for name in inspect.signature(compressor_class()).parameters if name not in _PORTED_ARGUMENTS]


def as_hermes_builds_it(agent: Any) -> Any:
    """The compressor that the agent now being built would have had without us. None if Hermes cannot be asked.

    Hermes gives an engine none of its compressor's arguments. So the step that is choosing our engine is run once
    more, on a copy of the agent and with a config that names no engine.
    """
    builder = find(_BUILDER)
    frame = next((frame for frame in callers() if frame.f_code is getattr(builder, "__code__", None)), None)
    if agent is None or frame is None or _rebuilding.get():
        return None
    double = copy.copy(agent)
    given = {name: frame.f_locals[name] for name in inspect.signature(builder).parameters}
    token = _rebuilding.set(True)
    try:
        builder(**{name: double if value is agent else _without_our_engine(value) for name, value in given.items()})
        built = double.context_compressor
    finally:
        _rebuilding.reset(token)
        # The copy shares the agent's clients, and must have none to close when it is collected.
        vars(double).clear()
    return built if type(built) is compressor_class() else None


def _without_our_engine(argument: Any) -> Any:
    if isinstance(argument, Mapping) and value_at(argument, ("context", "engine")) == PLUGIN_NAME:
        return {**argument, "context": {**argument["context"], "engine": BUILT_IN}}
    return argument


def arguments_from(config: Mapping[str, Any], agent: Any, route: Mapping[str, Any]) -> dict[str, Any]:
    """The compressor's arguments by our own reading of the config, for a Hermes that cannot be asked."""
    settings = read_compression_settings(config)
    # A new argument mostly has the name of its setting.
    guessed = {name: value_at(config, ("compression", name)) for name in unknown_arguments()}
    return {
        **{name: value for name, value in guessed.items() if value not in (ABSENT, None)},
        "threshold_percent": _threshold_for(settings.threshold, route, settings.codex_autoraise),
        "protect_first_n": settings.protect_first_n,
        "protect_last_n": settings.protect_last_n,
        "summary_target_ratio": settings.target_ratio,
        "abort_on_summary_failure": settings.abort_on_summary_failure,
        "max_tokens": getattr(agent, "max_tokens", settings.max_tokens),
        "threshold_tokens_cap": settings.threshold_tokens,
        "model_thresholds": dict(settings.model_thresholds),
        "config_context_length": route["context_length"],
        "quiet_mode": getattr(agent, "quiet_mode", True),
        **{name: value for name, value in route.items() if name != "context_length" and value is not None},
    }


def _threshold_for(share: float, route: Mapping[str, Any], autoraise: bool) -> float:
    """The threshold for this model. Hermes raises the threshold for a few models, but only for its own compressor."""
    model, provider = route["model"], route.get("provider", "")
    for_model = find("agent.auxiliary_client:_compression_threshold_for_model")
    resolve = find("agent.agent_init:_resolve_compression_threshold")
    checks = [find(f"agent.auxiliary_client:{name}") for name in ("_is_codex_gpt54_or_gpt55", "_is_codex_spark")]
    if not (for_model and resolve and all(checks)):
        return share
    special = for_model(model, provider, **accepted(for_model, {"allow_codex_gpt55_autoraise": autoraise}))
    return float(resolve(share, special, model=model, is_codex_autoraise=any(c(model, provider) for c in checks))[0])


def has_own_warm_handoff(config: Mapping[str, Any]) -> bool:
    """Whether Hermes writes warm summaries itself. One without that feature ignores the setting."""
    setting = ("compression", "warm_handoff")
    if str(value_at(config, setting)).lower() not in {"on", "true", "auto"}:
        return False
    known = value_at(find("hermes_cli.config:DEFAULT_CONFIG") or {}, setting) is not ABSENT
    return known or "prefix_request" in inspect.signature(compressor_class().compress).parameters


def rehearse(engine: Any, rows: list[Row]) -> list[Row]:
    """What the built-in compressor would leave of these rows. It asks no model, and the engine is untouched."""
    double = object.__new__(compressor_class())
    for name, value in vars(engine).items():
        if not inspect.isroutine(value):
            vars(double)[name] = copy.copy(value) if isinstance(value, dict | list | set) else value
    double._session_db, double._session_id, double.quiet_mode = None, "", True
    double._generate_summary = lambda *_, **__: require(*names.WITH_PREFIX)("The summary.")
    return list(double.compress(rows, **accepted(double.compress, {"force": True})))


def route_summaries(engine_class: type, through: Callable[..., str | None]) -> None:
    """Make `through(engine, built_in, rows)` the source of summaries. `built_in(rows)` asks the auxiliary model."""
    original = require(*names.SUMMARIZE)

    def generate(engine: Any, rows: list[Row], *args: Any, **options: Any) -> str | None:
        return through(engine, lambda given: original(engine, given, *args, **options), rows)

    setattr(engine_class, names.SUMMARIZE[0].rpartition(".")[2], generate)


def remembered_summary(engine: Any) -> str | None:
    """The summary that the built-in compressor updates next time, whatever the summary row says."""
    return getattr(engine, "_previous_summary", None)


def remember_summary(engine: Any, body: str | None) -> None:
    engine._previous_summary = body


def summary_row(engine: Any, role: str, body: str) -> Row:
    """A summary that stands alone. The compressor is left as if it had written it."""
    remember_summary(engine, body)
    engine._clear_compression_failure_cooldown()
    engine._summary_model_fallen_back = engine._last_summary_auth_failure = engine._last_summary_network_failure = False
    content = f"{require(*names.WITH_PREFIX)(body)}\n\n{require(*names.END_MARKER)}"
    return {"role": role, "content": content, "_compressed_summary": True}


def as_tail(rows: list[Row]) -> list[Row]:
    """The rows, marked as Hermes marks the last that it keeps, so that its search does not find each of them twice."""
    mark = find("agent.context_compressor:_COMPACTION_TAIL_MARKER")
    return [{**row, mark: True} for row in rows] if mark else rows


def share_uid(original: Row, carried: Row) -> None:
    """Give a carried request its original's uid.

    A rotation saves a new request twice, in the old session and the new. One uid shows that it is one message.
    """
    if (stamp := find("agent.message_metadata:stamp_message_uid")) and not carried.get("message_uid"):
        carried["message_uid"] = stamp(original)


def without_summary(row: Row, own_text: str) -> Row:
    return {key: value for key, value in with_content(row, own_text).items() if key != "_compressed_summary"}


def note_own_compaction(engine: Any, rows: list[Row], tokens: int | None) -> None:
    """Set what Hermes reads after a compaction, for one that the built-in compressor had no part in."""
    engine._last_summary_error = engine._last_aux_model_failure_error = engine._last_aux_model_failure_model = None
    engine._last_compress_aborted = engine._last_summary_fallback_used = False
    engine._last_summary_dropped_count = 0
    engine._last_compression_made_progress = True
    # Micro-compaction and the proactive prune each hold a place in the history that has just gone.
    for name in ("_reset_micro_compact_cursor_state", "_reset_proactive_prune_rearm"):
        if reset := getattr(engine, name, None):
            reset()
    if begin := getattr(engine, "_begin_compression_telemetry", None):
        begin(**accepted(begin, {"current_tokens": tokens}))
    for row in rows:
        # Hermes would not save a row that still says it has been saved.
        row.pop("_db_persisted", None)


def was_aborted(engine: Any) -> bool:
    return bool(getattr(engine, "_last_compress_aborted", False))


def used_stand_in(engine: Any) -> bool:
    """Whether the summarizer failed, and Hermes wrote its static summary."""
    return bool(getattr(engine, "_last_summary_fallback_used", False))


def keeps_head(engine: Any) -> bool:
    return not (engine.compression_count or remembered_summary(engine))
