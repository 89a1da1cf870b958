"""`hermes-tui memory`: look at both stores, and change them safely."""

import sys
from contextlib import suppress
from functools import partial

import click

from ...engine.display import one_line, plural, when
from ...engine.errors import WorkbenchError
from ...engine.memory.diff import entry_id
from ...engine.memory.format import Target
from ...engine.memory.repair import Split, plan_repair
from ...workbench.context import Workbench
from ...workbench.memory import recovery, saving, versions
from ...workbench.memory.journal import forget_dismissals, record_versions
from ...workbench.memory.stores import read_stores
from .. import output
from ..options import apply_option, dry_run_option, json_option, pass_workbench, reports_stored_text, reveal_option
from . import batches, present, queue
from .batches import target_option
from .mnemosyne import mnemosyne


@click.group(invoke_without_command=True)
@json_option
@reveal_option
@click.pass_context
def memory(ctx: click.Context, as_json: bool, reveal: bool) -> None:
    """Show, check and clean MEMORY.md and USER.md."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show, as_json=as_json, reveal=reveal)


for command in (batches.check, batches.apply, queue.pending, queue.reject, batches.export, batches.rewrite, mnemosyne):
    memory.add_command(command)


@memory.command()
@reports_stored_text
def show(workbench: Workbench, as_json: bool, reveal: bool) -> None:
    """List every entry, and say which are withheld or flagged."""
    from ...workbench.memory import overview, room

    seen = overview.read_overview(workbench)
    draft = versions.draft_of(seen.stores)
    advice, tokens = overview.find_advice(workbench, seen, draft), overview.token_costs(workbench, seen, draft)
    stores = {t: present.store_report(t, seen, draft, advice, tokens[t], present.masker(reveal)) for t in Target}
    for target, report in stores.items():
        report["room"] = list(map(present.way_report, room.room_if_full(workbench, seen.stores, draft, target)))
    notes = [
        *(str(problem) for problem in seen.problems.values()),
        *(item.reason for item in seen.withheld),
        *(f"{problem.reason} See `hermes-tui memory repair`." for each in seen.repairs for problem in each.problems),
        *filter(None, (overview.hoarding_note(target, draft.chars(target)) for target in Target)),
    ]
    if seen.pending:
        waiting = plural(len(seen.pending), "write waits", "writes wait")
        notes.append(f"{waiting} for approval. See `hermes-tui memory pending`.")
    if as_json:
        about = {"withheld": seen.withheld, "notes": notes, "partial": seen.scan.caveat}
        output.print_json({**{target.value: report for target, report in stores.items()}, **about})
    else:
        for note in notes:
            output.warning(note)
        for target, report in stores.items():
            present.print_store(target, report)
        output.line(seen.scan.caveat or "Your Hermes has scanned every entry.", dim=True)
    if unreadable := [file.unreadable for file in seen.stores.values() if file.unreadable]:
        output.problem(f"{' '.join(unreadable)} See `hermes-tui memory repair`.")
        sys.exit(1)


@memory.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--flagged", is_flag=True, help="Remove only the flagged parts of these entries.")
@dry_run_option
@reports_stored_text
def drop(workbench: Workbench, ids: tuple[str, ...], flagged: bool, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Remove entries by the ids that `show` gives. It reaches ones that no batch can select."""
    from ...workbench.memory import actions

    planner = actions.flag_follower(workbench, ids) if flagged else partial(actions.plan_drop, ids)
    _carry_out(workbench, planner, dry_run, as_json, reveal)


@memory.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--reset", is_flag=True, help="Bring back every dismissed flag.")
@pass_workbench
def dismiss(workbench: Workbench, ids: tuple[str, ...], reset: bool) -> None:
    """Stop the advisor from flagging these entries."""
    from ...workbench.memory import actions

    if reset == bool(ids):
        raise click.UsageError("Give entry ids, or --reset.")
    if reset:
        forget_dismissals(workbench)
        output.line("No flag is dismissed now.")
    else:
        output.line(f"Dismissed {plural(actions.dismiss_flags(workbench, ids), 'flag')}.")


@memory.command()
@apply_option
@click.option("--encoding", metavar="NAME", help="Read a file that is not UTF-8 as this, such as cp1251.")
@click.option(
    "--split", type=click.Choice(Split, case_sensitive=False), default="heading", help="Where to cut Markdown."
)
@target_option
@reports_stored_text
def repair(
    workbench: Workbench,
    apply: bool,
    encoding: str | None,
    split: Split,
    target: Target | None,
    as_json: bool,
    reveal: bool,
) -> None:
    """Fix a file that Hermes misreads. It mends a byte-order mark, an encoding or the separators."""
    files = [file for file in read_stores(workbench).values() if target in (None, file.target)]
    repairs = [found for file in files if (found := plan_repair(file, encoding, split))]
    if not repairs and (unreadable := next(filter(None, (file.unreadable for file in files)), None)):
        raise WorkbenchError(unreadable, "Name its encoding with --encoding, or restore it from `memory log`.")
    problems = [problem for each in repairs for problem in each.problems]
    plan = saving.write_reviewed(workbench, saving.plan_repairs(repairs)) if apply else saving.plan_repairs(repairs)
    if not as_json:
        output.line("\n".join(problem.reason for problem in problems) or "Nothing needs repair.")
    present.report_write(workbench, plan, apply, as_json, reveal, {"problems": problems})
    if repairs and not apply and not as_json:
        output.line("Add --apply to write it.")


@memory.command()
@click.argument("version", type=int, required=False)
@reports_stored_text
def log(workbench: Workbench, version: int | None, as_json: bool, reveal: bool) -> None:
    """List the kept versions, ours and Hermes', newest first. With VERSION, list its entries."""
    with suppress(OSError):  # A home that cannot be written still has a log to show.
        record_versions(workbench)
    mask = present.masker(reveal)
    found = versions.version_log(workbench) if version is None else [versions.find_version(workbench, version)]
    if as_json:
        output.print_json({"versions": [present.version_report(each, mask) for each in found]})
    elif version is not None:
        rows = [(entry_id(text), len(text), mask(text)) for text in found[0].entries]
        output.table(["id", "chars", "entry"], rows, right=["chars"])
    elif found:
        table = [(v.id, when(v.time, workbench.now()), v.target.file_name, v.source, v.chars, v.summary) for v in found]
        output.table(["version", "when", "file", "by", "chars", "change"], table, right=["version", "chars"])
    else:
        output.line("No version has been kept yet.")


@memory.command()
@reports_stored_text
def lost(workbench: Workbench, as_json: bool, reveal: bool) -> None:
    """List lost entries. They survive in old versions, stored prompts or memory tool calls."""
    found, mask = recovery.find_lost(workbench), present.masker(reveal)
    for problem in found.problems:
        output.problem(f"not searched: {problem}")
    if as_json:
        entries = [{"id": each.id, **vars(each), "text": mask(each.text)} for each in found.entries]
        output.print_json({"entries": entries, "problems": found.problems, "forgotten": found.forgotten})
    elif found.entries:
        now = workbench.now()
        rows = [(e.id, when(e.time, now), e.target.file_name, e.source, one_line(mask(e.text))) for e in found.entries]
        output.table(["id", "last seen", "file", "found in", "entry"], rows)
    else:
        output.line("No lost entry was found.")
    if found.forgotten and not as_json:
        where = f"hermes-tui memory forget --dry-run {' '.join(found.forgotten)}"
        output.line(f"{found.about_forgotten} `{where}` says where.", dim=True)


@memory.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--drop", is_flag=True, help="Also remove them from MEMORY.md and USER.md, if they are still there.")
@dry_run_option
@reports_stored_text
def forget(workbench: Workbench, ids: tuple[str, ...], drop: bool, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Erase entries from all that we keep. It cannot be undone. The ids are those of `lost` and `log VERSION`."""
    from ...workbench.memory import forgetting

    if not dry_run:
        workbench.require_writable()
    planned = forgetting.plan_forgetting(workbench, ids, drop=drop)
    result = planned if dry_run else forgetting.forget(workbench, planned)
    present.report_forgetting(workbench, result, not dry_run, as_json, present.masker(reveal))
    sys.exit(0 if result.is_complete else 1)


@memory.command()
@click.argument("name", metavar="VERSION|ID")
@dry_run_option
@reports_stored_text
def restore(workbench: Workbench, name: str, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Bring back a whole version from `log`, or one entry by its id."""
    from ...workbench.memory import actions

    _carry_out(workbench, actions.restorer(workbench, name), dry_run, as_json, reveal)


@memory.command()
@dry_run_option
@reports_stored_text
def undo(workbench: Workbench, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Take back our last write, keeping what Hermes wrote since. Repeat it to go further back."""
    save = versions.last_save(workbench)
    _carry_out(workbench, lambda stores: versions.plan_undo(save, stores), dry_run, as_json, reveal)


def _carry_out(workbench: Workbench, make_plan: saving.Planner, dry_run: bool, as_json: bool, reveal: bool) -> None:
    plan = saving.accepted(make_plan(read_stores(workbench))) if dry_run else saving.write_planned(workbench, make_plan)
    present.report_write(workbench, plan, not dry_run, as_json, reveal, {})
