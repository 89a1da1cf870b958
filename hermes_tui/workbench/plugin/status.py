"""Whether the plugin is installed, current and really in use."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...engine.config_edits import value_at
from ...engine.doctor.plugin import LoadCheck, PluginFacts
from ...engine.errors import BusyError, WorkbenchError
from ...engine.plugin_settings import BUILT_IN, PLUGIN_NAME, read_plugin_settings
from ...hermes.config import Config
from ...hermes.plugin_copy import PluginCopy, wanted_files
from ...hermes.probe.runner import ProbeError
from ...ledger.audits import count_audits
from ...ledger.captures import read_capture
from ..context import Workbench
from ..probe import NoHermesError, probe_of
from .records import ledger_of
from .warm import warm_verdict

ENABLED, DISABLED, ENGINE = ("plugins", "enabled"), ("plugins", "disabled"), ("context", "engine")


def plugin_status(workbench: Workbench, *, probe: bool = True, config: Config | None = None) -> PluginFacts:
    """Gather the facts about the plugin.

    With `probe`, Hermes is asked to load it, which takes seconds unless nothing has changed since last time.
    """
    config, copy = config or workbench.config(), PluginCopy(workbench.home)
    settings, problems = read_plugin_settings(config.data)
    facts = PluginFacts(
        installed=copy.exists,
        version=copy.version,
        differences=tuple(copy.differences()) if copy.exists else (),
        enabled=is_enabled(config),
        engine=engine_in(config),
        features=settings.features,
        needs_engine=settings.needs_engine,
        isolated=is_isolated(config),
        setting_problems=tuple(problems),
    )
    if probe and facts.installed and facts.enabled:
        check, unchecked = check_loading(workbench)
        facts = replace(facts, check=check, unchecked=unchecked)
    if "warm" in facts.running:
        facts = replace(facts, warm_verdict=warm_verdict(workbench, config))
    return _with_ledger(workbench, facts)


def engine_in(config: Config) -> str:
    return str(config.get("context.engine") or BUILT_IN)


def is_enabled(config: Config) -> bool:
    return _lists_us(config.data, ENABLED) and not _lists_us(config.data, DISABLED)


def is_isolated(config: Config) -> bool:
    return str(config.get("plugins.isolation") or "").strip().lower() == "host"


def check_loading(workbench: Workbench, new_config: str | None = None) -> tuple[LoadCheck | None, str | None]:
    """Ask Hermes to load the plugin.

    Gives its answer, or why there is none. With `new_config`: what it would say after an install.
    """
    files = None if new_config is None else {name: data.decode("latin-1") for name, data in wanted_files().items()}
    arguments = {"name": PLUGIN_NAME, "files": files}
    try:
        return LoadCheck(**probe_of(workbench).run("plugin_check", arguments, config_text=new_config)), None
    except (NoHermesError, ProbeError) as error:
        return None, str(error)


def _lists_us(data: Mapping[str, Any], path: tuple[str, ...]) -> bool:
    names = value_at(data, path)
    return isinstance(names, list) and PLUGIN_NAME in names


def _with_ledger(workbench: Workbench, facts: PluginFacts) -> PluginFacts:
    ledger, home = ledger_of(workbench), workbench.home
    try:
        audits, latest = count_audits(ledger), read_capture(ledger)
    except BusyError:
        return facts
    except WorkbenchError as error:
        return replace(facts, ledger_problem=str(error))
    changes = (path.stat().st_mtime for path in (home.config_file, PluginCopy(home).folder) if path.exists())
    without_engine = bool(latest and not latest.engine and latest.time > max(changes, default=0))
    return replace(facts, audits=audits, ran_without_engine=without_engine)
