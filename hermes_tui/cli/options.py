"""The options that every command shares."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import click

from ..workbench.context import Workbench, open_workbench
from ..workbench.settings import read_settings

P = ParamSpec("P")
R = TypeVar("R")


def _also_for_subcommands(ctx: click.Context, flag: click.Parameter, given: bool) -> bool:
    """Pass a group's flag on to its subcommand: `doctor --json fix` means `doctor fix --json`."""
    ctx.meta[f"flag.{flag.name}"] = is_on = given or ctx.meta.get(f"flag.{flag.name}", False)
    return is_on


_shared_flag = functools.partial(click.option, is_flag=True, callback=_also_for_subcommands)
json_option = _shared_flag("--json", "as_json", help="Print JSON.")
reveal_option = _shared_flag("--reveal", help="Show secrets instead of masking them.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would be done.")
apply_option = click.option("--apply", is_flag=True, help="Write the change. Without this, it is only shown.")
limit_option = click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N.")
session_option = click.option(
    "--session", metavar="ID", help="A conversation: its id, the start of that, or its title."
)


@dataclass(frozen=True)
class GlobalOptions:
    """The options that are accepted before or after any command."""

    home: Path | None = None
    profile: str | None = None
    read_only: bool = False
    hermes: Path | None = None
    tokenizer: Path | None = None
    no_mouse: bool = False

    def workbench(self) -> Workbench:
        return open_workbench(
            self.home,
            self.profile,
            read_only=self.read_only,
            hermes_path=self.hermes,
            tokenizer_file=self.tokenizer,
            settings=read_settings(),
        )


def global_options() -> GlobalOptions:
    return click.get_current_context().ensure_object(GlobalOptions)


def pass_workbench(command: Callable[Concatenate[Workbench, P], R]) -> Callable[P, R]:
    """Pass the workbench to a command. The home is found only once it runs, so that --help works without one."""

    @functools.wraps(command)
    def with_workbench(*args: P.args, **kwargs: P.kwargs) -> R:
        return command(global_options().workbench(), *args, **kwargs)

    return with_workbench


def reports_stored_text(command: Callable[Concatenate[Workbench, P], R]) -> Callable[P, R]:
    """Give a command that prints stored text the workbench, --json and --reveal."""
    return json_option(reveal_option(pass_workbench(command)))
