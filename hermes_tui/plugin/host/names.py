"""Every name inside Hermes that a feature cannot do without, so that a Hermes lacking one loses only that feature.

A name is the places where it has been seen, in the order in which to try them.
"""

from ...engine.lookup import find

Name = tuple[str, ...]

_COMPRESSOR = "agent.context_compressor:ContextCompressor"
_CONTEXT = "hermes_cli.plugins:PluginContext"

COMPRESSOR: Name = (_COMPRESSOR,)
CONFIG: Name = ("hermes_cli.config:load_config",)
HOME: Name = ("hermes_constants:get_hermes_home", "hermes_cli.config:get_hermes_home")
IN_REVIEW: Name = ("tools.skill_provenance:is_background_review",)
STORE: Name = ("hermes_state:SessionDB",)
SUMMARIZE: Name = (f"{_COMPRESSOR}._generate_summary",)
WITH_PREFIX: Name = (f"{_COMPRESSOR}._with_summary_prefix",)
END_MARKER: Name = ("agent.context_compressor:_SUMMARY_END_MARKER",)
REDACT: Name = ("agent.redact:redact_sensitive_text",)
MIDDLEWARE_LIST: Name = ("hermes_cli.middleware:_get_middleware_callbacks", "hermes_cli.plugins:get_plugin_manager")
READS, READS_LOCK, FORGET_REPEATS, END_READ_STREAK, RESOLVE_PATH = (
    (f"tools.file_tools_read_tracking:{name}", f"tools.file_tools:{name}")
    for name in (
        *("_read_tracker", "_read_tracker_lock", "_invalidate_dedup_for_path"),
        *("notify_other_tool_call", "_resolve_path_for_task"),
    )
)
RECORD_READ: Name = ("tools.file_state:record_read",)
CHECK_STALE: Name = ("tools.file_state:check_stale",)

_READ_GUARDS = (READS, READS_LOCK, FORGET_REPEATS, END_READ_STREAK, RESOLVE_PATH, RECORD_READ, CHECK_STALE)
_MIDDLEWARE: Name = (f"{_CONTEXT}.register_middleware",)
_TOOL: Name = (f"{_CONTEXT}.register_tool",)
_STORED_ROWS: Name = ("hermes_state:SessionDB.get_messages",)
_SUMMARY_ROW = (WITH_PREFIX, END_MARKER, (f"{_COMPRESSOR}._clear_compression_failure_cooldown",))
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

NEEDS: dict[str, tuple[Name, ...]] = {
    "plugin": (CONFIG, HOME),
    "engine": (
        (f"{_CONTEXT}.register_context_engine",),
        *((f"{_COMPRESSOR}.{name}",) for name in ("compress", "update_model", "bind_session_state")),
    ),
    "summaries": (SUMMARIZE,),
    "plan": (SUMMARIZE, WITH_PREFIX, ("hermes_state:SessionDB.get_messages_as_conversation",)),
    "captures": (_MIDDLEWARE, IN_REVIEW),
    "observer": (_MIDDLEWARE, IN_REVIEW),
    "keep": (STORE, IN_REVIEW),
    "guard": (END_MARKER,),
    "warm": (_MIDDLEWARE, IN_REVIEW, SUMMARIZE, *_SUMMARY_ROW, REDACT, MIDDLEWARE_LIST),
    # Checked with the first agent, because Hermes loads plugins before it has defined one.
    "warm request": tuple((f"run_agent:AIAgent.{name}",) for name in _AGENT_METHODS),
    "aging.passes": (_MIDDLEWARE, IN_REVIEW),
    "aging.background": (
        *(_MIDDLEWARE, IN_REVIEW, *_SUMMARY_ROW, REDACT, _STORED_ROWS, *_READ_GUARDS),
        (f"{_COMPRESSOR}._serialize_for_summary",),
        *((f"agent.auxiliary_client:{name}",) for name in _AUXILIARY_FUNCTIONS),
    ),
    "checkpoints.hooks": (IN_REVIEW,),
    "recall": (_STORED_ROWS, ("hermes_state:SessionDB.get_session",)),
    "tool": (_TOOL,),
    "pruning.arrival": (_MIDDLEWARE, _TOOL),
    "read guards": _READ_GUARDS,
    "skill": ((f"{_CONTEXT}.register_skill",),),
}


def lacking(feature: str) -> str | None:
    """Why this Hermes cannot run the feature, or None if it has all that the feature needs."""
    missing = [places[0].replace(":", ".") for places in NEEDS.get(feature, ()) if find(*places) is None]
    return f"this Hermes has no {', '.join(missing)}" if missing else None
