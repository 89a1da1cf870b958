"""Installing and removing the plugin. An install is tried out on a mirror before anything is written."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from ...engine.config_edits import ABSENT, AddToList, ConfigEdit, DeleteKey, RemoveFromList, SetValue, value_at
from ...engine.doctor.plugin import BUILT_IN, LoadCheck
from ...engine.errors import BusyError, RefusedError
from ...engine.plugin_settings import FEATURES, PLUGIN_NAME, SETTINGS_PATH, read_plugin_settings
from ...hermes.config import Config, parse_config
from ...hermes.plugin_copy import PluginCopy
from ...hermes.yaml_edit import edit_yaml
from ...ledger.dashboard import DashboardRecord
from ...storage.config_changes import ConfigChange
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, text_without, texts_of
from ..context import Workbench
from .status import DISABLED, ENABLED, ENGINE, check_loading, engine_in

_INSTALL, _UNINSTALL = "plugin install", "plugin uninstall"


class OtherEngineError(RefusedError):
    """Another context engine is in use, and the user has not said to replace it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"This home uses the context engine {name}, and Hermes runs only one.",
            "Nothing was changed. Add --replace-engine to use ours instead; uninstalling brings it back.",
        )
        self.name = name


@dataclass(frozen=True)
class InstallPlan:
    features: tuple[str, ...]
    turned_off: tuple[str, ...]
    """Features that were on."""
    replaced: str | None
    """The engine that ours displaces."""
    config: StagedConfig
    check: LoadCheck | None
    unchecked: str | None
    """Why Hermes could not be asked whether it loads the plugin."""


def plan_install(workbench: Workbench, features: Collection[str], *, replace_engine: bool = False) -> InstallPlan:
    """Exactly these features will be on. Takes seconds, and changes nothing."""
    PluginCopy(workbench.home).require_ours()
    config = workbench.config()
    wanted = tuple(name for name in FEATURES if name in features or (name == "tool" and "prune" in features))
    replaced = None if (engine := engine_in(config)) in {BUILT_IN, PLUGIN_NAME} else engine
    if replaced and not replace_engine:
        raise OtherEngineError(replaced)
    edits, title = list(_install_edits(wanted)), " ".join([_INSTALL, *(f"--{name}" for name in wanted)])
    staged = stage_edits(workbench, edits, title)
    check, unchecked = check_loading(workbench, staged.after)
    if check and check.rival and check.failure:
        # Whichever plugin loads first takes the one place, whatever context.engine says.
        replaced = replaced or check.rival
        if not replace_engine:
            raise OtherEngineError(replaced)
        staged = stage_edits(workbench, [*edits, AddToList(DISABLED, check.rival)], title)
        check, unchecked = check_loading(workbench, staged.after)
    if check and check.failure:
        raise RefusedError(f"The plugin would not work here: {check.failure}.", "Nothing was changed.")
    turned_off = tuple(name for name in read_plugin_settings(config.data)[0].features if name not in wanted)
    return InstallPlan(wanted, turned_off, replaced, staged, check, unchecked)


def _install_edits(features: Collection[str]) -> Iterator[ConfigEdit]:
    yield from (AddToList(ENABLED, PLUGIN_NAME), RemoveFromList(DISABLED, PLUGIN_NAME), SetValue(ENGINE, PLUGIN_NAME))
    for name in FEATURES:
        path = (*SETTINGS_PATH, name)
        yield SetValue(path, True) if name in features else DeleteKey(path)


def install(workbench: Workbench, plan: InstallPlan) -> None:
    workbench.require_writable()
    copy = PluginCopy(workbench.home)
    was_there = copy.exists
    copy.write()
    try:
        apply_staged(workbench, plan.config)
    except (RefusedError, OSError):
        if not was_there:
            copy.remove()
        raise


def plan_uninstall(workbench: Workbench) -> StagedConfig:
    """Takes back every install since the last uninstall. What the user has changed since then stays."""
    PluginCopy(workbench.home).require_ours()
    before = stage_edits(workbench, [], _UNINSTALL).before
    in_force = (change for change in config_changes(workbench) if not change.undone)
    since = takewhile(lambda change: change.title != _UNINSTALL, in_force)
    installs = [change for change in since if change.title.startswith(_INSTALL)]
    text = before
    with suppress(RefusedError, OSError):
        for change in installs:
            text = text_without(workbench, change, text)
    text = edit_yaml(text, _leftovers(workbench, parse_config(text), installs))
    return StagedConfig(_UNINSTALL, before, text, installs[0] if len(installs) == 1 else None)


def _leftovers(workbench: Workbench, config: Config, installs: list[ConfigChange]) -> Iterator[ConfigEdit]:
    """For an install that was made by hand, or whose lines have been edited since."""
    original = Config()
    with suppress(RefusedError, OSError):
        original = parse_config(texts_of(workbench, installs[-1])[0]) if installs else original
    yield RemoveFromList(ENABLED, PLUGIN_NAME)
    yield from (DeleteKey((*SETTINGS_PATH, name)) for name in FEATURES)
    if engine_in(config) != PLUGIN_NAME:
        return
    engine = value_at(original.data, ENGINE)
    yield DeleteKey(ENGINE) if engine in (ABSENT, PLUGIN_NAME) else SetValue(ENGINE, engine)
    yield from (RemoveFromList(DISABLED, name) for name in _displaced(workbench, installs))


def _displaced(workbench: Workbench, installs: list[ConfigChange]) -> list[str]:
    """The plugins that an install turned off."""
    names: list[str] = []
    for change in installs:
        with suppress(RefusedError, OSError):
            before, after = (parse_config(text).get("plugins.disabled", []) for text in texts_of(workbench, change))
            names += (name for name in after if name not in before)
    return names


def uninstall(workbench: Workbench, staged: StagedConfig) -> bool:
    """False if there was nothing to remove. The ledger and all other data stay."""
    workbench.require_writable()
    copy = PluginCopy(workbench.home)
    was_there = copy.exists
    apply_staged(workbench, staged)
    copy.remove()
    # With the plugin goes the command that stops its dashboard. One that is slow to stop has still been asked.
    with suppress(BusyError):
        DashboardRecord(workbench.home.path).stop()
    return was_there or staged.changed
