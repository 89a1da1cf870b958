"""`tune`: what Hermes' own settings would have saved."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from ..engine.cost.wording import period
from ..engine.errors import RefusedError, with_source
from ..engine.tune import wording
from ..engine.tune.proposals import HELPER, IDS, Option, Proposal
from ..workbench.context import Workbench
from ..workbench.cost.spend import DAYS
from ..workbench.tune.helper_models import cheaper_models
from ..workbench.tune.tuning import (
    Tuning,
    TuningPlan,
    TuningQuestion,
    apply_tuning,
    plan_tuning,
    read_tuning,
    stage_undo_of_tuning,
)
from . import output
from .options import apply_option, global_options, json_option, pass_workbench, reveal_option
from .undoing import write_undo

_LEAST_TRIGGER = 32_000
_NAMED_MODELS = 3


@click.group(invoke_without_command=True)
@click.option("--days", type=click.IntRange(1, 36_500), default=DAYS, metavar="N", help=f"The last N days, not {DAYS}.")
@click.option("--only", type=click.Choice(IDS), multiple=True, help="Take this setting, not the recommended ones.")
@click.option("--trigger", type=click.IntRange(_LEAST_TRIGGER), metavar="TOKENS", help="Compact at this size.")
@click.option("--helper-model", metavar="NAME", help="A model of the same provider for reviews and summaries.")
@apply_option
@json_option
@reveal_option
def tune(
    days: int,
    only: Sequence[str],
    trigger: int | None,
    helper_model: str | None,
    apply: bool,
    as_json: bool,
    reveal: bool,
) -> None:
    """Replay your history under settings that may cost less."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        if apply or only or trigger or helper_model:
            raise click.UsageError(f"`tune {context.invoked_subcommand}` takes no settings, and no --apply.")
        return
    workbench = global_options().workbench()
    if apply:
        workbench.require_writable()
    tuning = read_tuning(workbench, TuningQuestion(days, trigger, helper_model))
    for name in only:
        if name in tuning.unavailable:
            hint = "Name one with --helper-model." if name == HELPER else tuning.unavailable[name]
            raise RefusedError(f"There is no proposal for {wording.NAMES[name]}.", hint)
    chosen = [each.option for each in tuning.proposals if each.id in only] if only else tuning.recommended
    plan = plan_tuning(workbench, tuning, chosen)
    backup = apply_tuning(workbench, plan) if apply else None
    if as_json:
        written = {"diff": plan.staged.diff(reveal), "applied": backup is not None, "backup": backup}
        output.print_json(_tuning_json(tuning, plan) | written)
        return
    if tuning.tuner.sample:
        _print_proposals(tuning, chosen)
        _print_plan(tuning, plan, reveal, is_written=backup is not None)
    else:
        output.line(f"{period(days)}: there is no conversation to replay.")
    for source, problem in tuning.problems.items():
        output.notice(with_source(source, problem))


@tune.command()
@json_option
@pass_workbench
def undo(workbench: Workbench, as_json: bool) -> None:
    """Take back the last tuning. Other changes to config.yaml stay."""
    write_undo(workbench, stage_undo_of_tuning(workbench), as_json)


def _tuning_json(tuning: Tuning, plan: TuningPlan) -> dict[str, object]:
    tuner, is_priced = tuning.tuner, tuning.history.is_priced
    return {
        "days": tuning.days,
        "conversations": len(tuning.history.all),
        "replayed_conversations": len(tuner.sample),
        "recorded_usd": tuner.recorded_cost if is_priced else None,
        "replayed_usd": tuner.replayed(tuner.present).cost if is_priced else None,
        "missed_share_now": tuning.now.missed_share,
        "proposals": [_proposal_json(proposal, plan.options) for proposal in tuning.proposals],
        "unavailable": [{"id": name, "reason": reason} for name, reason in tuning.unavailable.items()],
        **asdict(plan.effect),
        "last_tuning": tuning.outcome,
        "notes": tuning.notes,
        "problems": tuning.problems,
    }


def _proposal_json(proposal: Proposal, chosen: Sequence[Option]) -> dict[str, object]:
    option = proposal.option
    return {
        "id": proposal.id,
        "message": option.message,
        **asdict(proposal.effect),
        "recommended": proposal.recommended,
        "chosen": option in chosen,
        "value": option.value,
        "names": option.names,
        "values": [{"value": each.value, **asdict(effect)} for each, effect in proposal.effects.items()],
    }


def _print_proposals(tuning: Tuning, chosen: Sequence[Option]) -> None:
    output.heading(f"{period(tuning.days)}, replayed under each setting")
    if tuning.outcome:
        output.line(tuning.outcome.sentence)
    rows = [
        (
            f"[{'x' if each.option in chosen else ' '}] {each.option.message}",
            wording.saving(each.effect),
            wording.risk(each.effect, tuning.now),
            each.id,
        )
        for each in tuning.proposals
    ]
    output.line()
    if rows:
        output.table(("setting", "saves", "requests that would miss something", "id"), rows, ["saves"], ["id"])
        output.line()
    for name, reason in tuning.unavailable.items():
        if name == HELPER:
            cheaper = ", ".join(model.name for model in cheaper_models(tuning.history)[:_NAMED_MODELS])
            reason = f"Name one with --helper-model{f', such as {cheaper}' if cheaper else ''}."
        output.line(f"{wording.NAMES[name].capitalize()}: {reason}", dim=True)
    for note in (*tuning.notes, wording.CAVEAT):
        output.line(note, dim=True)


def _print_plan(tuning: Tuning, plan: TuningPlan, reveal: bool, *, is_written: bool) -> None:
    output.line()
    if not plan.staged.changed:
        output.line("There is nothing to change." if plan.options else "No change is recommended.")
        return
    risk = wording.misses(plan.effect)
    now = wording.percent(tuning.now.missed_share)
    output.heading(f"In all this {wording.saving_sentence(plan.effect)}. {risk}; now {now}.")
    output.diff(f"\n{plan.staged.diff(reveal)}\n\n")
    written = "Written, for new conversations. `hermes-tui tune undo` takes it back."
    output.line(written if is_written else "Not written. Add --apply to write it.")
