"""`checkpoint`: list and show checkpoints, find abandoned work, and resume it."""

from typing import TYPE_CHECKING, Any

import click

from ..engine.checkpoints.model import STATE_KEYS, Checkpoint, iso, shared_fields
from ..engine.checkpoints.status import QUIET_MINUTES, WorkStatus
from ..engine.display import UNKNOWN, ago, one_line, plural, when
from ..workbench.context import Workbench
from . import output
from .options import json_option, pass_workbench, reports_stored_text, session_option

if TYPE_CHECKING:
    from ..workbench.checkpoints import CheckpointListing, Work

_name_argument = click.argument("name", metavar="[ID]", required=False)


@click.group()
def checkpoint() -> None:
    """List checkpoints, find abandoned work and resume it.

    ID is a checkpoint, a session, the start of either, or a file.
    """


@checkpoint.command("list")
@session_option
@reports_stored_text
def list_(workbench: Workbench, session: str | None, as_json: bool, reveal: bool) -> None:
    """List checkpoints, newest first."""
    from ..workbench.checkpoints import HOW_TO_START, find, list_checkpoints

    found = list_checkpoints(workbench)
    only = find(workbench, session).latest.conversation if session else None
    listed = [_shown(each, reveal) for each in found.checkpoints if only in (None, each.conversation)]
    status = {work.latest.conversation: work.status for work in found.work}
    if as_json:
        rows = [_json(each, status[each.conversation]) for each in listed]
        output.print_json({"checkpoints": rows, "unreadable": found.unreadable})
        return
    if listed:
        # Only a conversation's newest row shows its status.
        cells = [_cells(each, status.pop(each.conversation, ""), workbench.now()) for each in listed]
        output.table(("id", "time", "calls", "status", "task"), cells, right=("calls",))
    else:
        output.line(f"There are no checkpoints. {'' if found.work else HOW_TO_START}".strip())
    _name_unreadable(found)


@checkpoint.command()
@_name_argument
@reports_stored_text
def show(workbench: Workbench, name: str | None, as_json: bool, reveal: bool) -> None:
    """Show one checkpoint. The default is the newest."""
    from ..workbench.checkpoints import find

    work = find(workbench, name)
    shown = _shown(work.saved, reveal)
    if as_json:
        output.print_json(_json(shown, work.status))
        return
    output.heading(shown.current_task or "No task is named")
    calls = "" if shown.tool_count is None else plural(shown.tool_count, "tool call")
    about = (iso(shown.time, "seconds"), f"session {shown.session_id or UNKNOWN}", calls, shown.reason)
    output.line(" · ".join(filter(None, about)), dim=True)
    output.line(f"{work.status}: {work.why}", color="red" if work.status is WorkStatus.ABANDONED else None)
    lists = {key.replace("_", " ").capitalize(): getattr(shown, key) for key in STATE_KEYS}
    for title, items in {**lists, "Context": [shown.memory_snapshot], "Notes": shown.notes}.items():
        if any(items):
            output.heading(f"\n{title}")
            output.line("\n".join(f"  {item}" for item in items))


@checkpoint.command()
@_name_argument
@reports_stored_text
def resume(workbench: Workbench, name: str | None, as_json: bool, reveal: bool) -> None:
    """Print a brief to paste into Hermes. The default is the newest abandoned work."""
    from ..workbench import checkpoints

    result = checkpoints.resume(workbench, name, reveal=reveal)
    if as_json:
        files = [{"path": path, "change": change} for path, change in result.changes.items()]
        output.print_json({**_json(result.checkpoint, result.status), "files": files, "brief": result.brief})
        return
    if result.status is not WorkStatus.ABANDONED:
        output.notice(f"This work does not count as abandoned. {result.why}")
    output.verbatim(result.brief)


@checkpoint.command()
@click.option(
    "--quiet-minutes",
    type=click.FloatRange(min=0),
    default=QUIET_MINUTES,
    show_default=True,
    help="How long another writer's unfinished work may be quiet.",
)
@reports_stored_text
def check(workbench: Workbench, quiet_minutes: float, as_json: bool, reveal: bool) -> None:
    """Exit 1 if work was abandoned. Silent otherwise, to suit cron."""
    from ..workbench.checkpoints import list_checkpoints

    found = list_checkpoints(workbench, every=False, quiet_minutes=quiet_minutes)
    if as_json:
        abandoned = [_work_json(work, reveal) for work in found.abandoned]
        running = [_work_json(work, reveal) for work in found.work if work.status is WorkStatus.RUNNING]
        ok = not (abandoned or found.unreadable)
        output.print_json({"ok": ok, "abandoned": abandoned, "running": running, "unreadable": found.unreadable})
    else:
        for work in found.abandoned:
            last = _shown(work.latest, reveal)
            output.line(f"Abandoned {ago(last.time, workbench.now())}: {one_line(last.current_task)}", color="red")
            output.line(f"  {work.why} {plural(len(last.pending_work), 'step')} pending.")
            output.line(f"  hermes-tui checkpoint resume {work.saved.id}")
        _name_unreadable(found)
    click.get_current_context().exit(1 if found.abandoned else 2 if found.unreadable else 0)


@checkpoint.command()
@click.argument("name", metavar="ID")
@json_option
@pass_workbench
def dismiss(workbench: Workbench, name: str, as_json: bool) -> None:
    """Stop reporting this work as abandoned. Its checkpoints stay."""
    from ..workbench import checkpoints

    last = checkpoints.dismiss(workbench, name).latest
    if as_json:
        output.print_json({"dismissed": last.conversation})
    else:
        output.line(f"Dismissed the work of {last.conversation}.")


def _shown(state: Checkpoint, reveal: bool) -> Checkpoint:
    from ..engine.checkpoints.brief import masked

    return state if reveal else masked(state)


def _json(state: Checkpoint, status: WorkStatus) -> dict[str, Any]:
    about = {"status": status, "reason": state.reason or None, "writer": state.writer or None, "notes": state.notes}
    return {"id": state.id, **shared_fields(state), "conversation_id": state.conversation, **about}


def _work_json(work: "Work", reveal: bool) -> dict[str, Any]:
    return {**_json(_shown(work.latest, reveal), work.status), "id": work.saved.id, "why": work.why}


def _cells(state: Checkpoint, status: str, now: float) -> tuple[object, ...]:
    calls = UNKNOWN if state.tool_count is None else state.tool_count
    return state.id, when(state.time, now), calls, status, one_line(state.current_task, 50)


def _name_unreadable(found: "CheckpointListing") -> None:
    for file in found.unreadable:
        output.notice(f"{file.path} cannot be read. {file.reason}")
