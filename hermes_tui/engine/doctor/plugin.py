"""Whether the plugin is really at work. When it is not, Hermes falls back on its own compressor without a word."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..display import plural
from ..plugin_settings import PLUGIN_NAME
from .findings import Finding, Remedy, Severity

BUILT_IN = "compressor"


@dataclass(frozen=True)
class LoadCheck:
    """What happened when Hermes started on a mirror of the home."""

    loaded: bool
    error: str | None
    engine: str
    engine_owner: str | None
    """The plugin that holds Hermes' one place for an engine."""
    switched_off: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def rival(self) -> str | None:
        return None if self.engine_owner == PLUGIN_NAME else self.engine_owner

    @property
    def failure(self) -> str | None:
        if not self.loaded:
            return f"Hermes does not load it: {self.error or 'it is missing, or this Hermes lacks what it needs'}"
        if self.engine == PLUGIN_NAME:
            return None
        if "engine" in self.switched_off:
            return f"its engine is off: {self.switched_off['engine']}"
        if self.rival:
            return f"the plugin {self.rival} takes Hermes' one place for a context engine"
        return f"Hermes chose the engine {self.engine}"


@dataclass(frozen=True)
class PluginFacts:
    installed: bool
    version: str | None
    differences: tuple[str, ...]
    """Files of the copy that are not as this hermes-tui would write them."""
    enabled: bool
    engine: str
    """What config.yaml asks for."""
    features: tuple[str, ...]
    setting_problems: tuple[str, ...] = ()
    check: LoadCheck | None = None
    unchecked: str | None = None
    """Why Hermes could not be asked."""
    ran_without_engine: bool = False
    """The latest conversation since the last change ran on another engine."""
    audits: int | None = None
    ledger_problem: str | None = None

    @property
    def wanted(self) -> bool:
        return self.enabled or self.engine == PLUGIN_NAME

    @property
    def fallback(self) -> str | None:
        """Why Hermes does not use the plugin's engine, although config.yaml turns the plugin on."""
        if not self.wanted:
            return None
        reasons = (
            (not self.installed, f"there is no plugins/{PLUGIN_NAME} folder"),
            (not self.enabled, "plugins.enabled does not list it, or plugins.disabled does"),
            (self.engine != PLUGIN_NAME, f"context.engine is {self.engine}"),
            (self.check is not None, self.check and self.check.failure),
            (self.ran_without_engine, "the latest conversation ran without it; restart Hermes and its gateway"),
        )
        return next((reason for applies, reason in reasons if applies and reason), None)

    @property
    def state(self) -> str:
        if not self.wanted:
            return "disabled" if self.installed else "not_installed"
        return "fallback" if self.fallback else "stale" if self.differences else "active"


def install_command(features: Sequence[str]) -> str:
    return " ".join(["hermes-tui plugin install", *(f"--{name}" for name in features)])


def plugin_findings(facts: PluginFacts) -> Iterator[Finding]:
    if not facts.wanted:
        return
    again = f"Run `{install_command(facts.features)}`, then restart Hermes."
    if reason := facts.fallback:
        message = f"Hermes is not using the plugin's context engine: {reason}."
        evidence = ("Its compactions are then neither audited nor guarded, and Hermes says so only in its log.",)
        yield Finding("plugin-fallback", Severity.ERROR, message, again, evidence, action=Remedy.OPEN_PLUGIN)
    if facts.differences:
        message = f"The plugin's copy in this home is stale: {plural(len(facts.differences), 'file')} changed."
        evidence = (f"It was installed by version {facts.version or 'unknown'}: {', '.join(facts.differences[:5])}",)
        yield Finding("plugin-stale", Severity.WARNING, message, again, evidence, action=Remedy.OPEN_PLUGIN)
    for feature, reason in facts.check.switched_off.items() if facts.check and not facts.fallback else ():
        message = f"The plugin's {feature} feature is off: {reason}."
        yield Finding("plugin-feature-off", Severity.WARNING, message, "Upgrade hermes-tui or Hermes.", (), feature)
    if facts.setting_problems:
        fix = f"Correct plugins.entries.{PLUGIN_NAME}.settings in config.yaml."
        yield Finding("plugin-setting", Severity.WARNING, facts.setting_problems[0], fix, facts.setting_problems[1:])
    if facts.ledger_problem:
        evidence = ("Hermes works on, and nothing is recorded meanwhile.",)
        yield Finding("plugin-ledger", Severity.WARNING, facts.ledger_problem, "", evidence)
