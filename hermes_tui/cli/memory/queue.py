"""The `memory` commands for the writes that wait for approval."""

import click

from ...engine.display import plural, when
from ...engine.errors import WorkbenchError
from ...workbench.context import Workbench
from ...workbench.memory.proposals import Pending, pending_named
from ...workbench.memory.queue import QueuedWrite, WriteState, plan_rejection, read_queue
from ...workbench.memory.queue import reject as reject_writes
from .. import output
from ..options import dry_run_option, reports_stored_text
from . import present

_COLOURS = {WriteState.READY: "green", WriteState.BLOCKED: "yellow", WriteState.DEAD: "red"}


@click.command()
@reports_stored_text
def pending(workbench: Workbench, as_json: bool, reveal: bool) -> None:
    """List the writes that wait for approval. Each is shown as a diff, and the dead ones are marked."""
    queue, mask = read_queue(workbench), present.masker(reveal)
    if as_json:
        oldest_first = sorted(queue.writes, key=lambda write: (write.pending.time or 0, write.pending.id))
        output.print_json({"pending": [_report(write, mask) for write in oldest_first]})
        return
    for write in queue.writes:
        if write.group == write.pending.id:
            output.heading(f"{write.group_size} writes change the same entry")
        _print(write, workbench.now(), mask)
    if not queue.writes:
        output.line("No write waits for approval.")
        return
    output.line(f"{plural(len(queue.writes), 'write waits', 'writes wait')}, {len(queue.dead)} dead.", bold=True)
    output.line("Approve one with `hermes-tui memory apply ID`. Reject with `memory reject ID…` or `--dead`.")


def _report(write: QueuedWrite, mask: present.Mask) -> present.Report:
    return {
        "id": write.pending.id,
        "time": write.pending.time,
        "problem": write.pending.problem,
        "verdict": write.checked and present.verdict_report(write.checked, mask),
        "state": write.state,
        "dead": write.state is WriteState.DEAD,
        "reason": mask(write.reason) or None,
        "group": write.group,
        "differences": [{"change": each.change, "text": mask(each.text)} for each in write.differences],
    }


def _print(write: QueuedWrite, now: float, mask: present.Mask) -> None:
    store = write.pending.batch.target.file_name if write.pending.batch else ""
    title = f"{write.pending.id}  {when(write.pending.time, now)}  {store}  {write.state}"
    output.line(f"{'  ' * bool(write.group)}{title}", color=_COLOURS[write.state], bold=True)
    present.print_differences(write.intended, mask, 4 if write.group else 2)
    if write.reason:
        output.line(f"  {mask(write.reason)}", dim=True)
    output.line()


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--dead", is_flag=True, help="Reject every write that can never be approved, or would change nothing.")
@dry_run_option
@reports_stored_text
def reject(workbench: Workbench, ids: tuple[str, ...], dead: bool, dry_run: bool, as_json: bool, reveal: bool) -> None:
    """Reject writes that wait for approval. `undo` queues them again."""
    if not (ids or dead):
        raise click.UsageError("Give the ids of pending writes, or --dead.")
    chosen = [_named(workbench, name) for name in ids]
    chosen += [write.pending for write in read_queue(workbench).dead] if dead else []
    chosen = list({each.id: each for each in chosen}.values())
    plan = plan_rejection(chosen) if dry_run else reject_writes(workbench, chosen)
    present.report_write(workbench, plan, not dry_run, as_json, reveal, {"rejected": [each.id for each in chosen]})


def _named(workbench: Workbench, name: str) -> Pending:
    if found := pending_named(workbench, name):
        return found
    raise WorkbenchError(
        f"No write with the id {name!r} waits for approval.", "`hermes-tui memory pending` lists them."
    )
