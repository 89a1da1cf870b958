"""`tokenizer`: the vocabulary that turns estimates into counts."""

import click

from ..engine.errors import RefusedError
from ..workbench.tokenizer import SOURCE, fetch_vocabulary
from . import output
from .options import global_options, json_option


@click.group()
def tokenizer() -> None:
    """Get the o200k vocabulary, to count tokens exactly."""


@tokenizer.command()
@click.option("--url", default=SOURCE, metavar="URL", help="A mirror to use instead of tiktoken's own source.")
@json_option
def fetch(url: str, as_json: bool) -> None:
    """Download the vocabulary (3.6 MB) and check its hash. With --tokenizer FILE, keep that copy instead."""
    options = global_options()
    if options.read_only:
        raise RefusedError("Nothing was fetched, because of --read-only.", "Run it again without that flag.")
    if options.tokenizer is None:
        output.notice(f"Fetching {url}")
    path = fetch_vocabulary(options.tokenizer, url)
    if as_json:
        output.print_json({"path": path})
    else:
        output.line(f"Saved {path}. Tokens are now counted.")
