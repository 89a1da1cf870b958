"""Tool schemas, and the toolset or MCP server that each belongs to."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..values import dig, json_object
from .model import Bucket, PartKind, PromptCut

SEARCH_BRIDGE = "tool_search"
UNGROUPED = "other tools"
# For when Hermes cannot be asked.
_TOOLSETS = {
    "terminal": r"terminal|process(_manage)?|(read|close)_terminal",
    "file": r"(read|write)_file|patch|search_files",
    "web": r"web_(search|extract)",
    "browser": r"browser_.+",
    "connections": r"manage_connections",
    "skills": r"skills?_.+",
    "delegation": r"delegate_task",
    "code_execution": r"execute_code",
    "cronjob": r"cronjob(_manage)?",
    "todo": r"todo(_list)?",
    "vision": r"vision_analyze",
    "image_gen": r"image_generate",
    "tts": r"text_to_speech",
    "homeassistant": r"ha_.+",
    "kanban": r"kanban_.+",
    SEARCH_BRIDGE: r"tool_(search|describe|call)",
    **{name: name for name in ("memory", "session_search", "clarify", "computer_use", "x_search")},
}
# The catalogue in tool_search's description: a heading, then a line for each tool or one line of names.
_CATALOGUE_GROUP = re.compile(r"^(\S+) tools \(\d+\):\n((?:- .+(?:\n|\Z))+|.+\n?)", re.MULTILINE)
_CATALOGUE_ENTRY = re.compile(r"- ([\w.-]+).*\n?|([\w.-]+)(?:, )?")


@dataclass(frozen=True)
class Schema:
    """One tool as a request describes it."""

    name: str
    text: str
    """The JSON that a request carries, or for a deferred tool its entry in tool_search's catalogue."""
    group: PromptCut

    @property
    def bucket(self) -> Bucket:
        if self.group.kind is PartKind.SERVER:
            return Bucket.MCP
        return Bucket.DELEGATION if self.group.name == "delegation" else Bucket.TOOLS


def read_schemas(
    tools: Iterable[Any], toolset_of: Mapping[str, str | None], servers: Collection[str]
) -> tuple[Schema, ...]:
    """Read tools in the chat-completions shape or a flat one.

    `toolset_of` is Hermes' own grouping, where we have it.
    """
    schemas = []
    for tool in tools:
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(function, dict) and isinstance(name := function.get("name"), str):
            group = _group(name, toolset_of.get(name), servers)
            schemas.append(Schema(name, json.dumps(tool, ensure_ascii=False), group))
    return tuple(schemas)


def read_catalogue(
    sent: Iterable[Schema], toolset_of: Mapping[str, str | None], servers: Collection[str]
) -> list[Schema]:
    """The deferred tools that the description of tool_search lists."""
    listing = "".join(description_in(schema.text) for schema in sent if schema.name == SEARCH_BRIDGE)
    listed = []
    for toolset, entries in _CATALOGUE_GROUP.findall(listing):
        for entry in _CATALOGUE_ENTRY.finditer(entries):
            name = entry[1] or entry[2]
            guess = None if name.startswith("mcp_") else toolset
            listed.append(Schema(name, entry[0], _group(name, toolset_of.get(name) or guess, servers)))
    return listed


def cached_schemas(cache: Mapping[str, Any], server: str) -> list[Schema]:
    """A server's tools as Hermes' cache has them, named and shaped as it sends them."""
    tools = dig(cache, server, "tools")
    schemas = []
    for tool in tools if isinstance(tools, list) else ():
        name = re.sub(r"\W", "_", f"mcp__{server}__{dig(tool, 'name')}")
        function = {"name": name, "description": dig(tool, "description"), "parameters": dig(tool, "inputSchema")}
        text = json.dumps({"type": "function", "function": function}, ensure_ascii=False)
        schemas.append(Schema(name, text, PromptCut(PartKind.SERVER, server)))
    return schemas


def description_in(schema_text: str) -> str:
    tool = json_object(schema_text)
    return str(tool.get("function", tool).get("description") or "")


def _group(tool: str, toolset: str | None, servers: Collection[str]) -> PromptCut:
    if toolset:
        return (
            PromptCut(PartKind.SERVER, toolset[4:])
            if toolset.startswith("mcp-")
            else PromptCut(PartKind.TOOLSET, toolset)
        )
    if tool.startswith("mcp_"):
        rest = tool[4:].lstrip("_")
        fitting = [server for server in servers if rest.startswith(re.sub(r"\W", "_", server) + "_")]
        return PromptCut(
            PartKind.SERVER, max(fitting, key=len, default=rest.partition("__" if "__" in rest else "_")[0])
        )
    return PromptCut(
        PartKind.TOOLSET, next((name for name, tools in _TOOLSETS.items() if re.fullmatch(tools, tool)), UNGROUPED)
    )


@dataclass(frozen=True)
class Removal:
    """What leaves the request with one toolset or server."""

    removed: list[str]
    added: list[str]
    """The texts that take the place of some of those removed."""
    tools: list[str]


@dataclass(frozen=True)
class FirstRequest:
    """What Hermes would send to open a new conversation, in its own words."""

    system_prompt: str | None
    schemas: tuple[Schema, ...]
    deferred: tuple[Schema, ...]
    """Hidden behind tool search."""
    enabled: Mapping[str, Collection[str]]
    """Each enabled toolset or server, with the names of its tools."""
    servers: Mapping[str, str] = field(default_factory=dict)
    """Each configured MCP server, as `cached`, `stdio`, `remote`, `unstarted` or `off`."""
    without: Mapping[str, Removal] = field(default_factory=dict)
    listable: Collection[str] = ()
    """The toolsets that `platform_toolsets` switches."""
    plugin_toolsets: Collection[str] = ()
    purposes: Mapping[str, str] = field(default_factory=dict)
    gates: Mapping[str, str] = field(default_factory=dict)
    """For each tool, the check that it must pass to be sent."""
    toolset_of: Mapping[str, str | None] = field(default_factory=dict)
    fixed_skills: Collection[str] = ()
    """Those that no setting switches off."""
    defer_list: Sequence[str] | None = None
    """`tools.tool_search.defer` as it is in force. None if this Hermes has no such setting."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """What Hermes could not tell us, with the reason."""

    @property
    def texts(self) -> list[str]:
        return [self.system_prompt or "", *(schema.text for schema in self.schemas)]

    @property
    def tool_names(self) -> set[str]:
        """The names of all tools that the model can use, without the three of tool search."""
        return {schema.name for schema in (*self.schemas, *self.deferred) if schema.group.name != SEARCH_BRIDGE}


def read_first_request(answer: Mapping[str, Any]) -> FirstRequest:
    servers, toolset_of = answer["servers"], dict(answer["toolset_of"])
    without = {}
    for name, removal in answer["without"].items():
        tools = [tool for tool in removal["tools"] if not re.fullmatch(_TOOLSETS[SEARCH_BRIDGE], tool)]
        without[name] = Removal(removal["removed"], removal["added"], tools)
        # Hermes' registry files some tools under a toolset that has no switch. They are shown with the one that has.
        unswitched = (tool for tool in tools if toolset_of.get(tool) not in answer["enabled"])
        toolset_of |= dict.fromkeys(unswitched, f"mcp-{name}" if name in servers else name)
    sent = read_schemas(answer["tools"], toolset_of, servers)
    entries = {schema.name: schema.text for schema in read_catalogue(sent, toolset_of, servers)}
    hidden = read_schemas(answer["deferred"], toolset_of, servers)
    deferred = tuple(Schema(schema.name, entries.get(schema.name, ""), schema.group) for schema in hidden)
    read: dict[str, Any] = {"schemas": sent, "deferred": deferred, "without": without, "toolset_of": toolset_of}
    return FirstRequest(**{key: value for key, value in answer.items() if key != "tools"} | read)
