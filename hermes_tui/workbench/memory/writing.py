"""The writes that the pane makes, each with what the user is told afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...engine.memory.format import Target
from ..context import Workbench
from .forgetting import secrets_dropped
from .proposals import Pending, retire_pending
from .recovery import about_holders, holders_of_old_copy
from .saving import WritePlan, write_planned, write_reviewed
from .scan import ask_hermes
from .versions import plan_additions


@dataclass(frozen=True)
class Written:
    message: str
    """Which running conversations still have the old copy."""
    secrets: Sequence[str]
    """The entries with a secret that the write took out, which kept versions still hold."""


def write_plan(workbench: Workbench, plan: WritePlan, approves: Sequence[Pending] = ()) -> Written:
    """Write a reviewed plan, and retire the pending writes that it carries out."""
    write_reviewed(workbench, plan)
    for pending in approves:
        retire_pending(workbench, pending)
    return Written(_about_old_copies(workbench, plan), secrets_dropped(workbench, plan))


def pin_entry(workbench: Workbench, target: Target, text: str) -> str:
    """Add one entry to a store, and say whether the model will see it."""
    plan = write_planned(workbench, partial(plan_additions, [(target, text)], title="pin"))
    if not plan.changes:
        return "It was already there."
    if not plan.changes[0].after.enabled:
        return f"{target.file_name} is switched off in config.yaml, so Hermes will not see it."
    if threat := ask_hermes(workbench, [text]).threat_in(text):
        return f"It holds {threat}, so Hermes will leave it out of the prompt. Reword it with e."
    return _about_old_copies(workbench, plan)


def _about_old_copies(workbench: Workbench, plan: WritePlan) -> str:
    return about_holders(holders_of_old_copy(workbench, plan), workbench.now())
