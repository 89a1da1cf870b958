"""Hermes' agent: finding the one that is calling us, and sending a warm request through it."""

import inspect
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from operator import attrgetter
from types import FrameType
from typing import Any

from ...engine.compaction.warm import Body, Mode, NotWarmError, RefusalReason, Reply
from ...engine.lookup import find
from . import Row, accepted

_PURPOSE = "warm_compaction"
_SDKS = ("openai", "anthropic")
_ENDPOINTS = {Mode.CHAT: "chat.completions", Mode.ANTHROPIC: "messages", Mode.RESPONSES: "responses"}
_NOT_SENT = ("api_content", "reasoning", "finish_reason", "timestamp")


def callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame


def calling_agent(engine: Any = None) -> Any:
    """The nearest agent among our callers, or the one that has this engine. Hermes hands a plugin no agent."""
    for frame in callers():
        for name in {"agent", "self"}.intersection((*frame.f_code.co_varnames, *frame.f_code.co_cellvars)):
            held = getattr(candidate := frame.f_locals.get(name), "context_compressor", None)
            if held is not None and (engine is None or held is engine):
                return candidate
    return None


def compaction_under_way() -> Mapping[str, Any]:
    """The arguments of the call to compact that our caller is part of: `messages`, `force`, `approx_tokens`."""
    return next((dict(frame.f_locals) for frame in callers() if frame.f_code.co_name == "compress_context"), {})


def reaches_through_search(agent: Any, tool: str) -> bool:
    """Whether `tool_call` would run this tool for this agent. False if Hermes does not say."""
    scope = find("agent.tool_executor:_tool_search_scoped_names")
    return bool(agent and scope and tool in scope(agent))


def store_of(agent: Any) -> Any:
    return getattr(agent, "_session_db", None)


def as_sent(agent: Any, mode: Mode, rows: Sequence[Row]) -> list[Body]:
    """The rows as this agent would put them in a request."""
    # Hermes puts a user row before a list that opens without one. These rows follow others, so they need none.
    opening = [{"role": "user", "content": "Earlier messages."}] if rows[0]["role"] == "assistant" else []
    prepared = [*opening, *(_prepared(agent, row) for row in rows)]
    prepared = agent._drop_thinking_only_and_merge_users(
        agent._sanitize_api_messages(prepared), drop_codex_reasoning_items=mode is not Mode.RESPONSES
    )
    request = agent._build_api_kwargs(prepared)
    if mode is Mode.RESPONSES:
        preflight = agent._get_transport().preflight_kwargs
        # The Codex backend refuses a request whose text holds its own control tokens.
        on_codex = getattr(agent, "_is_codex_backend", lambda: agent.provider == "openai-codex")()
        options = {"is_github_responses": agent._is_copilot_url(), "sanitize_harmony_tokens": on_codex}
        request = preflight(request, **accepted(preflight, options))
    return [item for item in request[mode.list_key] if item.get("role") not in {"system", "developer"}][len(opening) :]


def _prepared(agent: Any, row: Row) -> Row:
    private = {*_NOT_SENT, *(find("agent.message_metadata:PERSISTENCE_ONLY_MESSAGE_FIELDS") or ())}
    sent = {key: deepcopy(value) for key, value in row.items() if key not in private and not key.startswith("_")}
    sent["content"] = row.get("api_content") or row.get("content")
    agent._copy_reasoning_content_for_api(row, sent)
    if agent._should_sanitize_tool_calls():
        sanitize = agent._sanitize_tool_calls_for_strict_api
        sanitize(sent, **accepted(sanitize, {name: getattr(agent, name) for name in ("model", "base_url", "provider")}))
    return sent


def stream(agent: Any, mode: Mode, request: Body, timeout: float) -> Generator[dict[str, Any], None, None]:
    """Send through an SDK client of the agent's own making, which never retries, and yield the reply's events."""
    with _client(agent, mode, request) as client:
        # Hermes has stand-ins for the SDK on some routes, which make requests of their own.
        if not any(kind.__module__.partition(".")[0] in _SDKS for kind in type(client).__mro__):
            raise NotWarmError(RefusalReason.ROUTE_UNSUPPORTED)
        api = attrgetter(_ENDPOINTS[mode])(client)
        with closing(api.create(**{**request, "timeout": timeout})) as events:
            yield from (event.to_dict(warnings=False) for event in events)


@contextmanager
def _client(agent: Any, mode: Mode, request: Body) -> Iterator[Any]:
    if mode is Mode.ANTHROPIC:
        client, close = agent._create_request_anthropic_client(reason=_PURPOSE), agent._close_request_anthropic_client
    else:
        client = agent._create_request_openai_client(reason=_PURPOSE, api_kwargs=request)
        close = agent._close_request_openai_client
    try:
        yield client
    finally:
        if client is not getattr(agent, "client", None):
            close(client, reason=_PURPOSE)


def record_spend(agent: Any, reply: Reply) -> None:
    """Record a warm request's tokens and cost where Hermes counts those of its own summaries."""
    record = getattr(store_of(agent), "record_auxiliary_usage", None)
    if not (record and reply.prompt_tokens):
        return
    cached = reply.cached_tokens or 0
    tokens = {
        "input_tokens": reply.prompt_tokens - cached,
        "cache_read_tokens": cached,
        "output_tokens": reply.output_tokens or 0,
    }
    usage = find("agent.usage_pricing:CanonicalUsage")(**tokens)
    price = find("agent.usage_pricing:estimate_usage_cost")
    cost = price(agent.model, usage, provider=agent.provider, base_url=agent.base_url).amount_usd
    route = {"model": agent.model, "billing_provider": agent.provider, "billing_base_url": agent.base_url}
    record(agent.session_id, "compression", **route, **tokens, estimated_cost_usd=cost and float(cost))
