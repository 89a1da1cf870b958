"""Plans cuts, has Hermes say what they save, and applies them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial, reduce
from pathlib import Path

from ...engine.config_edits import ABSENT, edited, value_at
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.prompt.cuts import SESSION_SEARCH, already_cut, cut_everywhere, difference, edits_for, quick_saving
from ...engine.prompt.model import Breakdown, Offer, PartKind, PromptCut, Switch
from ...engine.prompt.outline import figure
from ...engine.prompt.schemas import FirstRequest
from ...engine.prompt.switches import switch_edits, switched_everywhere
from ...engine.tokens import Basis, Tokens
from ...storage.predictions import Prediction, record_prediction
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, stage_undo
from ..context import Workbench
from ..tokenizer import count_tokens
from .sources import PromptQuestion, PromptSources

TITLE = "Cut from the prompt: "
_SWITCHING = {"back on": "Switches {} back on.", "on demand": "Loads {} on demand.", "in full": "Sends {} in full."}


@dataclass(frozen=True)
class CutPlan:
    """Some cuts, their saving, and the staged edit that makes them."""

    platform: str
    offers: tuple[Offer, ...]
    staged: StagedConfig
    everywhere: tuple[str, ...]
    """The cuts that apply to every platform, not only to this one."""
    saved: Tokens | None
    """Unknown where a server could not be measured, and for what comes back until Hermes has been asked."""
    confirmed: bool = False
    """Hermes built the request with this very config, so shared guidance is accounted for."""
    saved_chars: int | None = None
    notes: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """Every tool that leaves, deferred ones included."""
    has_unmeasured_cut: bool = False
    switches: tuple[Switch, ...] = ()
    switched_everywhere: tuple[str, ...] = ()
    gained: tuple[str, ...] = ()
    """Every tool that comes back."""

    @property
    def saving(self) -> str:
        """As in "Saves 15,200 tokens (counted)", or "Adds" so many."""
        saved = self.saved
        adds = saved.value < 0 if saved else not (self.offers or self.has_unmeasured_cut)
        return f"{'Adds' if adds else 'Saves'} {figure(saved and Tokens(abs(saved.value), saved.basis))}"

    @property
    def sentences(self) -> list[str]:
        """What the switches do."""
        named = {verb: [s.cut.name for s in self.switches if s.cut.verb == verb] for verb in _SWITCHING}
        said = [_SWITCHING[verb].format(", ".join(names)) for verb, names in named.items() if names]
        return [*said, f"The agent gains {', '.join(self.gained)}."] if self.gained else said

    @property
    def _is_all_everywhere(self) -> bool:
        return not self.offers and 0 < len(self.switched_everywhere) == len(self.switches)

    @property
    def reach(self) -> str:
        if self._is_all_everywhere:
            return "new conversations on every platform"
        return f"new {self.platform} conversations" + ", and in part on every platform" * bool(self.everywhere)

    @property
    def warnings(self) -> list[str]:
        """Reasons to refuse, unless the user insists."""
        return [f"{o.cut.name} is needed by {', '.join(o.needed_by)}." for o in self.offers if o.needed_by]

    @property
    def remarks(self) -> list[str]:
        """All that the user should read before writing it."""
        said = list(self.warnings)
        if together := [tool for tool in self.tools if all(tool not in offer.tools for offer in self.offers)]:
            said.append(f"Together, these cuts also remove {', '.join(together)}.")
        if self.everywhere:
            said.append(f"This switches off {', '.join(self.everywhere)} on every platform, not only {self.platform}.")
        if self.switched_everywhere and not self._is_all_everywhere:
            said.append(f"The change to {', '.join(self.switched_everywhere)} holds on every platform.")
        if SESSION_SEARCH in self.tools:
            said.append(f"Without {SESSION_SEARCH}, the agent cannot look up what a compaction has dropped.")
        return [*said, *self.notes]


def next_conversation(workbench: Workbench, question: PromptQuestion) -> PromptSources:
    """What a cut will change: a fresh conversation like the last. Without Hermes, the last has to stand in for it."""
    last = PromptSources(
        workbench, question if question.session else replace(question, platform=question.platform or "cli")
    )
    coming = PromptSources(workbench, replace(question, session=None, fresh=True, platform=last.platform, cwd=last.cwd))
    if coming.request is None and "Hermes" in coming.problems:
        raise coming.problems["Hermes"]
    return coming if coming.request else last


def named_cut(sources: PromptSources, kind: PartKind, name: str) -> PromptCut:
    """The cut that the user means by a name.

    Hermes lists an MCP server among the toolsets, with or without `mcp-` before its name.
    """
    if kind is PartKind.TOOLSET and (name.startswith("mcp-") or name in (sources.config.get("mcp_servers") or ())):
        return PromptCut(PartKind.SERVER, name.removeprefix("mcp-"))
    return PromptCut(kind, name)


def named_switch(breakdown: Breakdown, name: str, *, restores: bool) -> list[PromptCut]:
    """What bringing back this name means, or loading it on demand. A name that means nothing is an error."""
    possible = [switch.cut for switch in breakdown.switches if switch.cut.restores is restores]
    # A toolset may share its name with its one tool, and then it is whichever is off.
    if found := [cut for cut in possible if name in {cut.name, f"{cut.kind}-{cut.name}"}]:
        return found
    near = ", ".join(get_close_matches(name, [cut.name for cut in possible]) or [cut.name for cut in possible[:15]])
    if restores:
        raise WorkbenchError(f"Nothing named {name!r} is off, or on the list to defer.", near and f"Try: {near}.")
    if not possible:
        raise WorkbenchError("No tool can be loaded on demand.", "It needs a Hermes with tools.tool_search.defer.")
    raise WorkbenchError(f"No tool named {name!r} is sent in full.", f"Try: {near}.")


def quick_total(breakdown: Breakdown, cuts: Collection[PromptCut]) -> Tokens | None:
    """What cuts and switches save together, as a sum. Unknown if anything comes back."""
    leaving = {tool for offer in breakdown.offers if offer.cut in cuts for tool in offer.tools}
    switched = [each.saved for each in breakdown.switches if each.cut in cuts and each.cut.name not in leaving]
    if not all(switched):
        return None
    return Tokens(
        sum(each.value for each in (quick_saving(breakdown.offers, cuts), *switched) if each), Basis.ESTIMATED
    )


def chosen_platform(question: PromptQuestion, platform: str) -> str | None:
    """The platform to confine a cut to.

    None for the terminal by default, where cutting an MCP server means that it need not run at all.
    """
    return platform if question.platform or platform != "cli" else None


def plan_cuts(
    sources: PromptSources, breakdown: Breakdown, cuts: Collection[PromptCut], *, stop_servers: bool
) -> CutPlan:
    """Stage the cuts. It is quick: the saving is a sum until `confirm` has asked Hermes."""
    offers, config = {offer.cut: offer for offer in breakdown.offers}, sources.workbench.config().data
    switches = {switch.cut: switch for switch in breakdown.switches if switch.cut in cuts}
    not_offered = {cut: _why_not_offered(sources, breakdown, cut) for cut in cuts if cut not in {*offers, *switches}}
    unmeasured = [
        cut for cut in not_offered if cut.kind is PartKind.SERVER and not already_cut(cut, sources.platform, config)
    ]
    made = [cut for cut in cuts if cut in offers or cut in unmeasured]
    edits = edits_for(made, sources.platform, config, sources.request, stop_servers=stop_servers)
    switching = switch_edits(switches, sources.platform, reduce(edited, edits, dict(config)), sources.request)
    names = [*sorted(cut.name for cut in made), *(f"{cut.name} {cut.verb}" for cut in switches)]
    return CutPlan(
        platform=sources.platform,
        offers=tuple(offers[cut] for cut in cuts if cut in offers),
        staged=stage_edits(sources.workbench, [*edits, *switching], TITLE + ", ".join(names)),
        everywhere=cut_everywhere(edits),
        saved=None if unmeasured else quick_total(breakdown, cuts),
        switches=tuple(switches.values()),
        switched_everywhere=switched_everywhere(switches, sources.platform, config, sources.request),
        has_unmeasured_cut=bool(unmeasured),
        notes=tuple(not_offered.values()),
        tools=tuple(sorted({tool for cut in cuts if cut in offers for tool in offers[cut].tools})),
    )


def _why_not_offered(sources: PromptSources, breakdown: Breakdown, cut: PromptCut) -> str:
    """Why a cut is not on offer. A name that means nothing is an error."""
    request, config = sources.request, sources.config.data
    if sources.config.error:
        raise sources.config.error
    if cut.kind is PartKind.SERVER and value_at(config, ("mcp_servers", cut.name)) is not ABSENT:
        off = already_cut(cut, sources.platform, config)
        return f"{cut.name} is already off." if off else f"{cut.name} could not be measured, so the saving is unknown."
    if cut.kind is PartKind.SKILL and request and cut.name in request.fixed_skills:
        return f"Hermes does not let {cut.name} be switched off."
    if cut.kind is PartKind.TOOLSET and request and cut.name in request.enabled:
        why = "is enabled but not sent" if cut.name in breakdown.not_sent else "has only tools that others bring too"
        return f"{cut.name} {why}, so cutting it saves nothing. It is left as it is."
    if cut.kind is PartKind.TOOLSET and request and cut.name in request.purposes:
        return f"{cut.name} is already off for {sources.platform}."
    if cut in breakdown.switched_off or (cut.kind is PartKind.SKILL and already_cut(cut, sources.platform, config)):
        return f"{cut.name} is already off."
    if request is None and cut.kind is PartKind.TOOLSET and not breakdown.parts(PartKind.TOOLSET):
        cause = sources.no_hermes or sources.problems.get("Hermes")
        raise WorkbenchError(f"What {cut.name} costs is not known without Hermes.", str(cause or ""))
    names = [offer.cut.name for offer in breakdown.offers if offer.cut.kind is cut.kind]
    near = get_close_matches(cut.name, names) or names[:15]
    noun = "MCP server" if cut.kind is PartKind.SERVER else cut.kind
    raise WorkbenchError(
        f"The {sources.platform} prompt has no {noun} named {cut.name!r}.", f"Try: {', '.join(near)}." if near else ""
    )


def confirm(sources: PromptSources, plan: CutPlan) -> CutPlan:
    """The plan with its exact saving. It is slow: Hermes builds its first request again, on the edited config."""
    if (before := sources.request) is None or plan.has_unmeasured_cut:
        return plan
    after = sources.ask(plan.staged.after) if plan.staged.changed else before
    if stuck := [o.cut.name for o in plan.offers if o.cut.kind is not PartKind.SKILL and o.cut.name in after.enabled]:
        hint = "Something other than the toolset lists chooses it, such as agent.coding_context: focus."
        raise RefusedError(f"Hermes would still load {', '.join(stuck)} after this edit.", hint)
    saved = difference(before.texts, after.texts, partial(count_tokens, sources.workbench))
    chars = sum(map(len, before.texts)) - sum(map(len, after.texts))
    restored = {each.cut.name for each in plan.switches if each.cut.kind in {PartKind.TOOLSET, PartKind.SERVER}}
    gained = after.tool_names - before.tool_names
    if unasked := sorted(after.enabled.keys() - before.enabled.keys() - restored if restored else gained):
        hint = "Nothing was written. `hermes tools` can make this change."
        raise RefusedError(f"This edit would also switch on {', '.join(unasked)}.", hint)
    idle = [note for each in plan.switches if (note := _without_effect(each.cut, after))]
    plan = replace(plan, gained=tuple(sorted(gained)), notes=(*plan.notes, *idle))
    if any(after.servers.get(name) in {"remote", "unstarted"} for name in restored):
        return plan
    leaving = tuple(sorted(before.tool_names - after.tool_names))
    if before.system_prompt is None or after.system_prompt is None:
        return replace(plan, tools=leaving)
    return replace(plan, saved=saved, saved_chars=chars, confirmed=True, tools=leaving)


def _without_effect(cut: PromptCut, after: FirstRequest) -> str | None:
    """Why a switch changes nothing for now. Raises if it never would."""
    if cut.kind is PartKind.TOOL and cut.name in after.tool_names:
        if any(schema.name == cut.name for schema in after.schemas) is not cut.restores:
            hint = "Nothing was written. See tools.tool_search.enabled in config.yaml."
            raise RefusedError(f"Hermes would not send {cut.name} {cut.verb} after this edit.", hint)
    elif cut.kind is PartKind.TOOLSET and cut.name not in after.enabled:
        hint = "Nothing was written. `hermes tools` can make this change."
        raise RefusedError(f"Hermes would still leave {cut.name} out after this edit.", hint)
    elif cut.kind is PartKind.TOOLSET and after.tool_names.isdisjoint(after.enabled[cut.name]):
        return f"Hermes sends no tool of {cut.name} until it has the key or program that they need."
    return None


def apply_plan(workbench: Workbench, plan: CutPlan) -> Path | None:
    """Write the cuts. Returns the backup, or None if there was nothing to write."""
    backup = apply_staged(workbench, plan.staged)
    if backup:
        record_plan(workbench, plan)
    return backup


def record_plan(workbench: Workbench, plan: CutPlan) -> None:
    """Keep the predicted saving of the newest cut, to set against the next conversation."""
    change = next(change for change in config_changes(workbench) if change.title == plan.staged.title)
    if plan.saved:
        record_prediction(workbench.home.our_folder, Prediction(change.number, plan.platform, plan.saved))


def stage_undo_of_cut(workbench: Workbench) -> StagedConfig:
    return stage_undo(workbench, TITLE)
