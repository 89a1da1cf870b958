"""Where a conversation's tool schemas come from. The first source that has them wins."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...engine.prompt.cuts import servers_on
from ...engine.prompt.model import Bucket, Part, PartKind, Usage
from ...engine.prompt.parts import Buckets, schema_buckets
from ...engine.prompt.schemas import Schema, cached_schemas, read_catalogue, read_schemas
from ...engine.tokens import Basis, Tokens
from ...engine.values import json_object
from ...files import read_file
from ...hermes.store.messages import first_message
from ...hermes.store.tool_use import stored_tools
from ...ledger.captures import captured_tools
from ..plugin.records import ledger_of
from ..tokenizer import count_tokens
from .sources import PromptSources

Source = Callable[[PromptSources, Usage | None], Buckets | None]


def from_tools(sources: PromptSources, tools: list[Any], usage: Usage | None) -> Buckets | None:
    """The schemas' buckets, for a source that has the `tools` of a request."""
    written = sources.config.get("mcp_servers")
    servers = [str(name) for name in written] if isinstance(written, dict) else []
    toolset_of = sources.request.toolset_of if sources.request else {}
    schemas = read_schemas(tools, toolset_of, servers)
    return schema_buckets(schemas, read_catalogue(schemas, toolset_of, servers), usage) if schemas else None


def _captured(sources: PromptSources, usage: Usage | None) -> Buckets | None:
    ledger, session = ledger_of(sources.workbench), sources.session
    tools = sources.attempt("the plugin's ledger", lambda: captured_tools(ledger, session.id)) if session else None
    if tools is None:
        return None
    # A request without tools is a fact, and no reason to ask another source.
    return from_tools(sources, tools, usage) or schema_buckets((), (), usage)


def _stored_tools(sources: PromptSources) -> list[Any]:
    if (session := sources.session) is None:
        return []
    return sources.attempt("state.db", lambda: stored_tools(sources.workbench.store, session.id)) or []


def _stored(sources: PromptSources, usage: Usage | None) -> Buckets | None:
    return from_tools(sources, _stored_tools(sources), usage)


def _probed(sources: PromptSources, usage: Usage | None) -> Buckets | None:
    """Today's tools, less those that the store or the log shows this conversation did not have."""
    if (request := sources.request) is None:
        return None
    names = {name for name in _stored_tools(sources) if isinstance(name, str)}
    called = {call.name for message in sources.messages or () for call in message.tool_calls}

    def was_sent(tool: str) -> bool:
        return tool in names if names else tool in called or request.gates.get(tool) not in sources.failed_checks

    return schema_buckets([schema for schema in request.schemas if was_sent(schema.name)], request.deferred, usage)


def _saved(sources: PromptSources, usage: Usage | None) -> Buckets | None:
    return sources.sizes.schemas if sources.sizes else None


def _inferred(sources: PromptSources, usage: Usage | None) -> Buckets | None:
    opener, first, prompt = sources.opener, sources.first_request, sources.system_prompt
    if not (opener and first and first.input_tokens and prompt):
        return None
    said = sources.attempt("state.db", lambda: first_message(sources.workbench.store, opener.id)) or ""
    servers = servers_on(sources.platform, sources.config.data)
    cached = _cached_servers(sources, servers)
    # The builds that cache schemas also defer every MCP tool, unless tool search is off.
    search = sources.config.get("tools.tool_search.enabled", sources.config.get("tools.tool_search"))
    sent = cached if str(search).lower() in {"off", "false", "no", "0"} else []
    rest = (
        first.input_tokens - count_tokens(sources.workbench, [prompt, said, *(tool.text for tool in sent)]).total.value
    )
    if rest <= 0:
        return None
    lumped = [name for name in servers if all(tool.group.name != name for tool in cached)]
    named = f"the MCP server{'s' * (len(lumped) > 1)} {', '.join(lumped)}"
    included = f"delegation and {named}" if lumped else "delegation"
    tools = Part(
        PartKind.BUCKET,
        Bucket.TOOLS,
        tokens=Tokens(rest, Basis.ESTIMATED),
        title=f"Tools, with {named}" if lumped else "",
        note=f"The figure for tools covers all schemas together, {included} included.",
    )
    deferred = [] if sent else [replace(tool, text="") for tool in cached]
    return {Bucket.TOOLS: tools} | ({Bucket.MCP: schema_buckets(sent, deferred, usage)[Bucket.MCP]} if cached else {})


def _cached_servers(sources: PromptSources, servers: list[str]) -> list[Schema]:
    if not (servers and sources.mcp_cache.exists()):
        return []
    cache = json_object(sources.attempt("Hermes' MCP cache", lambda: read_file(sources.mcp_cache)))
    return [tool for server in servers for tool in cached_schemas(cache, server)]


SOURCES: dict[str, Source] = {
    "captured by the plugin, as last sent": _captured,
    "stored with the conversation": _stored,
    "asked of Hermes, as it is set up today": _probed,
    "saved prompt-size output": _saved,
    "the first request's reported size, less its text": _inferred,
}


def find_schemas(sources: PromptSources, usage: Usage | None) -> tuple[str | None, Buckets]:
    for name, source in SOURCES.items():
        if (buckets := source(sources, usage)) is not None:
            return name, buckets
    return None, {}
