"""Shell completion."""

import click
from click.shell_completion import get_completion_class

from . import output


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a completion script for a shell.

    \b
    bash, zsh:  eval "$(hermes-tui completion bash)"
    fish:       hermes-tui completion fish | source
    """
    script = get_completion_class(shell)
    assert script is not None
    output.verbatim(script(ctx.find_root().command, {}, "hermes-tui", "_HERMES_TUI_COMPLETE").source())
