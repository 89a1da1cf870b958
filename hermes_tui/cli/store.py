"""`store`: the size and health of state.db, and two ways to relieve it."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import click

from ..engine.display import byte_size
from ..engine.doctor.store import describe_store
from ..workbench.context import Workbench
from ..workbench.doctor import store as stores
from . import output
from .doctor import findings_json, print_findings
from .options import dry_run_option, global_options, json_option, pass_workbench


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def store(ctx: click.Context, as_json: bool) -> None:
    """Show the store's size, free space, lock errors and holders."""
    if ctx.invoked_subcommand:
        return
    workbench = global_options().workbench()
    report = stores.inspect_store(workbench)
    facts, findings = report.facts, [finding for finding in report.findings if finding.kind != "store"]
    if as_json:
        derived = {name: getattr(facts, name) for name in ("index_share", "vacuum_needs_bytes", "room_for_vacuum")}
        use = {"lock_errors": report.lock_errors, "holders": report.holders, "findings": findings_json(findings)}
        output.print_json({"path": workbench.store.path, **asdict(facts), **derived, **use})
        return
    print_findings(findings)
    output.heading(str(workbench.store.path))
    output.labelled(describe_store(facts, report.holders, report.lock_errors))


@store.command()
@dry_run_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask first at a terminal.")
@json_option
@pass_workbench
def optimize(workbench: Workbench, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Run Hermes' own optimizer. It checks the counts, and reports the space really freed."""
    if not dry_run:
        workbench.require_writable()
    plan = stores.plan_optimize(workbench)
    size, note = byte_size(plan.before.size_bytes), "" if plan.vacuums else " There is no room for a vacuum."
    output.notice(f"{'Would run' if dry_run else 'Running'} `{plan.command}` on {size}.{note}")
    fields: dict[str, object] = {"command": plan.command, "vacuum": plan.vacuums, "ran": not dry_run}
    if not dry_run:
        if not yes and sys.stdin.isatty():
            click.confirm("Keep Hermes stopped until it ends. Go on?", default=True, abort=True, err=True)
        done = stores.optimize(workbench, plan, lambda line: output.notice(f"  {line}"))
        fields |= {"freed_bytes": done.freed_bytes, "before": done.before, "after": done.after}
        if not as_json:
            output.line(done.sentence)
    if as_json:
        output.print_json(fields)


@store.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@json_option
@pass_workbench
def isolate(workbench: Workbench, folder: Path, as_json: bool) -> None:
    """Make a worker home in DIR. It has the same config, logins and skills, and its own empty store."""
    worker, shared = stores.isolate(workbench, folder)
    if as_json:
        output.print_json({"home": worker, "shared": shared})
        return
    output.line(f"Made {worker}, with its own store, logs and memory. It shares {', '.join(shared)}.")
    output.verbatim(f"HERMES_HOME={shlex.quote(str(worker))} hermes", bold=True)
