"""`prompt`: what every request carries, and what can be cut from it."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..engine.display import one_line
from ..engine.errors import RefusedError, WorkbenchError, with_source
from ..engine.prompt import outline as wording
from ..engine.prompt import snapcompact
from ..engine.prompt.compare import compare as compare_breakdowns
from ..engine.prompt.compare import first_requests, growth
from ..engine.prompt.model import ABOUT, Breakdown, Bucket, Offer, Part, PartKind, Switch, Use
from ..engine.prompt.parts import RECALLED
from ..engine.secrets.masking import mask_secrets
from ..engine.tokens import Tokens
from ..workbench.context import Workbench
from ..workbench.cost.fixed_prompt import usd_per_fixed_token
from ..workbench.prompt.breakdown import breakdown_of, find_part, read_breakdown, text_of
from ..workbench.prompt.cuts import (
    CutPlan,
    apply_plan,
    chosen_platform,
    confirm,
    named_cut,
    named_switch,
    next_conversation,
    plan_cuts,
    stage_undo_of_cut,
)
from ..workbench.prompt.report import CutOutcome, read
from ..workbench.prompt.sources import PromptQuestion
from . import output
from .options import (
    apply_option,
    global_options,
    json_option,
    pass_workbench,
    reports_stored_text,
    session_option,
)
from .undoing import write_undo

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_QUESTION = {
    "session": session_option,
    "fresh": click.option("--fresh", is_flag=True, help="A conversation that has not begun."),
    "platform": click.option("--platform", metavar="NAME", help="cli, telegram, cron and so on."),
    "cwd": click.option("--cwd", type=_FOLDER, help="The folder that Hermes works in."),
    "sizes_file": click.option(
        "--sizes", "sizes_file", type=click.Path(path_type=Path), help="Saved `hermes prompt-size --json` output."
    ),
    "refresh": click.option("--refresh", is_flag=True, help="Ask Hermes again instead of using its last answer."),
}
Json = dict[str, Any]
LARGEST_MESSAGES = 20


def question_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose a conversation. They are accepted before a subcommand and after it."""

    @functools.wraps(command)
    def with_question(**options: Any) -> None:
        given = {name: value for name in _QUESTION if (value := options.pop(name))}
        meta = click.get_current_context().meta
        question = meta["question"] = replace(meta.get("question", PromptQuestion()), **given)
        if question.session and question.fresh:
            raise click.UsageError("Give --session or --fresh, not both.")
        command(question=question, **options)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(_QUESTION.values()), with_question)


@click.group(invoke_without_command=True)
@question_options
@click.option("--all", "everything", is_flag=True, help="List every tool, skill and file, and the largest messages.")
@json_option
def prompt(question: PromptQuestion, everything: bool, as_json: bool) -> None:
    """Show what every request carries, beside each part's use."""
    if click.get_current_context().invoked_subcommand:
        return
    workbench = global_options().workbench()
    reading = read(workbench, question)
    sources, breakdown, outcome = reading.sources, reading.breakdown, reading.outcome
    if breakdown.total is None:
        for error in (
            sources.problems.get("state.db"),
            sources.problems.get("Hermes"),
            question.fresh and sources.no_hermes,
        ):
            if error:
                raise error
    if as_json:
        output.print_json(breakdown_json(breakdown, outcome))
        return
    _print_breakdown(breakdown, everything, workbench.now())
    if outcome:
        output.line(outcome.sentence)


def _print_breakdown(breakdown: Breakdown, everything: bool, now: float) -> None:
    session = breakdown.session
    output.heading(f'"hello" costs {wording.figure(breakdown.fixed)}. That is sent again with every call.')
    about = [session.id if session else "a fresh conversation", breakdown.platform, wording.usage_period(breakdown)]
    output.line(" · ".join(filter(None, about)) + "\n", dim=True)
    opened = {(b,) for b in Bucket} | {
        (b, part.name) for b in Bucket for part in breakdown.parts(PartKind.TOOLSET, PartKind.SERVER)
    }
    rows = wording.outline(breakdown, opened | {(wording.SWITCHED_OFF,)} if everything else wording.OPEN_AT_FIRST)
    smaller = {row.key for row in [row for row in rows if row.part.kind is PartKind.MESSAGE][LARGEST_MESSAGES:]}
    table = [_cells(breakdown, row, now) for row in rows if row.key not in smaller]
    output.table(["", "tokens", "window", "calls", "last used", ""], table, right=["tokens", "window", "calls"])
    output.line()
    sentences = [
        wording.reconciliation(breakdown),
        *wording.findings(breakdown),
        wording.snapcompact_estimate(breakdown) if everything else "",
    ]
    for sentence in filter(None, sentences):
        output.line(sentence, dim=True)
    if any(offer.recommended for offer in breakdown.offers):
        output.line("`hermes-tui prompt cut --recommended` shows what cutting the unused parts would save.")
    for source, problem in breakdown.problems.items():
        output.problem(with_source(source, problem))


def _cells(breakdown: Breakdown, row: wording.OutlineRow, now: float) -> list[str]:
    part = row.part
    figures = [wording.size_cell(row), wording.percent(breakdown.share(part))]
    return ["  " * row.depth + one_line(part.label, 48), *figures, *wording.use_cells(part, now), wording.verdict(row)]


@prompt.command()
@click.argument("part")
@question_options
@reports_stored_text
def text(workbench: Workbench, part: str, question: PromptQuestion, reveal: bool, as_json: bool) -> None:
    """Print the text of PART. That is a bucket's id, a toolset, tool, skill or file, or a message's row."""
    found = find_part(read_breakdown(workbench, question), part)
    if (found.size and not found.whole_text) or found.tokens is None:
        raise WorkbenchError(f"The text of {part} is not stored.", "It needs Hermes: name it with --hermes PATH.")
    if as_json:
        output.print_json({"name": found.name, "tokens": found.size, "text": text_of(found, reveal=reveal)})
    else:
        output.verbatim(text_of(found, reveal=reveal).rstrip("\n"))


@prompt.command()
@click.argument("before")
@click.argument("after", required=False)
@json_option
@pass_workbench
def compare(workbench: Workbench, before: str, after: str | None, as_json: bool) -> None:
    """Show what grew from conversation BEFORE to AFTER. AFTER defaults to the newest; either may be `fresh`."""
    old, new = (
        read_breakdown(workbench, PromptQuestion(fresh=True) if n == "fresh" else PromptQuestion(n))
        for n in (before, after)
    )
    changes, first = compare_breakdowns(old, new), first_requests(old, new)
    grew = growth(changes)
    if as_json:
        ids = [side.session.id if side.session else None for side in (old, new)]
        output.print_json({"before": ids[0], "after": ids[1], "grew": grew, "buckets": changes, "first_request": first})
        return
    rows = wording.change_rows([*changes, first])
    output.table(["", "before", "after", "change"], rows, right=["before", "after", "change"])
    in_all = "The change is unknown" if grew is None else f"In all {grew:+,} tokens"
    output.line(f"\n{in_all}. Tool schemas: {old.schema_source}; then {new.schema_source}.", dim=True)


@prompt.command()
@click.option("--toolset", "toolsets", multiple=True, metavar="NAME", help="A toolset to switch off.")
@click.option("--skill", "skills", multiple=True, metavar="NAME", help="A skill to switch off.")
@click.option("--mcp", "servers", multiple=True, metavar="NAME", help="An MCP server to switch off.")
@click.option("--defer", multiple=True, metavar="TOOL", help="A tool to load on demand.")
@click.option("--restore", multiple=True, metavar="NAME", help="What to switch back on, or a tool to send in full.")
@click.option("--recommended", is_flag=True, help="Everything that went unused and that nothing needs.")
@apply_option
@click.option("--force", is_flag=True, help="Apply even if a cron job or pinned skill needs it.")
@question_options
@reports_stored_text
def cut(
    workbench: Workbench, /, question: PromptQuestion, recommended: bool, apply: bool, force: bool, **options: Any
) -> None:
    """Switch toolsets, skills or MCP servers off or on. It first shows what that saves on every call."""
    if apply:
        workbench.require_writable()
    named = {
        PartKind.TOOLSET: options["toolsets"],
        PartKind.SKILL: options["skills"],
        PartKind.SERVER: options["servers"],
    }
    names = [(kind, name.strip()) for kind, lists in named.items() for name in ",".join(lists).split(",") if name]
    switched = [(way, n.strip()) for way in ("defer", "restore") for n in ",".join(options[way]).split(",") if n]
    if not (names or switched or recommended):
        raise click.UsageError("Name what to cut with --toolset, --skill or --mcp, or give --recommended.")
    sources = next_conversation(workbench, question)
    breakdown = breakdown_of(sources)
    cuts = [named_cut(sources, kind, name) for kind, name in names]
    cuts += [each for way, name in switched for each in named_switch(breakdown, name, restores=way == "restore")]
    cuts += [offer.cut for offer in breakdown.offers if recommended and offer.recommended]
    plan = plan_cuts(
        sources, breakdown, list(dict.fromkeys(cuts)), stop_servers=not chosen_platform(question, sources.platform)
    )
    if apply and plan.warnings and not force:
        raise RefusedError(" ".join(plan.warnings), "Nothing was written. Add --force to cut it anyway.")
    plan = confirm(sources, plan)
    backup = apply_plan(workbench, plan) if apply else None
    diff = plan.staged.diff(options["reveal"])
    price = sources.attempt("state.db", lambda: usd_per_fixed_token(workbench, plan.platform))
    if options["as_json"]:
        saved_usd = plan.saved.value * price if plan.saved and price else None
        output.print_json(plan_json(plan, diff, backup) | {"saved_usd": saved_usd})
    else:
        _print_plan(plan, price, diff, backup)


def _print_plan(plan: CutPlan, usd_per_token: float | None, diff: str, backup: Path | None) -> None:
    output.heading(f"{plan.saving} on every call, in {plan.reach}.")
    if worth := wording.worth(plan.saved, usd_per_token):
        output.line(f"  That is {worth}.")
    for offer in plan.offers:
        output.line(f"  {offer.cut.name}: loses {', '.join(offer.tools) or one_line(mask_secrets(offer.loses), 100)}")
    for sentence in plan.sentences:
        output.line(f"  {sentence}")
    for sentence in plan.remarks:
        output.line(sentence, color="yellow")
    if not plan.staged.changed:
        output.line("There is nothing to change.")
        return
    output.diff(f"\n{diff}\n\n")
    output.line(
        "Written. `hermes-tui prompt undo` takes it back." if backup else "Not written. Add --apply to write it."
    )


@prompt.command()
@json_option
@pass_workbench
def undo(workbench: Workbench, as_json: bool) -> None:
    """Take back the last cut. Other changes to config.yaml stay."""
    write_undo(workbench, stage_undo_of_cut(workbench), as_json)


def breakdown_json(breakdown: Breakdown, outcome: CutOutcome | None) -> Json:
    def sized(part: Part) -> Json:
        share = breakdown.share(part)
        rounded = None if share is None else round(share, 5)
        return {"chars": part.chars, "tokens": _value(part.tokens), "window_share": rounded}

    def used(part: Part) -> Json:
        return {"name": part.name, **sized(part), **_use(part.use)}

    reported, usage, reference = breakdown.reported, breakdown.usage, breakdown.reference_tokens
    messages = sorted(breakdown.parts(PartKind.MESSAGE), key=lambda part: -part.size)[:LARGEST_MESSAGES]
    return {
        "session_id": breakdown.session.id if breakdown.session else None,
        "platform": breakdown.platform,
        "total_tokens": _value(breakdown.total),
        "basis": _basis(breakdown.total),
        "fixed_tokens": _value(breakdown.fixed),
        "window_tokens": breakdown.window_tokens,
        "first_request_tokens": breakdown.first_request_tokens,
        "reported_tokens": reported and reported.tokens,
        "cached_tokens": reported and reported.cached_tokens,
        "tokens_since_reported": reported and reported.tokens_since,
        "unexplained_tokens": breakdown.unexplained_tokens,
        "sources": {"system_prompt": breakdown.system_source, "schemas": breakdown.schema_source},
        "buckets": [
            {"id": bucket, **sized(part), "basis": _basis(part.tokens), "need": ABOUT[bucket].need}
            for bucket, part in breakdown.buckets.items()
        ],
        "tools": [
            {
                **used(tool),
                "toolset": f"mcp-{group.name}" if group.kind is PartKind.SERVER else group.name,
                "sent": bool(tool.text),
            }
            for group in breakdown.parts(PartKind.TOOLSET, PartKind.SERVER)
            for tool in group.children
        ],
        "toolsets": [used(part) for part in breakdown.parts(PartKind.TOOLSET)],
        "mcp_servers": [used(part) for part in breakdown.parts(PartKind.SERVER)],
        "skills": [used(part) for part in breakdown.parts(PartKind.SKILL)],
        "files": [{"name": part.name, **sized(part)} for part in breakdown.parts(PartKind.FILE)],
        "largest_messages": [{"row_id": part.row_id, "name": part.name, **sized(part)} for part in messages],
        "recalled_tokens": sum(part.size for part in breakdown.parts(PartKind.SECTION) if part.name == RECALLED),
        "usage": usage and {"days": usage.days, "conversations": usage.conversations},
        "not_sent": breakdown.not_sent,
        "cuts": [offer_json(offer) for offer in breakdown.offers],
        "switches": [switch_json(switch) for switch in breakdown.switches],
        "last_cut": outcome and outcome_json(outcome),
        "snapcompact_estimate": {"reference_tokens": reference, "as_images": snapcompact.as_images(reference)},
        "notes": breakdown.notes,
        "problems": breakdown.problems,
    }


def offer_json(offer: Offer) -> Json:
    figures = {"saved_tokens": offer.saved.value, **_use(offer.use), "recommended": offer.recommended}
    return {
        "kind": offer.cut.kind,
        "name": offer.cut.name,
        **figures,
        "needed_by": offer.needed_by,
        "tools": offer.tools,
    }


def switch_json(switch: Switch) -> Json:
    cut = switch.cut
    return {"kind": cut.kind, "name": cut.name, "restores": cut.restores, "saved_tokens": _value(switch.saved)}


def outcome_json(outcome: CutOutcome) -> Json:
    figures = {"predicted_tokens": _value(outcome.predicted), "actual_tokens": outcome.actual_tokens}
    return {**figures, "session_id": outcome.session_id}


def plan_json(plan: CutPlan, diff: str, backup: object) -> Json:
    return {
        "saved_tokens": _value(plan.saved),
        "basis": _basis(plan.saved),
        "saved_chars": plan.saved_chars,
        "confirmed": plan.confirmed,
        "platform": plan.platform,
        "cuts": [offer_json(offer) for offer in plan.offers],
        "switches": [switch_json(switch) for switch in plan.switches],
        "gained_tools": plan.gained,
        "diff": diff,
        "applied": backup is not None,
        "backup": backup,
        "notes": plan.remarks,
        "tools": plan.tools,
        "every_platform": (*plan.everywhere, *plan.switched_everywhere),
    }


def _use(use: Use | None) -> Json:
    return {"calls": use.calls if use else None, "last_used": use.last_used if use else None}


def _value(tokens: Tokens | None) -> int | None:
    return tokens.value if tokens else None


def _basis(tokens: Tokens | None) -> str | None:
    return tokens.basis if tokens else None
