"""The Live pane alone, or the same figures for scripts. A status bar runs this all day, so it imports little."""

from pathlib import Path

import click

from ...workbench.context import Workbench
from ...workbench.live.line_cache import LineCache
from .. import output
from ..options import reports_stored_text, session_option


@click.command()
@click.option("--once", is_flag=True, help="Print the state now, and exit.")
@click.option("--line", is_flag=True, help="Print one line, for a status bar.")
@click.option("--follow", is_flag=True, help="Print events as they happen, one a line.")
@click.option("--source", metavar="NAME", help="Follow the newest conversation from this source, such as cli or cron.")
@click.option(
    "--cwd", type=Path, metavar="FOLDER", help="Follow the newest conversation in this working folder, or below it."
)
@click.option("--ask-window", is_flag=True, help="First ask the model's endpoint for its window, and remember it.")
@session_option
@reports_stored_text
def monitor(
    workbench: Workbench,
    once: bool,
    line: bool,
    follow: bool,
    source: str | None,
    cwd: Path | None,
    ask_window: bool,
    session: str | None,
    as_json: bool,
    reveal: bool,
) -> None:
    """Watch the context of the newest conversation."""
    if once + line + follow > 1:
        raise click.UsageError("Choose one of --once, --line and --follow.")
    if session and (source or cwd):
        raise click.UsageError("--session holds one conversation, so it does not go with --source or --cwd.")
    wanted = (source.strip().lower() if source else None, str(cwd.expanduser().resolve()) if cwd else None)
    if ask_window:
        _ask_window(workbench, session, *wanted)
    cache = LineCache(workbench, (session, wanted)) if line and not as_json else None
    if cache and (unchanged := cache.read()):
        output.verbatim(unchanged)
        return
    from ...workbench.live.monitor import Monitor
    from ...workbench.roster import Among
    from . import printing

    among = Among(*wanted)
    if cache:
        # The line has no stored text, so masking would only cost time.
        printing.print_line(Monitor(workbench, session, among=among, reveal=True), cache)
    elif follow:
        printing.follow(Monitor(workbench, session, among=among, reveal=reveal), as_json)
    elif once or as_json:
        printing.print_once(Monitor(workbench, session, among=among, reveal=reveal), as_json, brief=line)
    else:
        from ..app import run_app

        if session:
            Monitor(workbench, session)  # a wrong id is better told here than in the app
        run_app(workbench, solo=True, session_id=session, among=among)


def _ask_window(workbench: Workbench, session: str | None, source: str | None, folder: str | None) -> None:
    from ...workbench.live.monitor import Monitor
    from ...workbench.roster import Among

    monitor = Monitor(workbench, session, among=Among(source, folder))
    monitor.look(brief=True, hurry=True)
    monitor.ask_window()
