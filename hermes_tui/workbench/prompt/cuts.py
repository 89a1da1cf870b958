"""Plans cuts, has Hermes say what they save, and applies them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from ...engine.config_edits import ABSENT, value_at
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.prompt.cuts import SESSION_SEARCH, already_cut, cut_everywhere, difference, edits_for, quick_saving
from ...engine.prompt.model import Breakdown, Offer, PartKind, PromptCut
from ...engine.tokens import Tokens
from ...storage.predictions import Prediction, record_prediction
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, stage_undo
from ..context import Workbench
from ..tokenizer import count_tokens
from .sources import PromptQuestion, PromptSources

TITLE = "Cut from the prompt: "


@dataclass(frozen=True)
class CutPlan:
    """Some cuts, their saving, and the staged edit that makes them."""

    platform: str
    offers: tuple[Offer, ...]
    staged: StagedConfig
    everywhere: tuple[str, ...]
    """The cuts that apply to every platform, not only to this one."""
    saved: Tokens | None
    """Unknown where a server could not be measured."""
    confirmed: bool = False
    """Hermes built the request with this very config, so shared guidance is accounted for."""
    saved_chars: int | None = None
    notes: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """Every tool that leaves, deferred ones included."""

    @property
    def reach(self) -> str:
        wider = f" (on every platform: {', '.join(self.everywhere)})" if self.everywhere else ""
        return f"new {self.platform} conversations{wider}"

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
    not_offered = {cut: _why_not_offered(sources, breakdown, cut) for cut in cuts if cut not in offers}
    unmeasured = [
        cut for cut in not_offered if cut.kind is PartKind.SERVER and not already_cut(cut, sources.platform, config)
    ]
    made = [cut for cut in cuts if cut in offers or cut in unmeasured]
    edits = edits_for(made, sources.platform, config, sources.request, stop_servers=stop_servers)
    return CutPlan(
        platform=sources.platform,
        offers=tuple(offers[cut] for cut in cuts if cut in offers),
        staged=stage_edits(sources.workbench, edits, TITLE + ", ".join(sorted(cut.name for cut in made))),
        everywhere=cut_everywhere(edits),
        saved=None if unmeasured else quick_saving(breakdown.offers, cuts),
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
    if (before := sources.request) is None or plan.saved is None:
        return plan
    after = sources.ask(plan.staged.after) if plan.staged.changed else before
    if stuck := [o.cut.name for o in plan.offers if o.cut.kind is not PartKind.SKILL and o.cut.name in after.enabled]:
        hint = "Something other than the toolset lists chooses it, such as agent.coding_context: focus."
        raise RefusedError(f"Hermes would still load {', '.join(stuck)} after this edit.", hint)
    saved = difference(before.texts, after.texts, partial(count_tokens, sources.workbench))
    chars = sum(map(len, before.texts)) - sum(map(len, after.texts))
    if gained := sorted(after.tool_names - before.tool_names):
        hint = "Nothing was written. `hermes tools` can make this change."
        raise RefusedError(f"This edit would also switch on {', '.join(gained)}.", hint)
    leaving = tuple(sorted(before.tool_names - after.tool_names))
    if before.system_prompt is None or after.system_prompt is None:
        return replace(plan, tools=leaving)
    return replace(plan, saved=saved, saved_chars=chars, confirmed=True, tools=leaving)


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
