"""Which cuts are worth making, and the edit to config.yaml that makes them."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..config_edits import ABSENT, AddToList, ConfigEdit, RemoveFromList, SetValue, edited, value_at
from ..errors import RefusedError
from ..tokens import Basis, Tokens
from .model import Cut, Kind, Offer, Part
from .parts import CountAll
from .schemas import SEARCH_BRIDGE, UNGROUPED, FirstRequest

SWITCHABLE = (Kind.TOOLSET, Kind.SERVER, Kind.SKILL)
SKILLS_TOOLSET = Cut(Kind.TOOLSET, "skills")
ENOUGH_CALLS = 10
"""With fewer tool calls on record, that something went unused says little."""
# An agent without these is no longer the same agent, however seldom it calls them.
_ESSENTIAL = frozenset(Cut(Kind.TOOLSET, name) for name in ("terminal", "file", "memory", "skills"))
LOCAL_PLATFORMS = ("cli", "tui")
_ALL_TOOLSETS, _ALL_SKILLS = _GENERAL_LISTS = ("agent", "disabled_toolsets"), ("skills", "disabled")

Needs = Mapping[Cut, Sequence[str]]
"""Who depends on each toolset, server or skill."""


def make_offers(parts: Iterable[Part], request: FirstRequest | None, needs: Needs, count: CountAll) -> list[Offer]:
    """Recommended schemas, then recommended skills, then the rest, each by saving. `parts` are those of `request`."""
    cuttable = {p.cut: p for p in parts if p.kind in SWITCHABLE and p.name not in {SEARCH_BRIDGE, UNGROUPED}}
    seasoned = sum(part.use.calls for part in cuttable.values() if part.use) >= ENOUGH_CALLS
    offers = []
    for cut, part in cuttable.items():
        if (saved := _saving(part, request, count)) is None:
            continue
        unused = seasoned and part.use is not None and not part.use.calls
        needed_by = tuple(needs.get(cut, ()))
        recommended = unused and saved.value > 0 and not needed_by and cut not in _ESSENTIAL
        offers.append(Offer(cut, saved, part.use, _loses(part, request), needed_by, recommended))
    return sorted(offers, key=lambda o: (not o.recommended, o.cut.kind is Kind.SKILL, -o.saved.value, o.cut))


def _saving(part: Part, request: FirstRequest | None, count: CountAll) -> Tokens | None:
    if part.kind is Kind.SKILL:
        return part.tokens
    if request is None:
        return Tokens(part.size, Basis.ESTIMATED)
    return difference(*request.without[part.name], count) if part.name in request.without else None


def difference(before: Sequence[str], after: Sequence[str], count: CountAll) -> Tokens:
    counts = count([*before, *after])
    return Tokens(sum(counts.values[: len(before)]) - sum(counts.values[len(before) :]), counts.basis)


def _loses(part: Part, request: FirstRequest | None) -> str:
    if part.kind is Kind.SKILL:
        return f"the skill {part.text.strip(' -,')}".strip()
    tools = ", ".join(tool.name for tool in part.children) or part.name
    purpose = request.purposes.get(part.name) if request else None
    return f"{tools}: {purpose}" if purpose else tools


def quick_saving(offers: Iterable[Offer], cuts: Collection[Cut]) -> Tokens:
    """A sum, so an estimate: toolsets share guidance and mention each other. The index leaves with the skill tools."""
    chosen = [o for o in offers if o.cut in cuts and not (o.cut.kind is Kind.SKILL and SKILLS_TOOLSET in cuts)]
    return Tokens(sum(offer.saved.value for offer in chosen), Basis.ESTIMATED)


def edits_for(
    cuts: Collection[Cut], platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> list[ConfigEdit]:
    """Only for this platform wherever Hermes has such a switch."""
    named = {kind: sorted(cut.name for cut in cuts if cut.kind is kind) for kind in SWITCHABLE}
    # Hermes learns the platform for skills from its gateway, so a terminal session sees only the general list.
    general = platform in {*LOCAL_PLATFORMS, "cron"}
    skills = _ALL_SKILLS if general else ("skills", "platform_disabled", platform)
    return [
        *_toolset_edits(named[Kind.TOOLSET], "cli" if platform in LOCAL_PLATFORMS else platform, config, request),
        *(SetValue(("mcp_servers", server, "enabled"), False) for server in named[Kind.SERVER]),
        *(AddToList(skills, skill) for skill in named[Kind.SKILL]),
    ]


def _toolset_edits(
    names: list[str], platform: str, config: Mapping[str, Any], request: FirstRequest | None
) -> Iterator[ConfigEdit]:
    path = ("platform_toolsets", platform)
    written = value_at(config, path)
    entries = [str(entry) for entry in written] if isinstance(written, list) else []
    bundled = not entries or any(entry.startswith("hermes-") for entry in entries)
    listed = [
        name
        for name in names
        if (_list_decides(name, entries, request) if request else name in entries and not bundled)
    ]
    yield from (AddToList(_ALL_TOOLSETS, name) for name in names if name not in listed)
    if request and listed and bundled:
        # A bundle cannot lose one member, so it is spelled out, as `hermes tools` does.
        own = [name for name in request.enabled if name in {*request.listable, *request.plugin_toolsets}]
        kept = dict.fromkeys([*own, *(entry for entry in entries if not entry.startswith("hermes-"))])
        yield SetValue(path, [name for name in kept if name not in listed])
    else:
        yield from (RemoveFromList(path, name) for name in listed)
    # Hermes switches on any plugin's toolset that it has not seen before.
    plugins = request.plugin_toolsets if request else ()
    yield from (AddToList(("known_plugin_toolsets", platform), name) for name in listed if name in plugins)


def _list_decides(name: str, entries: list[str], request: FirstRequest) -> bool:
    """Leaving the platform's list is enough, unless some group in the list would bring the toolset back."""
    switches = {*request.listable, *request.plugin_toolsets}
    groups = (request.enabled.get(entry, ()) for entry in entries if entry not in switches)
    return name in switches and not any(set(tools) & set(request.enabled.get(name, ())) for tools in groups)


def reach_of(edits: Sequence[ConfigEdit], platform: str) -> str:
    """Whom the edits affect, in words."""
    shared = [str(edit.item) for edit in edits if isinstance(edit, AddToList) and edit.path in _GENERAL_LISTS]
    shared += [str(edit.path[1]) for edit in edits if edit.path[0] == "mcp_servers"]
    wider = f" (on every platform: {', '.join(shared)})" if shared else ""
    return f"new {platform} conversations{wider}"


def already_cut(cut: Cut, platform: str, config: Mapping[str, Any]) -> bool:
    """For a part of an old prompt, when Hermes cannot be asked what it sends now."""
    entries = value_at(config, ("platform_toolsets", platform))
    spelled_out = isinstance(entries, list) and not any(str(entry).startswith("hermes-") for entry in entries)
    if cut.kind is Kind.TOOLSET and spelled_out and cut.name not in entries:
        return True
    if cut.kind is Kind.SERVER and value_at(config, ("mcp_servers", cut.name)) is ABSENT:
        return True
    with suppress(RefusedError):
        return all(edited(config, edit) == config for edit in edits_for([cut], platform, config, None))
    return False


def command_for(cuts: Iterable[Cut], platform: str) -> str:
    flags = (word for cut in cuts for word in (f"--{cut.kind}", cut.name))
    return shlex.join(["hermes-tui", "prompt", "cut", "--platform", platform, *flags, "--apply"])
