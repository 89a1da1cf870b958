"""`handoff`: a brief to paste into a fresh conversation."""

import click

from ..workbench.context import Workbench
from . import output
from .options import reports_stored_text, session_option


@click.command()
@session_option
@reports_stored_text
def handoff(workbench: Workbench, session: str | None, as_json: bool, reveal: bool) -> None:
    """Write a brief to paste into a fresh conversation."""
    from ..workbench.history.handoff import read_handoff

    result = read_handoff(workbench, session, reveal=reveal)
    brief = result.brief
    if not as_json:
        output.verbatim(brief.markdown)
        return
    output.print_json(
        {
            "session_id": result.session_id,
            "goal": brief.goal,
            "instructions": [{"text": r.text, "row_id": r.row_id, "place": r.place} for r in brief.instructions],
            "words": brief.words,
            "words_left_out": brief.words_left_out,
            "state": brief.state,
            "key_facts": brief.key_facts,
            "next_step": brief.next_step,
            "markdown": brief.markdown,
        }
    )
