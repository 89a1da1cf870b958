"""`prompt`: what every request carries, and what can be cut from it."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ...engine.display import one_line, token_figure
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.prompt import outline as wording
from ...engine.prompt.compare import compare as compare_breakdowns
from ...engine.prompt.compare import first_requests, growth
from ...engine.prompt.model import Breakdown, Bucket, PartKind
from ...engine.secrets.masking import mask_secrets
from ...workbench.config_edits import apply_staged
from ...workbench.context import Workbench
from ...workbench.prompt.breakdown import breakdown_of, find_part, read_breakdown, text_of
from ...workbench.prompt.cuts import (
    CutPlan,
    apply_plan,
    chosen_platform,
    confirm,
    named_cut,
    next_conversation,
    plan_cuts,
    stage_undo_of_cut,
)
from ...workbench.prompt.report import read
from ...workbench.prompt.sources import PromptQuestion
from .. import output
from ..options import (
    apply_option,
    global_options,
    json_option,
    pass_workbench,
    reports_stored_text,
    session_option,
)
from .as_json import LARGEST_MESSAGES, breakdown_json, plan_json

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


def question_options(command: Callable[..., None]) -> Callable[..., None]:
    """They are accepted before a subcommand and after it."""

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
    subject, breakdown, outcome = reading.subject, reading.breakdown, reading.outcome
    if breakdown.total is None:
        for error in (
            subject.problems.get("state.db"),
            subject.problems.get("Hermes"),
            question.fresh and subject.no_hermes,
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
    rows = wording.outline(breakdown, opened if everything else wording.OPEN_AT_FIRST)
    smaller = {row.key for row in [row for row in rows if row.part.kind is PartKind.MESSAGE][LARGEST_MESSAGES:]}
    table = [_cells(breakdown, row, now) for row in rows if row.key not in smaller]
    output.table(["", "tokens", "window", "calls", "last used", ""], table, right=["tokens", "window", "calls"])
    output.line()
    sentences = [
        wording.reconciliation(breakdown),
        *wording.findings(breakdown),
        wording.snapcompact_estimate(breakdown),
    ]
    for sentence in filter(None, sentences):
        output.line(sentence, dim=True)
    if any(offer.recommended for offer in breakdown.offers):
        output.line("`hermes-tui prompt cut --recommended` shows what cutting the unused parts would save.")
    for source, problem in breakdown.problems.items():
        output.problem(problem if source in problem else f"{source}: {problem}")


def _cells(breakdown: Breakdown, row: wording.OutlineRow, now: float) -> list[str]:
    part = row.part
    figures = [token_figure(part.tokens, exact=True), wording.percent(breakdown.share(part))]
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
@click.option("--recommended", is_flag=True, help="Everything that went unused and that nothing needs.")
@apply_option
@click.option("--force", is_flag=True, help="Apply even if a cron job or pinned skill needs it.")
@question_options
@reports_stored_text
def cut(
    workbench: Workbench, /, question: PromptQuestion, recommended: bool, apply: bool, force: bool, **options: Any
) -> None:
    """Switch off toolsets, skills or MCP servers. It first shows what that saves on every call."""
    if apply:
        workbench.require_writable()
    named = {
        PartKind.TOOLSET: options["toolsets"],
        PartKind.SKILL: options["skills"],
        PartKind.SERVER: options["servers"],
    }
    names = [(kind, name.strip()) for kind, lists in named.items() for name in ",".join(lists).split(",") if name]
    if not names and not recommended:
        raise click.UsageError("Name what to cut with --toolset, --skill or --mcp, or give --recommended.")
    subject = next_conversation(workbench, question)
    breakdown = breakdown_of(subject)
    cuts = [named_cut(subject, kind, name) for kind, name in names]
    cuts += [offer.cut for offer in breakdown.offers if recommended and offer.recommended]
    plan = plan_cuts(
        subject, breakdown, list(dict.fromkeys(cuts)), stop_servers=not chosen_platform(question, subject.platform)
    )
    if apply and plan.warnings and not force:
        raise RefusedError(" ".join(plan.warnings), "Nothing was written. Add --force to cut it anyway.")
    plan = confirm(subject, plan)
    backup = apply_plan(workbench, plan) if apply else None
    diff = plan.staged.diff(options["reveal"])
    if options["as_json"]:
        output.print_json(plan_json(plan, diff, backup))
    else:
        _print_plan(plan, diff, backup)


def _print_plan(plan: CutPlan, diff: str, backup: Path | None) -> None:
    output.heading(f"Saves {wording.figure(plan.saved)} on every call, in {plan.reach}.")
    for offer in plan.offers:
        output.line(f"  {offer.cut.name}: loses {', '.join(offer.tools) or one_line(mask_secrets(offer.loses), 100)}")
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
    staged = stage_undo_of_cut(workbench)
    apply_staged(workbench, staged)
    if as_json:
        output.print_json({"title": staged.title, "diff": staged.diff()})
    else:
        output.line(f"{staged.title}\n")
        output.diff(staged.diff())
