"""The Live pane alone, or the same figures for scripts. A status bar runs this all day, so it imports little."""

import click

from ...workbench.context import Workbench
from ...workbench.live.line_cache import LineCache
from .. import output
from ..options import reports_stored_text, session_option


@click.command()
@click.option("--once", is_flag=True, help="Print the state now, and exit.")
@click.option("--line", is_flag=True, help="Print one line, for a status bar.")
@click.option("--follow", is_flag=True, help="Print events as they happen, one a line.")
@session_option
@reports_stored_text
def monitor(
    workbench: Workbench, once: bool, line: bool, follow: bool, session: str | None, as_json: bool, reveal: bool
) -> None:
    """Watch the context of the newest conversation."""
    if once + line + follow > 1:
        raise click.UsageError("Choose one of --once, --line and --follow.")
    cache = LineCache(workbench, session) if line and not as_json else None
    if cache and (unchanged := cache.read()):
        output.verbatim(unchanged)
        return
    from ...workbench.live.monitor import Monitor
    from . import printing

    if cache:
        # The line has no stored text, so masking would only cost time.
        printing.print_line(Monitor(workbench, session, reveal=True), cache)
    elif follow:
        printing.follow(Monitor(workbench, session, reveal=reveal), as_json)
    elif once or as_json:
        printing.print_once(Monitor(workbench, session, reveal=reveal), as_json, brief=line)
    else:
        from ..app import run_app

        if session:
            Monitor(workbench, session)  # a wrong id is better told here than in the app
        run_app(workbench, solo=True, session_id=session)
