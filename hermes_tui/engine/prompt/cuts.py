"""Which cuts are worth making, and the edit to config.yaml that makes them."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..config_edits import AddToList, ConfigEdit, RemoveFromList, SetValue, edited, list_in_string, value_at
from ..errors import RefusedError
from ..tokens import Basis, Tokens
from .model import Offer, Part, PartKind, PromptCut, Use
from .parts import CountAll
from .schemas import SEARCH_BRIDGE, UNGROUPED, FirstRequest

SWITCHABLE = (PartKind.TOOLSET, PartKind.SERVER, PartKind.SKILL)
SKILLS_TOOLSET = PromptCut(PartKind.TOOLSET, "skills")
ENOUGH_CALLS = 10
"""With fewer tool calls on record, that something went unused says little."""
WORTH_CUTTING = 100
"""Tools that are deferred cost a line each, and are worth losing only for this many tokens."""
SESSION_SEARCH = "session_search"
# An agent without these is no longer the same agent, however seldom it calls them.
ESSENTIAL = frozenset(PromptCut(PartKind.TOOLSET, name) for name in ("terminal", "file", "memory", "skills"))
NO_SERVERS = "no_mcp"
LOCAL_PLATFORMS = ("cli", "tui")
ALL_TOOLSETS, ALL_SKILLS = _GENERAL_LISTS = ("agent", "disabled_toolsets"), ("skills", "disabled")

Needs = Mapping[PromptCut, Sequence[str]]
"""Who depends on each toolset, server or skill."""


def make_offers(parts: Iterable[Part], request: FirstRequest | None, needs: Needs, count: CountAll) -> list[Offer]:
    """Every possible cut: recommended schemas, then recommended skills, then the rest, each by saving.

    `parts` are those of `request`.
    """
    cuttable = {p.cut: p for p in parts if p.kind in SWITCHABLE and p.name not in {SEARCH_BRIDGE, UNGROUPED}}
    tools = {tool.name: tool for part in cuttable.values() for tool in part.children}
    has_enough_calls = sum(part.use.calls for part in cuttable.values() if part.use) >= ENOUGH_CALLS
    offers = []
    for cut, part in cuttable.items():
        if (saved := _saving(part, request, count)) is None:
            continue
        removal = request.without[cut.name] if request and cut.kind is not PartKind.SKILL else None
        leaving = tuple(removal.tools if removal else (tool.name for tool in part.children))
        uses = [use for name in leaving if name in tools and (use := tools[name].use)]
        use = sum(uses, Use()) if uses else part.use
        needed_by = tuple(needs.get(cut, ()))
        # Hermes' summaries send the model to session_search for what they left out.
        spared = needed_by or cut in ESSENTIAL or SESSION_SEARCH in leaving
        worthwhile = saved.value >= (WORTH_CUTTING if part.is_deferred else 1)
        recommended = has_enough_calls and use is not None and not use.calls and worthwhile and not spared
        offers.append(Offer(cut, saved, use, _loses(part, leaving, request), needed_by, recommended, leaving))
    return sorted(offers, key=lambda o: (not o.recommended, o.cut.kind is PartKind.SKILL, -o.saved.value, o.cut))


def _saving(part: Part, request: FirstRequest | None, count: CountAll) -> Tokens | None:
    if part.kind is PartKind.SKILL:
        return None if request and part.name in request.fixed_skills else part.tokens
    if request is None:
        listed = count([tool.catalogue_entry or "" for tool in part.children]).total.value
        return Tokens(part.size + listed, Basis.ESTIMATED)
    removal = request.without.get(part.name)
    return difference(removal.removed, removal.added, count) if removal else None


def difference(before: Sequence[str], after: Sequence[str], count: CountAll) -> Tokens:
    counts = count([*before, *after])
    return Tokens(sum(counts.values[: len(before)]) - sum(counts.values[len(before) :]), counts.basis)


def _loses(part: Part, leaving: Sequence[str], request: FirstRequest | None) -> str:
    if part.kind is PartKind.SKILL:
        return f"the skill {part.text.strip(' -,')}".strip()
    tools = ", ".join(leaving) or part.name
    purpose = request.purposes.get(part.name) if request else None
    return f"{tools}: {purpose}" if purpose else tools


def quick_saving(offers: Iterable[Offer], cuts: Collection[PromptCut]) -> Tokens:
    """Estimate what the cuts save by adding their offers up.

    It is not exact, because toolsets share guidance and mention each other. The index leaves with the skill tools.
    """
    chosen = [o for o in offers if o.cut in cuts and not (o.cut.kind is PartKind.SKILL and SKILLS_TOOLSET in cuts)]
    return Tokens(sum(offer.saved.value for offer in chosen), Basis.ESTIMATED)


def edits_for(
    cuts: Collection[PromptCut],
    platform: str,
    config: Mapping[str, Any],
    request: FirstRequest | None,
    *,
    stop_servers: bool = False,
) -> list[ConfigEdit]:
    """The config edits that make the cuts, only for this platform wherever Hermes has such a switch.

    `stop_servers` switches an MCP server off itself.
    """
    named = {kind: sorted(cut.name for cut in cuts if cut.kind is kind) for kind in SWITCHABLE}
    path = list_path(platform)
    entries = list_entries(config, platform)
    spelled_out = is_spelled_out(value_at(config, path))
    can_edit = spelled_out or bool(request and request.listable)
    toolsets = [
        name
        for name in named[PartKind.TOOLSET]
        if (_list_decides(name, entries, request) if request and request.listable else spelled_out and name in entries)
    ]
    servers = named[PartKind.SERVER] if can_edit and not stop_servers else []
    # Hermes learns the platform for skills from its gateway, so a terminal session sees only the general list.
    general = platform in {*LOCAL_PLATFORMS, "cron"}
    skills = ALL_SKILLS if general else ("skills", "platform_disabled", platform)
    # Hermes switches on any plugin's toolset that it has not seen before.
    plugins = request.plugin_toolsets if request else ()
    return [
        *(list_edits(toolsets, servers, platform, config, request) if toolsets or servers else ()),
        *(AddToList(("known_plugin_toolsets", path[1]), name) for name in toolsets if name in plugins),
        *(AddToList(ALL_TOOLSETS, name) for name in named[PartKind.TOOLSET] if name not in toolsets),
        *(SetValue(("mcp_servers", name, "enabled"), False) for name in named[PartKind.SERVER] if name not in servers),
        *(AddToList(skills, skill) for skill in named[PartKind.SKILL]),
    ]


def list_path(platform: str) -> tuple[str, str]:
    return "platform_toolsets", "cli" if platform in LOCAL_PLATFORMS else platform


def list_entries(config: Mapping[str, Any], platform: str) -> list[str]:
    written = value_at(config, list_path(platform))
    return [str(entry) for entry in (written if isinstance(written, list) else list_in_string(written) or ())]


def is_spelled_out(written: object) -> bool:
    """Whether a platform's list names its toolsets one by one, and no bundle."""
    return isinstance(written, list) and bool(written) and not any(str(e).startswith("hermes-") for e in written)


def servers_on(platform: str, config: Mapping[str, Any]) -> list[str]:
    """The MCP servers that a platform gets: those that its list names, or else all that are enabled."""
    written, entries = config.get("mcp_servers"), list_entries(config, platform)
    enabled = [
        str(name)
        for name, server in (written.items() if isinstance(written, Mapping) else ())
        if str(value_at(server, ("enabled",))).lower() not in {"false", "0", "no", "off"}
    ]
    return [] if NO_SERVERS in entries else [name for name in enabled if name in entries] or enabled


def list_edits(
    toolsets: list[str], servers: list[str], platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> Iterator[ConfigEdit]:
    """Take toolsets and servers out of a platform's list."""
    path, entries, leaving = list_path(platform), list_entries(config, platform), [*toolsets, *servers]
    staying = [name for name in servers_on(platform, config) if name not in servers] or [NO_SERVERS]
    added = staying if servers else []
    if request and not is_spelled_out(value_at(config, path)):
        # A bundle cannot lose one member, so it is spelled out, as `hermes tools` does.
        own = [name for name in request.enabled if name in {*request.listable, *request.plugin_toolsets}]
        kept = dict.fromkeys([*own, *(entry for entry in entries if not entry.startswith("hermes-")), *added])
        yield SetValue(path, [name for name in kept if name not in leaving])
    else:
        yield from (AddToList(path, name) for name in added)
        yield from (RemoveFromList(path, name) for name in leaving)


def _list_decides(name: str, entries: list[str], request: FirstRequest) -> bool:
    """Whether leaving the platform's list switches a toolset off. Some group in the list may bring it back."""
    switches = {*request.listable, *request.plugin_toolsets}
    groups = (request.enabled.get(entry, ()) for entry in entries if entry not in switches)
    return name in switches and not any(set(tools) & set(request.enabled.get(name, ())) for tools in groups)


def cut_everywhere(edits: Iterable[ConfigEdit]) -> tuple[str, ...]:
    """The names that these edits switch off on every platform."""
    return tuple(
        str(edit.item if isinstance(edit, AddToList) else edit.path[1])
        for edit in edits
        if edit.path in _GENERAL_LISTS or edit.path[0] == "mcp_servers"
    )


def already_cut(cut: PromptCut, platform: str, config: Mapping[str, Any]) -> bool:
    """Whether the config has already made this cut.

    For a part of an old prompt, when Hermes cannot be asked what it sends now.
    """
    if cut.kind is PartKind.SERVER:
        return cut.name not in servers_on(platform, config)
    spelled_out = is_spelled_out(value_at(config, list_path(platform)))
    if cut.kind is PartKind.TOOLSET and spelled_out and cut.name not in list_entries(config, platform):
        return True
    with suppress(RefusedError):
        return all(edited(config, edit) == config for edit in edits_for([cut], platform, config, None))
    return False


def command_for(cuts: Iterable[PromptCut], platform: str | None) -> str:
    def flag(cut: PromptCut) -> str:
        return "--restore" if cut.restores else "--defer" if cut.kind is PartKind.TOOL else f"--{cut.kind}"

    flags = (word for cut in cuts for word in (flag(cut), cut.name))
    return shlex.join(
        ["hermes-tui", "prompt", "cut", *(("--platform", platform) if platform else ()), *flags, "--apply"]
    )
