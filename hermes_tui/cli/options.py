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

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
reveal_option = click.option("--reveal", is_flag=True, help="Show secrets instead of masking them.")


@dataclass(frozen=True)
class GlobalOptions:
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
    """Find the home only once the command runs, so that --help works without one."""

    @functools.wraps(command)
    def with_workbench(*args: P.args, **kwargs: P.kwargs) -> R:
        return command(global_options().workbench(), *args, **kwargs)

    return with_workbench
