"""`prune`: run recorded tool results through the pruner."""

import json
from collections import Counter
from pathlib import Path

import click

from ..engine.display import plural
from ..workbench.pruning import prune_file
from . import output


@click.command()
@click.argument("file", type=click.Path(allow_dash=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON too. The lines always are.")
def prune(file: Path, as_json: bool) -> None:
    """Show tool results as the model would first see them.

    FILE, or - for standard input, has one JSON object a line, with `tool`, `args` and `result`. The same lines are
    printed with `result` pruned, and a summary goes to stderr. Secrets are not masked.
    """
    lines = prune_file(file)
    saved: Counter[str] = Counter()
    for line in lines:
        output.print_json(line.record, one_line=True)
        saved.update(line.saved)
    chars, cut = sum(line.chars for line in lines), sum(bool(line.saved) for line in lines)
    if as_json:
        summary = {"results": len(lines), "cut": cut, "chars": chars, "saved_chars": saved.total(), "strategies": saved}
        output.notice(json.dumps(summary))
        return
    share = f" ({saved.total() / chars:.1%})" if chars else ""
    output.notice(
        f"Cut {cut} of {plural(len(lines), 'result')}, saving {saved.total():,} of {chars:,} characters{share}."
    )
    for strategy, count in saved.most_common():
        output.notice(f"  {strategy:14}{count:>11,}")
