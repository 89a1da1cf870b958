"""Plans cuts, has Hermes say what they save, and applies them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from ...engine.config_edits import ABSENT, value_at
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.prompt.cuts import already_cut, difference, edits_for, quick_saving, reach_of
from ...engine.prompt.model import Breakdown, Cut, Kind, Offer
from ...engine.tokens import Tokens
from ...storage.predictions import Prediction, record_prediction
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, stage_undo
from ..context import Workbench
from ..tokenizer import count_tokens
from .subject import Subject

TITLE = "Cut from the prompt: "


@dataclass(frozen=True)
class Plan:
    platform: str
    offers: tuple[Offer, ...]
    staged: StagedConfig
    reach: str
    saved: Tokens | None
    """Unknown where a server could not be measured."""
    confirmed: bool = False
    """Hermes built the request with this very config, so shared guidance is accounted for."""
    saved_chars: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def warnings(self) -> list[str]:
        return [f"{o.cut.name} is needed by {', '.join(o.needed_by)}." for o in self.offers if o.needed_by]


def plan_cuts(subject: Subject, breakdown: Breakdown, cuts: Collection[Cut]) -> Plan:
    """Quick: the saving is a sum until `confirm` has asked Hermes."""
    offers = {offer.cut: offer for offer in breakdown.offers}
    idle = {cut: _why_idle(subject, cut, offers) for cut in cuts if cut not in offers}
    unmeasured = [cut for cut in idle if cut.kind is Kind.SERVER or subject.request is None]
    made = [cut for cut in cuts if cut in offers or cut in unmeasured]
    edits = edits_for(made, subject.platform, subject.bench.config().data, subject.request)
    return Plan(
        platform=subject.platform,
        offers=tuple(offers[cut] for cut in cuts if cut in offers),
        staged=stage_edits(subject.bench, edits, TITLE + ", ".join(sorted(cut.name for cut in made))),
        reach=reach_of(edits, subject.platform),
        saved=None if unmeasured else quick_saving(breakdown.offers, cuts),
        notes=tuple(idle.values()),
    )


def _why_idle(subject: Subject, cut: Cut, offers: Collection[Cut]) -> str:
    """Why a cut is not on offer. A name that means nothing is an error."""
    request, config = subject.request, subject.config.data
    if cut.kind is Kind.SERVER and value_at(config, ("mcp_servers", cut.name)) is not ABSENT:
        return f"The MCP server {cut.name} is off or could not be measured, so the saving is unknown."
    if cut.kind is Kind.TOOLSET and request and cut.name in request.enabled:
        return f"{cut.name} is enabled but not sent, so cutting it saves nothing. It is left as it is."
    if cut.kind is Kind.TOOLSET and request and cut.name in request.purposes:
        return f"{cut.name} is already off for {subject.platform}."
    if cut.kind is Kind.SKILL and already_cut(cut, subject.platform, config):
        return f"The skill {cut.name} is already off."
    if request is None and cut.kind is Kind.TOOLSET:
        cause = subject.no_hermes or subject.problems.get("Hermes")
        raise WorkbenchError(f"What {cut.name} costs is not known without Hermes.", str(cause or ""))
    names = [offer.name for offer in offers if offer.kind is cut.kind]
    near = get_close_matches(cut.name, names) or names[:15]
    noun = "MCP server" if cut.kind is Kind.SERVER else cut.kind
    raise WorkbenchError(
        f"The {subject.platform} prompt has no {noun} named {cut.name!r}.", f"Try: {', '.join(near)}." if near else ""
    )


def confirm(subject: Subject, plan: Plan) -> Plan:
    """Slow: Hermes builds its first request again, on the edited config."""
    if (before := subject.request) is None or plan.saved is None:
        return plan
    after = subject.ask(plan.staged.after) if plan.staged.changed else before
    if stuck := [o.cut.name for o in plan.offers if o.cut.kind is not Kind.SKILL and o.cut.name in after.enabled]:
        hint = "Something other than the toolset lists chooses it, such as agent.coding_context: focus."
        raise RefusedError(f"Hermes would still load {', '.join(stuck)} after this edit.", hint)
    saved = difference(before.texts, after.texts, partial(count_tokens, subject.bench))
    chars = sum(map(len, before.texts)) - sum(map(len, after.texts))
    return replace(plan, saved=saved, saved_chars=chars, confirmed=True)


def apply_plan(bench: Workbench, plan: Plan) -> Path | None:
    """Returns the backup, or None if there was nothing to write."""
    backup = apply_staged(bench, plan.staged)
    if backup:
        record_plan(bench, plan)
    return backup


def record_plan(bench: Workbench, plan: Plan) -> None:
    """Keep the predicted saving of the newest cut, to set against the next conversation."""
    change = next(change for change in config_changes(bench) if change.title == plan.staged.title)
    if plan.saved:
        record_prediction(bench.home.our_folder, Prediction(change.number, plan.platform, plan.saved))


def stage_undo_of_cut(bench: Workbench) -> StagedConfig:
    return stage_undo(bench, TITLE)
