"""Every name inside Hermes that the plugin relies on, beyond the documented plugin API.

Hermes is imported only inside functions. `NEEDS` lists the names by feature, so that a Hermes without one of them
loses that feature and nothing else. `host_agent` and `host_auxiliary` only call names that are listed here.
"""

import importlib
import inspect
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Row = dict[str, Any]
"""A message as Hermes holds it, in the chat-completions shape."""

_COMPRESSOR = "agent.context_compressor:ContextCompressor"
_CONFIG = "hermes_cli.config:load_config"
_HOME = "hermes_constants:get_hermes_home"
_IN_REVIEW = "tools.skill_provenance:is_background_review"
_MIDDLEWARE = "hermes_cli.plugins:PluginContext.register_middleware"
_STORED_ROWS = "hermes_state:SessionDB.get_messages"
_SUMMARIZE = f"{_COMPRESSOR}._generate_summary"
_WITH_PREFIX = f"{_COMPRESSOR}._with_summary_prefix"
_END_MARKER = "agent.context_compressor:_SUMMARY_END_MARKER"
_SUMMARY_ROW = (_WITH_PREFIX, _END_MARKER, f"{_COMPRESSOR}._clear_compression_failure_cooldown")
_REDACT = "agent.redact:redact_sensitive_text"
_MIDDLEWARES = "hermes_cli.middleware:_get_middleware_callbacks"
_AGENT_METHODS = (
    *("_build_api_kwargs", "_get_transport", "_is_copilot_url", "_copy_reasoning_content_for_api"),
    *("_should_sanitize_tool_calls", "_sanitize_tool_calls_for_strict_api", "_sanitize_api_messages"),
    *("_drop_thinking_only_and_merge_users", "_create_request_openai_client", "_close_request_openai_client"),
    *("_create_request_anthropic_client", "_close_request_anthropic_client"),
)
_AUXILIARY_FUNCTIONS = (
    *("_resolve_task_provider_model", "get_text_auxiliary_client", "_build_call_kwargs"),
    *("_effective_aux_timeout", "_get_task_extra_body"),
)

NEEDS: dict[str, tuple[str, ...]] = {
    "plugin": (_CONFIG, _HOME),
    "engine": (f"{_COMPRESSOR}.compress", f"{_COMPRESSOR}.update_model", f"{_COMPRESSOR}.bind_session_state"),
    "summaries": (_SUMMARIZE,),
    "captures": (_MIDDLEWARE, _IN_REVIEW),
    "guard": (_END_MARKER,),
    "warm": (_MIDDLEWARE, _IN_REVIEW, _SUMMARIZE, *_SUMMARY_ROW, _REDACT, _MIDDLEWARES),
    # Checked at each attempt, because Hermes loads plugins before it has defined its agent.
    "warm request": tuple(f"run_agent:AIAgent.{name}" for name in _AGENT_METHODS),
    "aging.background": (
        *(_MIDDLEWARE, _IN_REVIEW, *_SUMMARY_ROW, _REDACT, _STORED_ROWS),
        f"{_COMPRESSOR}._serialize_for_summary",
        *(f"agent.auxiliary_client:{name}" for name in _AUXILIARY_FUNCTIONS),
    ),
    "checkpoints.hooks": (_IN_REVIEW,),
    "recall": (_STORED_ROWS, "hermes_state:SessionDB.get_session"),
    "tool": ("hermes_cli.plugins:PluginContext.register_tool",),
    "pruning.arrival": (_MIDDLEWARE, "hermes_cli.plugins:PluginContext.register_tool"),
    "skill": ("hermes_cli.plugins:PluginContext.register_skill",),
}


def find(name: str) -> Any:
    """Look up `module:attribute.attribute`. None if this Hermes does not have it."""
    module, _, path = name.partition(":")
    try:
        found: Any = importlib.import_module(module)
    except ImportError:
        return None
    for part in path.split("."):
        found = getattr(found, part, None)
    return found


def lacking(feature: str) -> list[str]:
    return [name.replace(":", ".") for name in NEEDS.get(feature, ()) if find(name) is None]


def accepted(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the keyword arguments that the function takes."""
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in arguments.items() if takes_any or name in parameters}


def home() -> Path:
    """Ask each time: one gateway can serve several profiles."""
    return Path(find(_HOME)())


def config() -> dict[str, Any]:
    return dict(find(_CONFIG)())


def project_folder() -> str:
    """Where the calling turn's tools start."""
    return str((find("agent.runtime_cwd:resolve_agent_cwd") or Path.cwd)())


def sent_without_us(tool: str, result: str, engine: Any) -> str:
    """Hermes moves a result that is large for the window to a file, and sends only its opening."""
    if (budget_for := find("tools.budget_config:budget_for_context_window")) is None:
        return result
    budget = budget_for(getattr(engine, "context_length", None))
    return result[: budget.preview_size] if len(result) > budget.resolve_threshold(tool) else result


def in_background_review() -> bool:
    """The fork that reviews memory and skills after a turn. It runs under its parent's session id."""
    check = find(_IN_REVIEW)
    return bool(check and check())


def log_for(session_id: str, logger: logging.Logger, line: str) -> None:
    """Hermes tags a line with the last conversation that ran on its thread, which in a gateway may be anybody's."""
    if logger.isEnabledFor(logging.INFO):
        record = logger.makeRecord(logger.name, logging.INFO, __file__, 0, line, (), None)
        vars(record)["session_tag"] = f" [{session_id}]"
        logger.handle(record)


def has_command(ctx: Any, name: str) -> bool:
    """Hermes would let us overwrite another plugin's command without a word."""
    return name in getattr(getattr(ctx, "_manager", None), "_plugin_commands", ())


def terminal_session(ctx: Any) -> tuple[str, Any] | None:
    """The session id and store of the interactive CLI, where this process is one."""
    cli = getattr(getattr(ctx, "_manager", None), "_cli_ref", None)
    session_id = getattr(getattr(cli, "agent", None), "session_id", None) or getattr(cli, "session_id", None)
    return (session_id, getattr(cli, "_session_db", None)) if session_id else None


def gateway_session(event: Any, gateway: Any, session_store: Any) -> tuple[str, Any] | None:
    """The session id and store of the chat that a gateway message came from, if it has a conversation."""
    key_for, peek = getattr(gateway, "_session_key_for_source", None), getattr(session_store, "peek_session_id", None)
    session_id = peek(key_for(event.source)) if key_for and peek else None
    return (session_id, getattr(session_store, "_db", None)) if session_id else None


# The built-in compressor


def compressor_class() -> Any:
    return find(_COMPRESSOR)


def threshold_for(share: float, model: str, provider: str, autoraise: bool) -> float:
    """Hermes raises the threshold for a few models, but only for its own compressor."""
    for_model = find("agent.auxiliary_client:_compression_threshold_for_model")
    resolve = find("agent.agent_init:_resolve_compression_threshold")
    checks = [find(f"agent.auxiliary_client:{name}") for name in ("_is_codex_gpt54_or_gpt55", "_is_codex_spark")]
    if not (for_model and resolve and all(checks)):
        return share
    special = for_model(model, provider, allow_codex_gpt55_autoraise=autoraise)
    return float(resolve(share, special, model=model, is_codex_autoraise=any(c(model, provider) for c in checks))[0])


def calling_agent(engine: Any) -> Any:
    """The agent that is calling this engine, or None. Hermes tells an engine neither its agent nor its fresh keys."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        for name in ("agent", "self"):
            if getattr(agent := frame.f_locals.get(name), "context_compressor", None) is engine:
                return agent
    return None


def route_summaries(engine_class: type, through: Callable[..., str | None]) -> None:
    """Make `through(engine, built_in, rows)` the source of summaries. `built_in(rows)` asks the auxiliary model."""
    original = find(_SUMMARIZE)

    def generate(engine: Any, rows: list[Row], *args: Any, **options: Any) -> str | None:
        return through(engine, lambda given: original(engine, given, *args, **options), rows)

    setattr(engine_class, _SUMMARIZE.rpartition(".")[2], generate)


def remembered_summary(engine: Any) -> str | None:
    """The built-in compressor updates this one next time, whatever the summary row says."""
    return getattr(engine, "_previous_summary", None)


def remember_summary(engine: Any, body: str | None) -> None:
    engine._previous_summary = body


def summary_row(engine: Any, role: str, body: str) -> Row:
    """A summary that stands alone. The compressor is left as if it had written it."""
    remember_summary(engine, body)
    engine._clear_compression_failure_cooldown()
    engine._summary_model_fallen_back = engine._last_summary_auth_failure = engine._last_summary_network_failure = False
    content = f"{find(_WITH_PREFIX)(body)}\n\n{find(_END_MARKER)}"
    return {"role": role, "content": content, "_compressed_summary": True}


def without_summary(row: Row, own_text: str) -> Row:
    return {key: value for key, value in with_content(row, own_text).items() if key != "_compressed_summary"}


def redacted(text: str) -> str:
    """As Hermes redacts its own summaries."""
    return str(find(_REDACT)(text))


def sees_final_request() -> bool:
    """False if another plugin's middleware runs after ours. It may be there to keep something from the provider."""
    last = find(_MIDDLEWARES)("llm_execution")[-1]
    return str(getattr(last, "__module__", "")).startswith(f"{__package__}.")


def note_own_compaction(engine: Any, rows: list[Row]) -> None:
    """Set what Hermes reads after a compaction, for one that the built-in compressor had no part in."""
    engine._last_summary_error = engine._last_aux_model_failure_error = engine._last_aux_model_failure_model = None
    engine._last_compress_aborted = engine._last_summary_fallback_used = False
    engine._last_summary_dropped_count = 0
    engine._last_compression_made_progress = True
    for row in rows:
        # Hermes would not save a row that still says it has been saved.
        row.pop("_db_persisted", None)


def was_aborted(engine: Any) -> bool:
    return bool(getattr(engine, "_last_compress_aborted", False))


def used_stand_in(engine: Any) -> bool:
    """The summarizer failed, and Hermes wrote its static summary."""
    return bool(getattr(engine, "_last_summary_fallback_used", False))


def keeps_head(engine: Any) -> bool:
    return not (engine.compression_count or remembered_summary(engine))


def with_content(row: Row, content: Any) -> Row:
    """A copy with new content. Hermes would otherwise go on sending the `api_content` that it sent before."""
    return {**{key: value for key, value in row.items() if key != "api_content"}, "content": content}
