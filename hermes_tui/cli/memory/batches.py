"""The `memory` commands that take or give a batch in Hermes' own format."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from ...engine.errors import WorkbenchError
from ...engine.memory.batch import Batch
from ...engine.memory.export import batch_as_json
from ...engine.memory.format import RulesBasis, Target, split_entries
from ...workbench.context import Workbench
from ...workbench.memory import batches, proposals
from ...workbench.memory.effects import APPROVED, Settle
from ...workbench.memory.scan import ask_hermes
from ...workbench.memory.stores import read_stores
from .. import output
from ..options import pass_workbench, reports_stored_text, reveal_option
from . import present

target_option = click.option(
    "--target", type=click.Choice(Target, case_sensitive=False), help="The store, where nothing else names it."
)


@click.command()
@click.argument("file")
@target_option
@reports_stored_text
def check(workbench: Workbench, file: str, target: Target | None, as_json: bool, reveal: bool) -> None:
    """Give Hermes' verdict on a batch. FILE is JSON or YAML, - for stdin, or the id of a pending write."""
    checked = batches.check(workbench, _read_batch(workbench, file, target)[0])
    report = present.verdict_report(checked, present.masker(reveal))
    (output.print_json if as_json else present.print_verdict)(report)
    sys.exit(0 if checked.verdict.ok else 1)


@click.command()
@click.argument("file")
@target_option
@reports_stored_text
def apply(workbench: Workbench, file: str, target: Target | None, as_json: bool, reveal: bool) -> None:
    """Apply a batch that passes Hermes' rules. Both replace and patch work. The version before is kept."""
    batch, pending = _read_batch(workbench, file, target)
    checked, plan = batches.apply(workbench, batch, [Settle(pending.path, APPROVED)] if pending else [])
    report = present.verdict_report(checked, present.masker(reveal))
    if not as_json:
        present.print_verdict(report)
    present.report_write(workbench, plan, True, as_json, reveal, report)
    sys.exit(0 if checked.verdict.ok else 1)


@click.command()
@click.argument("file")
@target_option
@reveal_option
@pass_workbench
def export(workbench: Workbench, file: str, target: Target | None, reveal: bool) -> None:
    """Print the batch that turns a store into FILE, an edited copy."""
    named = Target.USER if Path(file).name == Target.USER.file_name else Target.MEMORY
    _print_batch(
        batches.export_entries(workbench, target or named, split_entries(proposals.read_argument(Path(file)))), reveal
    )


@click.command()
@click.option("--send", is_flag=True, help="Send the entries. Without this, it only says where they would go.")
@target_option
@reveal_option
@pass_workbench
def rewrite(workbench: Workbench, send: bool, target: Target | None, reveal: bool) -> None:
    """Ask your Hermes model for a tighter store. Its answer is printed as a batch, and not written."""
    from ...workbench.memory.rewrite import request_rewrite
    from ...workbench.own_model import find_destination

    stores = read_stores(workbench, rules=ask_hermes(workbench, ()).rules)
    file = stores[target or Target.MEMORY]
    if file.unreadable:
        raise WorkbenchError(file.unreadable, "See `hermes-tui memory repair`.")
    destination = find_destination(workbench)
    output.notice(destination.notice("The entries") + ("" if send else " Add --send to go ahead."))
    if send:
        answer = request_rewrite(workbench, file.target, file.loaded, file.limit, destination)
        for note in answer.notes:
            output.notice(note)
        _print_batch(batches.export_entries(workbench, file.target, answer.entries, stores), reveal)


def _print_batch(checked: batches.Checked, reveal: bool) -> None:
    if checked.batch.with_texts(present.masker(reveal)) != checked.batch:
        raise WorkbenchError("The batch holds a secret, and would not work with it masked.", "Add --reveal.")
    output.print_json(batch_as_json(checked.batch))
    if not checked.verdict.ok:
        output.problem(f"This batch would be refused. {checked.verdict.reason}")
        sys.exit(1)
    if checked.verdict.basis is not RulesBasis.TRIED:
        output.notice(f"It was not tried on your Hermes. {checked.verdict.reason}")


def _read_batch(workbench: Workbench, file: str, target: Target | None) -> tuple[Batch, proposals.Pending | None]:
    if broken := workbench.config().error:
        output.problem(f"{broken.message} Hermes is on its default limits, so those apply.")
    waiting = proposals.pending_named(workbench, file)
    path = waiting.path if waiting else Path(file)
    name = "The input" if file == "-" else path.name
    batch = proposals.parse_batch(proposals.read_argument(path), name, target)
    return replace(batch, staged=True) if waiting else batch, waiting
