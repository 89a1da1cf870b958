"""Runs the sections. A section is a module with `run(lab)`, which yields figures. Others are run on their own."""

import importlib
import json
import os
import pkgutil
import platform
import time
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

import click

from .support.lab import CHECKOUT, Figure, Lab


def sections() -> dict[str, ModuleType]:
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = [module.name for module in found if not module.ispkg and not module.name.startswith("_")]
    modules = {name: importlib.import_module(f".{name}", __package__) for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, "run")}


def row(figure: Figure) -> str:
    verdict = {True: "met", False: "**missed**", None: ""}[figure.met]
    return f"| {figure.name} | {figure.value} | {figure.target} | {verdict} |"


@click.command()
@click.argument("names", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Name the sections, and run none.")
@click.option("--folder", type=click.Path(path_type=Path), help="Where the homes are kept between runs (2 GB).")
@click.option("--json", "json_file", type=click.Path(path_type=Path), help="Also save the figures here.")
def main(names: tuple[str, ...], only_list: bool, folder: Path | None, json_file: Path | None) -> None:
    """Run the named sections, or all of them, and print Markdown tables."""
    known = sections()
    if unknown := set(names) - set(known):
        raise click.UsageError(f"There is no section {unknown.pop()!r}. Choose from: {', '.join(known)}.")
    if only_list:
        for name, module in known.items():
            click.echo(f"{name:<12} {(module.__doc__ or '').splitlines()[0]}")
        return
    lab, results = Lab((folder or CHECKOUT / ".cache/benchmarks").absolute()), {}
    click.echo(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in names or known:
        click.echo(f"\n## {name}\n\n| | Measured | Target | |\n|---|---|---|---|")
        start, results[name] = time.monotonic(), []
        for figure in known[name].run(lab):
            click.echo(row(figure))
            results[name].append(asdict(figure))
        click.echo(f"\n({time.monotonic() - start:.0f} s, load average {os.getloadavg()[0]:.1f})")
    if json_file:
        json_file.write_text(json.dumps(results, indent=2), "utf-8")


main()
