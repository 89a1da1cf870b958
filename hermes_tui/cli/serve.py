"""`serve`: the read-only web page."""

import signal
from contextlib import nullcontext, suppress

import click

from ..engine.errors import RefusedError
from ..workbench.context import Workbench
from . import output
from .options import json_option, pass_workbench

_CHECK_EVERY_S = 0.25


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=0, metavar="N", help="By default, any free port.")
@click.option("--open", "in_browser", is_flag=True, help="Open the page in your browser.")
@click.option("--status", is_flag=True, help="Print the address of this home's running dashboard.")
@click.option("--stop", is_flag=True, help="Stop this home's running dashboard.")
@click.option("--only", is_flag=True, hidden=True, help="Refuse if this home has a dashboard already.")
@json_option
@pass_workbench
def serve(
    workbench: Workbench, port: int, in_browser: bool, status: bool, stop: bool, only: bool, as_json: bool
) -> None:
    """Serve a read-only web page on this machine."""
    from ..web.server import Dashboard
    from ..workbench.dashboard import dashboard_record

    record = dashboard_record(workbench)
    if stop:
        workbench.require_writable()
        _tell(None, as_json, "The dashboard has stopped." if record.stop() else "The dashboard was not running.")
        return
    if status:
        _tell(url := record.url(), as_json, "The dashboard is not running.")
        if url and in_browser:
            click.launch(url)
        return
    with (
        suppress(KeyboardInterrupt),
        Dashboard(workbench, port) as server,
        nullcontext(False) if workbench.read_only else record.claim(server.url) as recorded,
    ):
        if only and not recorded:
            raise RefusedError("This home has a dashboard already.", "`hermes-tui serve --status` gives its address.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _tell(server.url, as_json)
        output.notice("Anyone on this machine who has that address can read your conversations. Ctrl+C stops it.")
        if in_browser:
            click.launch(server.url)
        server.timeout = _CHECK_EVERY_S
        while not recorded or record.wanted:
            server.handle_request()


def _tell(url: str | None, as_json: bool, otherwise: str = "") -> None:
    if as_json:
        output.print_json({"running": url is not None, "url": url}, one_line=True)
    else:
        output.verbatim(url or otherwise)
