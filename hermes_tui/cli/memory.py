"""`hermes-tui memory`: look at both stores, and change them safely."""

import sys
from pathlib import Path

import click

from ..engine.display import one_line, plural, when
from ..engine.errors import WorkbenchError
from ..engine.memory.batch import Batch
from ..engine.memory.diff import entry_id
from ..engine.memory.export import batch_as_json
from ..engine.memory.format import Target, split_entries
from ..engine.memory.repair import Split, plan_repair
from ..workbench.context import Workbench
from ..workbench.memory import batches, by_id, overview, proposals, recovery, saving, versions
from ..workbench.memory.record import record_versions
from ..workbench.memory.stores import read_stores
from . import memory_output as present
from . import output
from .mnemosyne import mnemosyne
from .options import json_option, pass_workbench, reveal_option

target_option = click.option(
    "--target", type=click.Choice(Target, case_sensitive=False), help="The store, where nothing else names it."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")


@click.group(invoke_without_command=True)
@json_option
@reveal_option
@click.pass_context
def memory(ctx: click.Context, as_json: bool, reveal: bool) -> None:
    """Show, check and clean MEMORY.md and USER.md."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show, as_json=as_json, reveal=reveal)
    else:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": as_json, "reveal": reveal}}


memory.add_command(mnemosyne)


@memory.command()
@json_option
@reveal_option
@pass_workbench
def show(bench: Workbench, as_json: bool, reveal: bool) -> None:
    """List every entry, with what is withheld and what the advisor flags."""
    seen = overview.read_overview(bench)
    draft = versions.draft_of(seen.stores)
    advice, tokens = overview.find_advice(bench, seen, draft), overview.token_costs(bench, seen, draft)
    stores = {t: present.store_report(t, seen, draft, advice, tokens[t], present.masker(reveal)) for t in Target}
    notes = [
        *(str(problem) for problem in seen.problems.values() if problem),
        *(item.reason for item in seen.withheld),
        *(f"{problem.reason} See `hermes-tui memory repair`." for each in seen.repairs for problem in each.problems),
        *filter(None, (overview.hoarding_note(target, draft.chars(target)) for target in Target)),
    ]
    if as_json:
        about = {"withheld": seen.withheld, "notes": notes, "partial": seen.scan.caveat}
        output.print_json({**{target.value: report for target, report in stores.items()}, **about})
    else:
        for target, report in stores.items():
            present.print_store(target, report)
        for note in filter(None, [*notes, seen.scan.caveat]):
            output.line(f"! {note}", color="yellow")
    if unreadable := [file.unreadable for file in seen.stores.values() if file.unreadable]:
        output.notice(f"hermes-tui: {' '.join(unreadable)} See `hermes-tui memory repair`.")
        sys.exit(1)


@memory.command()
@click.argument("file")
@target_option
@json_option
@reveal_option
@pass_workbench
def check(bench: Workbench, file: str, target: Target | None, as_json: bool, reveal: bool) -> None:
    """Give Hermes' verdict on a batch. FILE is JSON or YAML, - for stdin, or the id of a pending write."""
    checked = batches.check(bench, _read_batch(bench, file, target)[0])
    report = present.verdict_report(checked, present.masker(reveal))
    (output.print_json if as_json else present.print_verdict)(report)
    sys.exit(0 if checked.verdict.ok else 1)


@memory.command()
@click.argument("file")
@target_option
@json_option
@reveal_option
@pass_workbench
def apply(bench: Workbench, file: str, target: Target | None, as_json: bool, reveal: bool) -> None:
    """Apply a batch if Hermes would accept it, keeping the version before."""
    batch, pending = _read_batch(bench, file, target)
    checked, plan = batches.apply(bench, batch)
    report = present.verdict_report(checked, present.masker(reveal))
    if checked.verdict.ok and pending:
        proposals.retire_pending(bench, pending)
    if not as_json:
        present.print_verdict(report)
    _report_write(bench, plan, True, as_json, reveal, report)
    sys.exit(0 if checked.verdict.ok else 1)


@memory.command()
@json_option
@reveal_option
@pass_workbench
def pending(bench: Workbench, as_json: bool, reveal: bool) -> None:
    """List the writes that wait for approval, each with its verdict."""
    reports = []
    for each in proposals.pending_writes(bench):
        verdict = each.batch and present.verdict_report(batches.check(bench, each.batch), present.masker(reveal))
        reports.append({"id": each.id, "time": each.time, "problem": each.problem, "verdict": verdict})
        if not as_json:
            output.heading(f"{each.id}  {when(each.time, bench.now())}  {each.problem or ''}".rstrip())
            if verdict:
                present.print_verdict(verdict)
    if as_json:
        output.print_json({"pending": reports})
    else:
        output.line("Approve one with `hermes-tui memory apply ID`." if reports else "No write waits for approval.")


@memory.command()
@click.argument("file")
@target_option
@reveal_option
@pass_workbench
def export(bench: Workbench, file: str, target: Target | None, reveal: bool) -> None:
    """Print the batch that turns a store into FILE, an edited copy of it."""
    named = Target.USER if Path(file).name == Target.USER.file_name else Target.MEMORY
    checked = batches.export_entries(bench, target or named, split_entries(_read_text(file)))
    if present.masker(reveal)(checked.as_json) != checked.as_json:
        raise WorkbenchError("The batch holds a secret, and would not work with it masked.", "Add --reveal.")
    output.print_json(batch_as_json(checked.batch))
    if not checked.verdict.ok:
        output.notice(f"hermes-tui: Hermes would refuse this batch. {checked.verdict.reason}")
        sys.exit(1)


@memory.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@dry_run_option
@json_option
@reveal_option
@pass_workbench
def drop(bench: Workbench, ids: tuple[str, ...], dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Remove entries by the ids that `show` gives, even ones that no batch can select."""
    _carry_out(bench, lambda stores: by_id.plan_drop(ids, stores), dry_run, as_json, reveal)


@memory.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--reset", is_flag=True, help="Bring back every dismissed flag.")
@pass_workbench
def dismiss(bench: Workbench, ids: tuple[str, ...], reset: bool) -> None:
    """Stop the advisor from flagging these entries."""
    if reset == bool(ids):
        raise click.UsageError("Give entry ids, or --reset.")
    if reset:
        overview.forget_dismissals(bench)
    output.line(
        "No flag is dismissed now." if reset else f"Dismissed {plural(by_id.dismiss_flags(bench, ids), 'flag')}."
    )


@memory.command()
@click.option("--apply", "write", is_flag=True, help="Write the repair. Without this, it is only shown.")
@click.option("--encoding", metavar="NAME", help="Read a file that is not UTF-8 as this, such as cp1251.")
@click.option(
    "--split", type=click.Choice(Split, case_sensitive=False), default="heading", help="Where to cut Markdown."
)
@target_option
@json_option
@reveal_option
@pass_workbench
def repair(
    bench: Workbench,
    write: bool,
    encoding: str | None,
    split: Split,
    target: Target | None,
    as_json: bool,
    reveal: bool,
) -> None:
    """Fix a byte-order mark, an encoding, spaced separators or Markdown without separators."""
    files = [file for file in read_stores(bench).values() if target in (None, file.target)]
    repairs = [found for file in files if (found := plan_repair(file, encoding, split))]
    if not repairs and (unreadable := next(filter(None, (file.unreadable for file in files)), None)):
        raise WorkbenchError(unreadable, "Name its encoding with --encoding, or restore it from `memory log`.")
    problems = [problem for each in repairs for problem in each.problems]
    plan = saving.write_reviewed(bench, saving.plan_repairs(repairs)) if write else saving.plan_repairs(repairs)
    for reason in () if as_json else [problem.reason for problem in problems] or ["Nothing needs repair."]:
        output.line(reason)
    _report_write(bench, plan, write, as_json, reveal, {"problems": problems})
    if repairs and not write and not as_json:
        output.line("Add --apply to write it.")


@memory.command()
@click.argument("version", type=int, required=False)
@json_option
@reveal_option
@pass_workbench
def log(bench: Workbench, version: int | None, as_json: bool, reveal: bool) -> None:
    """List the kept versions, ours and Hermes', newest first. With VERSION, list its entries."""
    record_versions(bench)
    mask = present.masker(reveal)
    found = versions.version_log(bench) if version is None else [versions.find_version(bench, version)]
    if as_json:
        output.print_json({"versions": [present.version_report(each, mask) for each in found]})
    elif version is not None:
        rows = [(entry_id(text), len(text), mask(text)) for text in found[0].entries]
        output.table(["id", "chars", "entry"], rows, right=["chars"])
    elif found:
        table = [(v.id, when(v.time, bench.now()), v.target.file_name, v.source, v.chars, v.summary) for v in found]
        output.table(["version", "when", "file", "by", "chars", "change"], table, right=["version", "chars"])
    else:
        output.line("No version has been kept yet.")


@memory.command()
@json_option
@reveal_option
@pass_workbench
def lost(bench: Workbench, as_json: bool, reveal: bool) -> None:
    """List the entries that survive only in old versions, stored prompts or memory tool calls."""
    found, mask = recovery.find_lost(bench), present.masker(reveal)
    for problem in found.problems:
        output.notice(f"hermes-tui: not searched: {problem}")
    if as_json:
        entries = [{"id": each.id, **vars(each), "text": mask(each.text)} for each in found.entries]
        output.print_json({"entries": entries, "problems": found.problems})
    elif found.entries:
        now = bench.now()
        rows = [(e.id, when(e.time, now), e.target.file_name, e.source, one_line(mask(e.text))) for e in found.entries]
        output.table(["id", "last seen", "file", "found in", "entry"], rows)
    else:
        output.line("No lost entry was found.")


@memory.command()
@click.argument("name", metavar="VERSION|ID")
@dry_run_option
@json_option
@reveal_option
@pass_workbench
def restore(bench: Workbench, name: str, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Bring back a whole version from `log`, or one entry by its id."""
    _carry_out(bench, by_id.restorer(bench, name), dry_run, as_json, reveal)


@memory.command()
@dry_run_option
@json_option
@reveal_option
@pass_workbench
def undo(bench: Workbench, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Take back our last write, keeping what Hermes wrote since. Repeat it to go further back."""
    save = versions.last_save(bench)
    _carry_out(bench, lambda stores: versions.plan_undo(save, stores), dry_run, as_json, reveal)


def _read_text(file: str) -> str:
    if file == "-":
        return proposals.decode_text(sys.stdin.buffer.read(), "The input")
    return proposals.read_text_file(Path(file))


def _read_batch(bench: Workbench, file: str, target: Target | None) -> tuple[Batch, proposals.Pending | None]:
    waiting = proposals.pending_named(bench, file)
    path = str(waiting.path) if waiting else file
    return proposals.parse_batch(_read_text(path), "The input" if file == "-" else Path(path).name, target), waiting


def _carry_out(bench: Workbench, make_plan: saving.Planner, dry_run: bool, as_json: bool, reveal: bool) -> None:
    plan = saving.accepted(make_plan(read_stores(bench))) if dry_run else saving.write_planned(bench, make_plan)
    _report_write(bench, plan, not dry_run, as_json, reveal, {})


def _report_write(
    bench: Workbench, plan: saving.Plan, wrote: bool, as_json: bool, reveal: bool, extra: present.Report
) -> None:
    written, mask = wrote and bool(plan.changes), present.masker(reveal)
    holders = recovery.holders_of_old_copy(bench, plan) if written else []
    if as_json:
        output.print_json(
            {"ok": True, **present.plan_report(plan, mask), **extra, "written": written, "old_copy_in": holders}
        )
        return
    present.print_plan(plan, mask)
    output.line(f"Written. {recovery.about_holders(holders, bench.now())}" if written else "Nothing was written.")
