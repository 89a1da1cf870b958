"""Installs the plugin, switches its features, removes it, and finds which features this Hermes supports.

A change is first tried out on a mirror.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from ...engine.config_edits import ABSENT, AddToList, ConfigEdit, DeleteKey, RemoveFromList, SetValue, value_at
from ...engine.doctor.plugin import LoadCheck
from ...engine.errors import BusyError, RefusedError, WorkbenchError
from ...engine.plugin_settings import (
    BUILT_IN,
    FEATURES,
    ISOLATED,
    PLUGIN_NAME,
    SETTINGS_PATH,
    read_plugin_settings,
    unsure_sentence,
    why_off,
    working,
)
from ...hermes.config import Config, parse_config
from ...hermes.plugin_copy import PluginCopy
from ...hermes.yaml_edit import edit_yaml
from ...ledger.dashboard import DashboardRecord
from ...storage.config_changes import ConfigChange
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, text_without, texts_of
from ..context import Workbench
from .status import DISABLED, ENABLED, ENGINE, check_loading, engine_in, is_enabled, is_isolated
from .warm import warm_verdict

_INSTALL, _ENABLE, _DISABLE, _UNINSTALL = (f"plugin {verb}" for verb in ("install", "enable", "disable", "uninstall"))
_MAY_NEED_THE_ENGINE = frozenset({"guard", "warm", "prune"})
_TURN_ON = (AddToList(ENABLED, PLUGIN_NAME), RemoveFromList(DISABLED, PLUGIN_NAME))
_PARTS = {
    "audit": "audit",
    **{name: name for name in FEATURES},
    "shortened reads": "pruning.reads",
    "aging": "aging.passes",
    "background summaries": "aging.background",
    "recall": "recall",
    "/workbench": "command",
}
_STOCK = "stock compression settings"


class OtherEngineError(RefusedError):
    """Another context engine is in use, and the user has not said to replace it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"This home uses the context engine {name}, and Hermes runs only one.",
            "Nothing was changed. Leave out guard and warm, which need ours, "
            "or add --replace-engine; uninstalling brings it back.",
        )
        self.name = name


@dataclass(frozen=True)
class InstallPlan:
    """A change to the plugin that has been tried out, and not yet written."""

    features: tuple[str, ...]
    """Those that will be on."""
    turned_off: tuple[str, ...]
    """Features that were on, and were not asked for."""
    replaced: str | None
    """The engine that ours displaces."""
    config: StagedConfig
    check: LoadCheck | None
    unchecked: str | None
    """Why Hermes could not be asked whether it loads the plugin."""
    takes_engine: bool
    switched_off: Mapping[str, str]
    """The reason for each feature, or part of one, that was asked for and cannot work in this Hermes."""
    copies: bool = True
    """False if only config.yaml changes: turning a feature off never installs the plugin."""
    advice: tuple[str, ...] = ()
    """Why a feature that is being turned on may cost more than it saves."""

    @property
    def unsure_settings(self) -> Sequence[str]:
        return self.check.unsure_settings if self.check else ()

    @property
    def warnings(self) -> list[str]:
        sentences = [f"{name} is off: {reason}." for name, reason in self.switched_off.items()]
        sentences += [unsure_sentence(self.unsure_settings)] if self.unsure_settings else []
        sentences += self.advice
        return [*sentences, f"Not verified. {self.unchecked}"] if self.unchecked else sentences


def plan_install(workbench: Workbench, features: Collection[str], *, replace_engine: bool = False) -> InstallPlan:
    """Plan an install with exactly those of these features that work in this Hermes.

    Takes seconds, and changes nothing.
    """
    PluginCopy(workbench.home).require_ours()
    plan = _what_works(partial(try_install, workbench), _completed(features))
    return _accepted(workbench, plan, replace_engine)


def plan_enable(workbench: Workbench, features: Collection[str], *, replace_engine: bool = False) -> InstallPlan:
    """Plan to add these features to those that are on.

    With none, the plugin is only installed or brought up to date.
    """
    PluginCopy(workbench.home).require_ours()
    on = _features_on(workbench)
    attempt = partial(_try_switching, workbench, " ".join([_ENABLE, *features]))
    plan = _what_works(attempt, _completed([*on, *features]), kept=on)
    if plan.replaced and not replace_engine and features and _MAY_NEED_THE_ENGINE.isdisjoint(features):
        # The user has since chosen another engine, and what they now ask for can do without ours.
        plan = attempt(plan.features, engine_possible=False)
    return _accepted(workbench, plan, replace_engine)


def plan_disable(workbench: Workbench, features: Collection[str]) -> InstallPlan:
    """Plan to turn these features off. It displaces no engine, and works even if Hermes cannot load us."""
    copy, config, title = PluginCopy(workbench.home), workbench.config(), " ".join([_DISABLE, *features])
    copy.require_ours()
    on = _features_on(workbench)
    left = tuple(name for name in on if name not in features)
    if "prune" in left and "tool" not in left:
        raise RefusedError(
            "prune needs tool, through which the agent gets a pruned result back.",
            "Nothing was changed. To turn both off, run `hermes-tui plugin disable prune tool`.",
        )
    if copy.exists and is_enabled(config):
        attempt = partial(_try_switching, workbench, title)
        plan = _what_works(attempt, left, kept=left)
        return attempt(left, engine_possible=False) if plan.replaced else plan
    edits = list(_switches(workbench, left))
    edits += [] if _needs_engine(workbench, edits) else _engine_given_back(workbench, config)
    turned_off = tuple(name for name in on if name in features)
    return InstallPlan(left, turned_off, None, stage_edits(workbench, edits, title), None, None, False, {}, False)


def _features_on(workbench: Workbench) -> tuple[str, ...]:
    return read_plugin_settings(workbench.config().data)[0].features


def _completed(features: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in FEATURES if name in features or (name == "tool" and "prune" in features))


def _what_works(attempt: Callable[..., InstallPlan], wanted: tuple[str, ...], kept: Sequence[str] = ()) -> InstallPlan:
    """A plan without what Hermes shows cannot work, unless that is to be `kept` as the user has it."""
    first = attempt(wanted)
    if not (first.check and first.check.loaded):
        return first
    possible = tuple(name for name in wanted if name in kept or name in working(wanted, first.switched_off))
    if possible == wanted and (first.check.engine_possible or not first.takes_engine):
        return first
    plan = attempt(possible, engine_possible=first.check.engine_possible)
    return replace(plan, turned_off=first.turned_off, switched_off={**plan.switched_off, **first.switched_off})


def _accepted(workbench: Workbench, plan: InstallPlan, replace_engine: bool) -> InstallPlan:
    if check := plan.check:
        failure = check.load_failure or (check.engine_failure if plan.takes_engine else None)
    else:
        failure = ISOLATED if is_isolated(workbench.config()) else None
    if failure:
        raise RefusedError(f"The plugin would not work here: {failure}.", "Nothing was changed.")
    if plan.replaced and not replace_engine:
        raise OtherEngineError(plan.replaced)
    if "warm" in plan.features and "warm" not in _features_on(workbench) and (verdict := warm_verdict(workbench)).fix:
        return replace(plan, advice=(f"{verdict.message} {verdict.fix}",))
    return plan


def try_install(workbench: Workbench, features: tuple[str, ...], *, engine_possible: bool = True) -> InstallPlan:
    """Load the plugin on the mirror with these features, displacing whichever engine is in their way."""
    title = " ".join([_INSTALL, *(f"--{name}" for name in features)])
    return _try(workbench, title, features, [_switch(name, name in features) for name in FEATURES], engine_possible)


def _try_switching(
    workbench: Workbench, title: str, features: tuple[str, ...], *, engine_possible: bool = True
) -> InstallPlan:
    return _try(workbench, title, features, list(_switches(workbench, features)), engine_possible)


def _try(
    workbench: Workbench, title: str, features: tuple[str, ...], switches: list[ConfigEdit], engine_possible: bool
) -> InstallPlan:
    config = workbench.config()
    edits: list[ConfigEdit] = [*_TURN_ON, *switches]
    takes_engine, engine = _needs_engine(workbench, edits) and engine_possible, engine_in(config)
    replaced = engine if takes_engine and engine not in {BUILT_IN, PLUGIN_NAME} else None
    edits += [SetValue(ENGINE, PLUGIN_NAME)] if takes_engine else _engine_given_back(workbench, config)
    staged = stage_edits(workbench, edits, title)
    check, unchecked = check_loading(workbench, staged.after)
    if takes_engine and check and check.rival and check.engine_failure and check.engine_possible:
        # Whichever plugin loads first takes the one place, whatever context.engine says.
        replaced = replaced or check.rival
        staged = stage_edits(workbench, [*edits, AddToList(DISABLED, check.rival)], title)
        check, unchecked = check_loading(workbench, staged.after)
    turned_off = tuple(name for name in _features_on(workbench) if name not in features)
    switched_off = check.switched_off if check else {}
    return InstallPlan(features, turned_off, replaced, staged, check, unchecked, takes_engine, switched_off)


def _needs_engine(workbench: Workbench, edits: Sequence[ConfigEdit]) -> bool:
    return read_plugin_settings(parse_config(stage_edits(workbench, edits, _INSTALL).after).data)[0].needs_engine


def _switch(feature: str, on: bool) -> ConfigEdit:
    return SetValue((*SETTINGS_PATH, feature), True) if on else DeleteKey((*SETTINGS_PATH, feature))


def _switches(workbench: Workbench, features: Collection[str]) -> Iterator[ConfigEdit]:
    """The fewest edits that leave these features on."""
    on = _features_on(workbench)
    yield from (_switch(name, name in features) for name in FEATURES if (name in on) != (name in features))
    if "prune" in on and "prune" not in features and "tool" in features:
        # It may have been on only because prune was.
        yield _switch("tool", True)


def install(workbench: Workbench, plan: InstallPlan) -> None:
    workbench.require_writable()
    copy = PluginCopy(workbench.home)
    was_there = copy.exists
    if plan.copies:
        copy.write()
    try:
        apply_staged(workbench, plan.config)
    except (RefusedError, OSError):
        if not was_there:
            copy.remove()
        raise


def plan_uninstall(workbench: Workbench) -> StagedConfig:
    """Plan to take back every install, enable and disable since the last uninstall. The user's own edits stay."""
    PluginCopy(workbench.home).require_ours()
    before = stage_edits(workbench, [], _UNINSTALL).before
    text, installs = before, _installs(workbench)
    with suppress(RefusedError, OSError):
        for change in installs:
            text = text_without(workbench, change, text)
    # For an install that was made by hand, or whose lines have been edited since.
    leftovers: list[ConfigEdit] = [
        RemoveFromList(ENABLED, PLUGIN_NAME),
        *(_switch(name, False) for name in read_plugin_settings(parse_config(text).data)[0].features),
    ]
    text = edit_yaml(text, [*leftovers, *_engine_given_back(workbench, parse_config(text))])
    return StagedConfig(_UNINSTALL, before, text, installs[0] if len(installs) == 1 else None)


def _installs(workbench: Workbench) -> list[ConfigChange]:
    """The plugin's config changes since the last uninstall, newest first."""
    in_force = (change for change in config_changes(workbench) if not change.undone)
    since = takewhile(lambda change: change.title != _UNINSTALL, in_force)
    return [change for change in since if change.title.startswith((_INSTALL, _ENABLE, _DISABLE))]


def _engine_given_back(workbench: Workbench, config: Config) -> list[ConfigEdit]:
    """The edits that restore the engine that ours displaced, and the plugins that were turned off to take its place."""
    if engine_in(config) != PLUGIN_NAME:
        return []
    earlier, displaced = ABSENT, []
    for change in _installs(workbench):
        with suppress(RefusedError, OSError):
            before, after = map(parse_config, texts_of(workbench, change))
            displaced += [name for name in _disabled(after) if name not in _disabled(before)]
            if engine_in(before) != PLUGIN_NAME:
                earlier = value_at(before.data, ENGINE)
                break
    restored = DeleteKey(ENGINE) if earlier is ABSENT else SetValue(ENGINE, earlier)
    if earlier is ABSENT and value_at(config.data, ENGINE[:1]) == {"engine": PLUGIN_NAME}:
        restored = DeleteKey(ENGINE[:1])
    return [restored, *(RemoveFromList(DISABLED, name) for name in displaced)]


def _disabled(config: Config) -> list[str]:
    return names if isinstance(names := value_at(config.data, DISABLED), list) else []


def uninstall(workbench: Workbench, staged: StagedConfig) -> bool:
    """Remove the plugin. False if there was nothing to remove. The ledger and all other data stay."""
    workbench.require_writable()
    copy = PluginCopy(workbench.home)
    was_there = copy.exists
    apply_staged(workbench, staged)
    copy.remove()
    # With the plugin goes the command that stops its dashboard. One that is slow to stop has still been asked.
    with suppress(BusyError):
        DashboardRecord(workbench.home.path).stop()
    return was_there or staged.changed


@dataclass(frozen=True)
class FeatureSupport:
    feature: str
    ok: bool | None
    """None where Hermes could not be asked."""
    reason: str | None
    """Why not, in plain words."""


def feature_support(workbench: Workbench) -> list[FeatureSupport]:
    """Which features would work after `plugin install --all --replace-engine`.

    Takes seconds unless cached; changes nothing.
    """
    try:
        switches = [_switch(name, True) for name in (*FEATURES, "prune_background_summaries")]
        trial = _try(workbench, _INSTALL, tuple(FEATURES), switches, engine_possible=True)
        check, unchecked = trial.check, trial.unchecked
    except WorkbenchError as error:
        check, unchecked = None, error.message
    if check is None or check.load_failure:
        ok, reason = (None, unchecked) if check is None else (False, check.load_failure)
        return [FeatureSupport(name, ok, reason) for name in (*_PARTS, _STOCK)]
    reasons = {name: why_off(part, check.switched_off) for name, part in _PARTS.items()}
    if failure := check.engine_failure:
        reasons |= {name: reasons[name] or failure for name in ("guard", "warm", "background summaries")}
    reasons[_STOCK] = unsure_sentence(check.unsure_settings) if check.unsure_settings else None
    return [FeatureSupport(name, reason is None, reason) for name, reason in reasons.items()]
