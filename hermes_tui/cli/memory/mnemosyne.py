"""`memory mnemosyne`: the memories of the Mnemosyne provider."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from ...engine.display import one_line, plural, token_figure
from ...workbench.context import Workbench
from .. import output
from ..options import apply_option, json_option, pass_workbench, reports_stored_text

if TYPE_CHECKING:
    from ...workbench.mnemosyne.edits import MnemosyneChange
    from ...workbench.mnemosyne.listing import FlaggedMemory, Listing


@click.group()
def mnemosyne() -> None:
    """List, search and edit Mnemosyne's memories."""


@mnemosyne.command("list")
@click.option("--flagged", is_flag=True, help="Only those that the advisor flags.")
@reports_stored_text
def list_all(workbench: Workbench, flagged: bool, as_json: bool, reveal: bool) -> None:
    """List the memories, flagged ones first."""
    _list(workbench, "", flagged, as_json, reveal)


@mnemosyne.command()
@click.argument("text")
@reports_stored_text
def search(workbench: Workbench, text: str, as_json: bool, reveal: bool) -> None:
    """List the memories that hold every word of TEXT."""
    _list(workbench, text, False, as_json, reveal)


@mnemosyne.command()
@json_option
@pass_workbench
def cost(workbench: Workbench, as_json: bool) -> None:
    """Show what Mnemosyne adds to every request."""
    from ...workbench.mnemosyne.listing import prompt_cost

    found = prompt_cost(workbench)
    if as_json:
        tokens = {f"{name}_tokens": getattr(found, name).value for name in ("total", "block", "tools")}
        output.print_json({**tokens, "tools": found.tool_count, "basis": found.total.basis})
        return
    parts = (
        ("System prompt block", found.block),
        (plural(found.tool_count, "tool"), found.tools),
        ("Total", found.total),
    )
    output.table(["part", "tokens"], [(name, token_figure(tokens, exact=True)) for name, tokens in parts], ["tokens"])
    output.line("Recalled memories come on top. memory.mnemosyne.tools in config.yaml narrows the tools.", dim=True)


@mnemosyne.command()
@click.argument("memory_id", metavar="ID")
@click.argument("text")
@apply_option
@reports_stored_text
def edit(workbench: Workbench, memory_id: str, text: str, apply: bool, as_json: bool, reveal: bool) -> None:
    """Replace a memory's text."""
    from ...workbench.mnemosyne.edits import find_memory, plan_change

    _carry_out(workbench, plan_change(workbench, find_memory(workbench, memory_id), text), apply, as_json, reveal)


@mnemosyne.command()
@click.argument("memory_id", metavar="ID")
@apply_option
@reports_stored_text
def delete(workbench: Workbench, memory_id: str, apply: bool, as_json: bool, reveal: bool) -> None:
    """Delete a memory, keeping a copy for undo."""
    from ...workbench.mnemosyne.edits import find_memory, plan_change

    _carry_out(workbench, plan_change(workbench, find_memory(workbench, memory_id), None), apply, as_json, reveal)


@mnemosyne.command()
@apply_option
@reports_stored_text
def undo(workbench: Workbench, apply: bool, as_json: bool, reveal: bool) -> None:
    """Take back the last edit or deletion."""
    from ...workbench.mnemosyne.edits import plan_undo

    _carry_out(workbench, plan_undo(workbench), apply, as_json, reveal)


def _list(workbench: Workbench, query: str, flagged: bool, as_json: bool, reveal: bool) -> None:
    from ...workbench.mnemosyne.listing import list_memories, with_flags

    listing = with_flags(workbench, list_memories(workbench))
    if listing.problems and not listing.memories:
        raise listing.problems[0]
    found = listing.search(query, flagged=flagged, reveal=reveal)
    problems = [str(problem) for problem in listing.problems]
    if as_json:
        memories = [_as_json(listed, listing, reveal) for listed in found]
        output.print_json({"is_provider": listing.is_provider, "memories": memories, "problems": problems})
        return
    rows = [(each.memory.id, each.memory.layer, each.why, one_line(each.text(reveal), 80)) for each in found]
    if rows:
        output.table(["id", "layer", "why", "memory"], rows)
    output.line(f"{len(found):,} of {plural(len(listing.memories), 'memory', 'memories')}.", dim=True)
    for problem in problems:
        output.notice(problem)


def _as_json(listed: "FlaggedMemory", listing: "Listing", reveal: bool) -> dict[str, object]:
    flags = [
        {
            "kind": flag.kind,
            "reason": flag.reason,
            "other": None if flag.other is None else listing.memories[flag.other].memory.id,
        }
        for flag in listed.flags
    ]
    return {**asdict(listed.memory), "text": listed.text(reveal), "flags": flags}


def _carry_out(workbench: Workbench, change: "MnemosyneChange", apply: bool, as_json: bool, reveal: bool) -> None:
    from ...workbench.mnemosyne.edits import apply_change

    if apply:
        apply_change(workbench, change)
    if as_json:
        output.print_json({"id": change.row["id"], "diff": change.diff(reveal), "applied": apply})
        return
    output.diff(change.diff(reveal))
    output.line("Done." if apply else "Nothing was changed. Add --apply to do this.", dim=True)
