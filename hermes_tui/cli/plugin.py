"""`plugin`: install the Hermes plugin, switch its features, check on it, and remove it."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from ..engine.display import plural
from ..engine.doctor.findings import Severity
from ..engine.doctor.plugin import PluginFacts, plugin_findings
from ..engine.plugin_settings import FEATURES, working
from ..workbench.context import Workbench
from ..workbench.plugin import install as installer
from ..workbench.plugin.status import plugin_status
from . import output
from .doctor import findings_json, print_findings
from .options import dry_run_option, json_option, pass_workbench

_FEATURE = click.Choice(list(FEATURES), case_sensitive=False)
_FEATURE_LIST = "\n".join(["\b", "Features:", *(f"  {name:13}{purpose}" for name, purpose in FEATURES.items())])
_replace_engine_option = click.option(
    "--replace-engine", is_flag=True, help="Displace another context engine, if a feature needs ours."
)


def _feature_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, purpose in reversed(FEATURES.items()):
        command = click.option(f"--{name}", is_flag=True, help=f"{purpose}.")(command)
    return command


@click.group()
def plugin() -> None:
    """Install, check or remove the plugin. It audits and guards compaction inside Hermes."""


@plugin.command()
@_feature_options
@click.option("--all", "everything", is_flag=True, help="Turn every feature on.")
@_replace_engine_option
@dry_run_option
@json_option
@pass_workbench
def install(
    workbench: Workbench, /, everything: bool, replace_engine: bool, dry_run: bool, as_json: bool, **flags: bool
) -> None:
    """Copy the plugin into the home, with exactly the features named. With none, it only observes."""
    if not dry_run:
        workbench.require_writable()
    features = [name for name in FEATURES if everything or flags[name]]
    plan = installer.plan_install(workbench, features, replace_engine=replace_engine)
    if _carried_out(workbench, plan, dry_run, as_json):
        return
    if plan.turned_off:
        output.line(f"Not named, so turned off: {', '.join(plan.turned_off)}.", color="yellow")
        output.line(f"To turn that back on: hermes-tui plugin enable {' '.join(plan.turned_off)}")
    _print_outcome("Would install the plugin" if dry_run else "Installed the plugin", plan, dry_run)


@plugin.command(epilog=_FEATURE_LIST)
@click.argument("features", nargs=-1, type=_FEATURE, metavar="[FEATURE]...")
@_replace_engine_option
@dry_run_option
@json_option
@pass_workbench
def enable(workbench: Workbench, features: tuple[str, ...], replace_engine: bool, dry_run: bool, as_json: bool) -> None:
    """Turn features on, and leave the others as they are.

    It installs the plugin if need be, and brings its copy up to date. With no FEATURE it does only that.
    """
    if not dry_run:
        workbench.require_writable()
    plan = installer.plan_enable(workbench, features, replace_engine=replace_engine)
    if not _carried_out(workbench, plan, dry_run, as_json):
        _print_outcome("The plugin would have" if dry_run else "The plugin now has", plan, dry_run)


@plugin.command(epilog=_FEATURE_LIST)
@click.argument("features", nargs=-1, required=True, type=_FEATURE, metavar="FEATURE...")
@dry_run_option
@json_option
@pass_workbench
def disable(workbench: Workbench, features: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Turn features off, and leave the others as they are."""
    if not dry_run:
        workbench.require_writable()
    plan = installer.plan_disable(workbench, features)
    if _carried_out(workbench, plan, dry_run, as_json):
        return
    if already := [name for name in features if name not in plan.turned_off]:
        output.line(f"Already off: {', '.join(already)}.")
    if plan.copies:
        _print_outcome("The plugin would have" if dry_run else "The plugin now has", plan, dry_run)
    else:
        output.line("The plugin is not in use in this home, and stays that way.")


def _carried_out(workbench: Workbench, plan: installer.InstallPlan, dry_run: bool, as_json: bool) -> bool:
    """Write the change unless this is a dry run, and show it. True if that was as JSON, which says it all."""
    if not dry_run:
        installer.install(workbench, plan)
    for warning in plan.warnings:
        output.notice(warning)
    if as_json:
        installed = plan.copies and not dry_run
        changes = {"features": plan.features, "turned_off": plan.turned_off, "replaced_engine": plan.replaced}
        outcome = {"installed": installed, "verified": plan.check is not None, "switched_off": plan.switched_off}
        engine = {"takes_engine": plan.takes_engine, "unsure_settings": plan.unsure_settings}
        output.print_json({**outcome, **changes, **engine, "diff": plan.config.diff()})
    else:
        output.diff(plan.config.diff())
    return as_json


def _print_outcome(opening: str, plan: installer.InstallPlan, dry_run: bool) -> None:
    loads = " Hermes loads it." if plan.check and plan.check.loaded else ""
    output.heading(f"{opening}: {_features(plan.features, plan.switched_off)}.{loads}")
    if not dry_run:
        output.line("Restart Hermes and its gateway, then try /workbench.")


@plugin.command()
@json_option
@pass_workbench
def status(workbench: Workbench, as_json: bool) -> None:
    """Say whether Hermes really uses the plugin. Exits 1 if it is turned on and not at work."""
    if error := workbench.config().error:
        raise error
    facts = plugin_status(workbench)
    findings = list(plugin_findings(facts))
    if as_json:
        output.print_json({**_status_json(facts), "findings": findings_json(findings)})
    else:
        print_findings(findings)
        _print_status(facts)
    if any(finding.severity is Severity.ERROR for finding in findings):
        raise click.exceptions.Exit(1)


@plugin.command()
@dry_run_option
@json_option
@pass_workbench
def uninstall(workbench: Workbench, dry_run: bool, as_json: bool) -> None:
    """Remove the plugin and restore the settings. What it recorded stays."""
    staged = installer.plan_uninstall(workbench)
    removed = not dry_run and installer.uninstall(workbench, staged)
    if as_json:
        output.print_json({"removed": removed, "diff": staged.diff()})
        return
    output.diff(staged.diff())
    if removed:
        output.heading(f"Removed the plugin. Its records stay in {workbench.home.our_folder}.")
        output.line("Restart Hermes and its gateway.")
    else:
        output.line("Nothing was written." if dry_run else "The plugin is not installed.")


def _features(names: tuple[str, ...], switched_off: Mapping[str, str]) -> str:
    running = working(("audit", *names), switched_off)
    return "audit only" if running == ("audit",) else ", ".join(running) or "none"


def _status_json(facts: PluginFacts) -> dict[str, object]:
    check = facts.check
    return {
        "state": facts.state,
        "installed": facts.installed,
        "enabled": facts.enabled,
        "version": facts.version,
        "stale": bool(facts.differences),
        "features": facts.running,
        "configured_features": facts.features,
        "loaded": check and check.loaded,
        "engine": check.engine if check else None,
        "configured_engine": facts.engine,
        "needs_engine": facts.needs_engine,
        "switched_off": facts.switched_off,
        "unsure_settings": check.unsure_settings if check else (),
        "audits": facts.audits,
    }


def _print_status(facts: PluginFacts) -> None:
    output.heading(f"Plugin: {facts.state.replace('_', ' ')}")
    if not facts.wanted:
        output.line("`hermes-tui plugin enable guard` audits each compaction and keeps your instructions.")
        return
    rows = {
        "version": facts.version,
        "features": "none" if facts.check and not facts.check.loaded else _features(facts.features, facts.switched_off),
        "engine in use": facts.check.engine if facts.check else facts.unchecked and f"not verified. {facts.unchecked}",
        "audited": None if facts.audits is None else plural(facts.audits, "attempt"),
    }
    output.labelled(rows.items())
