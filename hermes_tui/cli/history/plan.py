"""`hermes-tui history plan`"""

from typing import TYPE_CHECKING

import click

from ...engine.conversation.model import Fate
from ...engine.display import one_line, plural, token_figure
from ...engine.history.reading import speaker
from ...workbench.context import Workbench
from .. import output
from ..options import reports_stored_text, session_option

if TYPE_CHECKING:
    from ...workbench.history.plan import CompactionPlan


@click.command()
@session_option
@click.option("--no-probe", is_flag=True, help="Use hermes-tui's own rules instead of running the installed Hermes.")
@reports_stored_text
def plan(workbench: Workbench, session: str | None, no_probe: bool, as_json: bool, reveal: bool) -> None:
    """Show what the next compaction would keep, trim and summarize."""
    from ...workbench.history.plan import read_plan

    result = read_plan(workbench, session, reveal=reveal, probe=not no_probe)
    if as_json:
        output.print_json(_as_json(result))
    else:
        _print(result)


def _as_json(result: "CompactionPlan") -> dict[str, object]:
    return {
        "session_id": result.session_id,
        "context_tokens": result.context_tokens.value if result.context_tokens else None,
        "trigger_tokens": result.trigger_tokens,
        "trigger_source": result.trigger_source,
        "source": result.source,
        "tail_tokens": result.tail_tokens,
        **{fate.value: result.count(fate) for fate in Fate},
        "tokens_basis": result.tokens(Fate.KEPT).basis,
        "messages": [
            {
                "row_id": row.message.row_id,
                "role": row.message.role,
                "fate": row.fate,
                "reason": row.reason,
                "tokens": row.tokens.value,
                "oversized": row.oversized,
                "preview": row.preview,
            }
            for row in result.rows
        ],
        "at_risk": [{"text": rule.text, "row_id": rule.row_id, "place": rule.place} for rule in result.at_risk],
        "notes": result.notes,
    }


def _print(result: "CompactionPlan") -> None:
    output.heading(f"If {result.title or result.session_id} were compacted now")
    output.line(f"{result.standing}; {result.author}", dim=True)
    for fate in Fate:
        output.line(
            f"  {fate:<10}  {plural(result.count(fate), 'message')}, {token_figure(result.tokens(fate))} tokens"
        )
    for note in result.notes:
        output.line(note, color="yellow")
    output.line()
    output.table(
        ["row", "from", "fate", "why", "tokens", "", "text"],
        (
            [
                *(
                    row.message.row_id,
                    one_line(speaker(row.message), 10),
                    row.fate,
                    row.reason.words,
                    token_figure(row.tokens),
                ),
                *("oversized" if row.oversized else "", one_line(row.preview, 48)),
            ]
            for row in result.rows
        ),
        right={"row", "tokens"},
        spare=("", "why"),
    )
    output.line()
    if not result.at_risk:
        output.line("No rule is at risk.")
        return
    output.heading(f"{plural(len(result.at_risk), 'rule')} at risk: kept only if the summarizer repeats the words")
    for rule in result.at_risk:
        output.line(f"  {rule.place:<10}  {' '.join(rule.text.split())}")
