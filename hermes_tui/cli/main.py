"""The entry point. A command's module is imported only when it runs, to keep start-up short."""

import gc
import importlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from .. import __version__
from ..engine.errors import debugging, explain
from . import output
from .options import GlobalOptions

# Each command is the function of the same name in its module.
COMMAND_MODULES = {
    "demo": "app",
    "monitor": "monitor.commands",
    "history": "history",
    "handoff": "handoff",
    "memory": "memory.commands",
    "prompt": "prompt",
    "tokenizer": "tokenizer",
    "doctor": "doctor",
    "store": "store",
    "plugin": "plugin",
    "prune": "prune",
    "cost": "cost",
    "tune": "tune",
    "savings": "savings",
    "serve": "serve",
    "checkpoint": "checkpoint",
    "completion": "completion",
}


class Commands(click.Group):
    """The top-level group, which imports a command's module on demand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMAND_MODULES:
            return None
        module = importlib.import_module(f".{COMMAND_MODULES[cmd_name]}", __package__)
        command: click.Command = getattr(module, cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Accept the global options after the command too."""
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        options = [p for p in self.params if isinstance(p, click.Option) and p.expose_value]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        ours, theirs, rest = [], [], iter(args)
        for arg in rest:
            name, equals, _ = arg.partition("=")
            if arg == "--":
                theirs += [arg, *rest]
            elif name not in takes_value:
                theirs.append(arg)
            elif equals or not takes_value[name]:
                ours.append(arg)
            elif (value := next(rest, None)) is not None:
                ours += [arg, value]
            else:
                raise click.UsageError(f"Option '{arg}' requires an argument.", ctx)
        return super().parse_args(ctx, ours + theirs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            if debugging():
                raise
            problem = explain(error)
            output.problem(problem)
            ctx.exit(problem.exit_code)


@click.group(cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--home", type=click.Path(path_type=Path), metavar="DIR", help="The Hermes home to read.")
@click.option("-p", "--profile", metavar="NAME", help="The Hermes profile to read.")
@click.option("--read-only", is_flag=True, help="Write nothing, not even our own cache.")
@click.option("--hermes", type=click.Path(path_type=Path), help="Hermes' command or Python, if it is not on PATH.")
@click.option("--tokenizer", type=click.Path(path_type=Path), metavar="FILE", help="A copy of o200k_base.tiktoken.")
@click.option("--no-mouse", is_flag=True, help="Leave the mouse to the terminal, for selecting text.")
@click.version_option(__version__, prog_name="hermes-tui")
@click.pass_context
def cli(ctx: click.Context, /, **options: Any) -> None:
    """The context workbench for Hermes Agent. With no command, it opens the app."""
    ctx.obj = GlobalOptions(**options)
    if ctx.invoked_subcommand is None:
        from .app import open_app

        open_app()


def main() -> None:
    gc.set_threshold(200_000)  # start-up makes many objects and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="hermes-tui")
    finally:
        gc.freeze()  # spares the exit a last collection
