"""Tool schemas, and the toolset or MCP server that each belongs to."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..values import json_object
from .model import Bucket, Cut, Kind

SEARCH_BRIDGE = "tool_search"
UNGROUPED = "other tools"
# For when Hermes cannot be asked.
_TOOLSETS = {
    "terminal": r"terminal|process(_manage)?|(read|close)_terminal",
    "file": r"(read|write)_file|patch|search_files",
    "web": r"web_(search|extract)",
    "browser": r"browser_.+",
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


@dataclass(frozen=True)
class Schema:
    name: str
    text: str
    """The JSON that a request carries."""
    group: Cut

    @property
    def bucket(self) -> Bucket:
        if self.group.kind is Kind.SERVER:
            return Bucket.MCP
        return Bucket.DELEGATION if self.group.name == "delegation" else Bucket.TOOLS


def read_schemas(
    tools: Iterable[Any], toolset_of: Mapping[str, str | None], servers: Collection[str]
) -> tuple[Schema, ...]:
    """Tools in the chat-completions shape or a flat one. `toolset_of` is Hermes' word, where we have it."""
    schemas = []
    for tool in tools:
        function = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(function, dict) and isinstance(name := function.get("name"), str):
            group = _group(name, toolset_of.get(name), servers)
            schemas.append(Schema(name, json.dumps(tool, ensure_ascii=False), group))
    return tuple(schemas)


def description_in(schema_text: str) -> str:
    tool = json_object(schema_text)
    return str(tool.get("function", tool).get("description") or "")


def _group(tool: str, toolset: str | None, servers: Collection[str]) -> Cut:
    if toolset:
        return Cut(Kind.SERVER, toolset[4:]) if toolset.startswith("mcp-") else Cut(Kind.TOOLSET, toolset)
    if tool.startswith("mcp_"):
        rest = tool[4:].lstrip("_")
        fitting = [server for server in servers if rest.startswith(re.sub(r"\W", "_", server) + "_")]
        return Cut(Kind.SERVER, max(fitting, key=len, default=rest.partition("__" if "__" in rest else "_")[0]))
    return Cut(Kind.TOOLSET, next((name for name, tools in _TOOLSETS.items() if re.fullmatch(tools, tool)), UNGROUPED))


@dataclass(frozen=True)
class FirstRequest:
    """What Hermes would send to open a new conversation, in its own words."""

    system_prompt: str
    schemas: tuple[Schema, ...]
    deferred: tuple[Schema, ...]
    """Hidden behind tool search."""
    enabled: Mapping[str, Collection[str]]
    """Each enabled toolset or server, with the names of its tools."""
    servers: Mapping[str, str]
    """Each configured MCP server, as `stdio`, `remote` or `off`."""
    without: Mapping[str, tuple[list[str], list[str]]]
    """The texts that leave the request with each toolset or server, and those that take their place."""
    listable: Collection[str]
    """The toolsets that `platform_toolsets` switches."""
    plugin_toolsets: Collection[str]
    purposes: Mapping[str, str]
    gates: Mapping[str, str]
    """For each tool, the check that it must pass to be sent."""
    toolset_of: Mapping[str, str | None]

    @property
    def texts(self) -> list[str]:
        return [self.system_prompt, *(schema.text for schema in self.schemas)]


def read_first_request(answer: Mapping[str, Any]) -> FirstRequest:
    sent, deferred = (
        read_schemas(answer[key], answer["toolset_of"], answer["servers"]) for key in ("tools", "deferred")
    )
    return FirstRequest(
        **{key: value for key, value in {**answer, "deferred": deferred}.items() if key != "tools"}, schemas=sent
    )
