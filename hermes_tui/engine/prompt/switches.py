"""Loading a tool on demand, and bringing back what is off: what can be switched, and the edits that do it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from ..config_edits import AddToList, ConfigEdit, RemoveFromList, SetValue, edited, value_at, written_list
from ..tokens import Basis, Tokens
from .cuts import (
    ALL_SKILLS,
    ALL_TOOLSETS,
    ENOUGH_CALLS,
    ESSENTIAL,
    NO_SERVERS,
    is_spelled_out,
    list_edits,
    list_entries,
    list_path,
    servers_on,
)
from .model import PartKind, PromptCut, Switch, Usage
from .parts import CountAll
from .schemas import SEARCH_BRIDGE, FirstRequest

# Hermes found that a model seldom thinks of asking the user once `clarify` is deferred.
_ALWAYS_SENT = frozenset({*(cut.name for cut in ESSENTIAL), "clarify", SEARCH_BRIDGE})
_DEFER_LIST = ("tools", "tool_search", "defer")
_CATALOGUE_LINE_TOKENS = 20


def make_switches(
    platform: str, config: Mapping[str, Any], request: FirstRequest | None, count: CountAll
) -> Iterator[Switch]:
    """Every switch. Without Hermes' `request`, only what config.yaml names as off is known."""
    toolsets = written_list(config, ALL_TOOLSETS)
    if request:
        toolsets = [n for n in (*toolsets, *request.listable, *request.plugin_toolsets) if n not in request.enabled]
    for name in dict.fromkeys(toolsets):
        yield Switch(PromptCut(PartKind.TOOLSET, name, True), request.purposes.get(name, "") if request else "")
    servers, running = config.get("mcp_servers"), servers_on(platform, config)
    for name in map(str, servers) if isinstance(servers, Mapping) else ():
        if name not in running:
            yield Switch(PromptCut(PartKind.SERVER, name, True))
    for name in dict.fromkeys(name for path in _skill_lists(platform) for name in written_list(config, path)):
        yield Switch(PromptCut(PartKind.SKILL, name, True))
    if request and request.defer_list is not None:
        sent = [schema for schema in request.schemas if schema.group.name != SEARCH_BRIDGE]
        for schema, size in zip(sent, count([schema.text for schema in sent]).values, strict=True):
            saved = Tokens(max(size - _CATALOGUE_LINE_TOKENS, 0), Basis.ESTIMATED)
            yield Switch(PromptCut(PartKind.TOOL, schema.name), saved=saved)
        # A plugin's or a server's tools are deferred whatever the list says.
        listed = (schema.name for schema in request.deferred if schema.name in request.defer_list)
        yield from (Switch(PromptCut(PartKind.TOOL, name, True)) for name in listed)


def switch_edits(
    cuts: Collection[PromptCut], platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> list[ConfigEdit]:
    """The edits that make these switches, in `config` as any cuts have left it."""
    tools = sorted(cut for cut in cuts if cut.kind is PartKind.TOOL)
    deferring, sending = ([cut.name for cut in tools if cut.restores is way] for way in (False, True))
    edits = defer_edits(deferring, sending, config, request) if request else []
    for cut in sorted(set(cuts) - set(tools)):
        edits += _restoring(cut, platform, reduce(edited, edits, dict(config)), request)
    return edits


def _restoring(
    cut: PromptCut, platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> Iterator[ConfigEdit]:
    name, path = cut.name, list_path(platform)
    if cut.kind is PartKind.SKILL:
        yield from (RemoveFromList(each, name) for each in _skill_lists(platform) if name in written_list(config, each))
    elif cut.kind is PartKind.SERVER:
        if name not in servers_on(platform, {"mcp_servers": config["mcp_servers"]}):
            yield (enabling := SetValue(("mcp_servers", name, "enabled"), True))
            config = edited(config, enabling)
        if name not in servers_on(platform, config):
            yield from [RemoveFromList(path, NO_SERVERS)] * (NO_SERVERS in list_entries(config, platform))
            yield AddToList(path, name)
    else:
        if is_off_everywhere := name in written_list(config, ALL_TOOLSETS):
            yield RemoveFromList(ALL_TOOLSETS, name)
        if is_spelled_out(value_at(config, path)) or (request and not is_off_everywhere):
            yield from list_edits([], [], platform, config, request)
            yield AddToList(path, name)


def _skill_lists(platform: str) -> list[tuple[str, ...]]:
    return [ALL_SKILLS, ("skills", "platform_disabled", platform)]


def switched_everywhere(
    cuts: Collection[PromptCut], platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> tuple[str, ...]:
    """The names whose switch holds on every platform."""

    def is_general(edit: ConfigEdit) -> bool:
        return edit.path in {ALL_TOOLSETS, ALL_SKILLS, _DEFER_LIST} or edit.path[0] == "mcp_servers"

    return tuple(cut.name for cut in cuts if any(map(is_general, switch_edits([cut], platform, config, request))))


def unused_tools(request: FirstRequest, usage: Usage) -> list[str]:
    """The tools that are sent with every request, were never called, and can be loaded on demand instead."""
    if sum(use.calls for use in usage.tools.values()) < ENOUGH_CALLS:
        return []
    unused = (schema for schema in request.schemas if schema.name not in usage.tools)
    return sorted(schema.name for schema in unused if schema.group.name not in _ALWAYS_SENT)


def defer_edits(
    deferring: Sequence[str], sending: Sequence[str], config: Mapping[str, Any], request: FirstRequest
) -> list[ConfigEdit]:
    """Load some tools on demand, and send others in full. The list replaces Hermes' own, so a new one repeats that."""
    if isinstance(value_at(config, _DEFER_LIST), list):
        added = (AddToList(_DEFER_LIST, name) for name in deferring)
        return [*added, *(RemoveFromList(_DEFER_LIST, name) for name in sending)]
    names = dict.fromkeys([*(request.defer_list or ()), *deferring])
    return [SetValue(_DEFER_LIST, [name for name in names if name not in sending])] if deferring or sending else []
