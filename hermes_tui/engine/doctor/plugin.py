"""Whether the plugin is really at work. When it is not, Hermes falls back on its own compressor without a word."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..display import plural
from ..plugin_settings import ISOLATED, PLUGIN_NAME, unsure_sentence, working
from .findings import Finding, Remedy, Severity


@dataclass(frozen=True)
class LoadCheck:
    """What happened when Hermes started on a mirror of the home."""

    loaded: bool
    error: str | None
    engine: str
    engine_owner: str | None
    """The plugin that holds Hermes' one place for an engine."""
    switched_off: Mapping[str, str] = field(default_factory=dict, hash=False)
    engine_possible: bool = True
    """False if this Hermes lacks something that our engine needs."""
    unsure_settings: Sequence[str] = field(default=(), hash=False)
    """Arguments of Hermes' compressor that may not be as stock under our engine."""

    @property
    def rival(self) -> str | None:
        return None if self.engine_owner == PLUGIN_NAME else self.engine_owner

    @property
    def load_failure(self) -> str | None:
        return None if self.loaded else f"Hermes does not load it: {self.error or 'Hermes gives no reason'}"

    @property
    def engine_failure(self) -> str | None:
        """Why our engine is not in charge, given that a feature needs it."""
        if self.engine == PLUGIN_NAME:
            return None
        if self.rival and self.engine_possible:
            return f"the plugin {self.rival} takes Hermes' one place for a context engine"
        if "engine" in self.switched_off:
            return f"its engine is off: {self.switched_off['engine']}"
        # None is registered where every feature that needs one is off, each for a reason of its own.
        return f"Hermes chose the engine {self.engine}" if self.engine_owner else None


@dataclass(frozen=True)
class PluginFacts:
    """What is known of the plugin in a home: its copy, its settings, and whether Hermes loads it."""

    installed: bool
    version: str | None
    differences: tuple[str, ...]
    """Files of the copy that are not as this hermes-tui would write them."""
    enabled: bool
    engine: str
    """What config.yaml asks for."""
    features: tuple[str, ...]
    """Those that config.yaml turns on."""
    needs_engine: bool = False
    """One of them does."""
    isolated: bool = False
    """config.yaml asks for plugins to run in another process."""
    setting_problems: tuple[str, ...] = ()
    check: LoadCheck | None = None
    unchecked: str | None = None
    """Why Hermes could not be asked."""
    ran_without_engine: bool = False
    """The latest conversation since the last change ran on another engine."""
    audits: int | None = None
    ledger_problem: str | None = None
    warm_verdict: Finding | None = None
    """Whether warm compaction pays, if it is on."""

    @property
    def wanted(self) -> bool:
        return self.enabled or self.engine == PLUGIN_NAME

    @property
    def switched_off(self) -> Mapping[str, str]:
        return self.check.switched_off if self.check else {}

    @property
    def running(self) -> tuple[str, ...]:
        """The features that are turned on, but for those that Hermes has shown to be off."""
        return () if self.check and not self.check.loaded else working(self.features, self.switched_off)

    @property
    def fallback(self) -> str | None:
        """Why Hermes runs without the plugin, or without the engine that a feature needs, although it is turned on."""
        if not self.wanted:
            return None
        check, chosen = self.check, self.engine == PLUGIN_NAME
        needed = self.needs_engine and (chosen or check is None or check.engine_possible)
        should_have_run = needed and (check is None or check.engine == PLUGIN_NAME)
        reasons = (
            (not self.installed, f"there is no plugins/{PLUGIN_NAME} folder"),
            (not self.enabled, "plugins.enabled does not list it, or plugins.disabled does"),
            (True, check.load_failure if check else self.isolated and ISOLATED),
            (needed and not chosen, f"context.engine is {self.engine}, and a feature that is on needs {PLUGIN_NAME}"),
            (needed, check and check.engine_failure),
            (
                should_have_run and self.ran_without_engine,
                "the latest conversation ran without its engine; restart Hermes and its gateway",
            ),
        )
        return next((reason for applies, reason in reasons if applies and reason), None)

    @property
    def state(self) -> str:
        if not self.wanted:
            return "disabled" if self.installed else "not_installed"
        return "fallback" if self.fallback else "stale" if self.differences else "active"


def plugin_findings(facts: PluginFacts) -> Iterator[Finding]:
    if not facts.wanted:
        return
    again = "Run `hermes-tui plugin enable`, which keeps your features, then restart Hermes."
    if reason := facts.fallback:
        message = f"The plugin is turned on, and is not at work: {reason}."
        evidence = ("Hermes compacts without it, and says so only in its log.",)
        fix = "Remove plugins.isolation from config.yaml, or uninstall the plugin." if ISOLATED in reason else again
        yield Finding("plugin-fallback", Severity.ERROR, message, fix, evidence, action=Remedy.OPEN_PLUGIN)
    elif facts.engine == PLUGIN_NAME and not facts.needs_engine:
        message = f"context.engine is {PLUGIN_NAME}, although no feature that is on needs the plugin's engine."
        evidence = ("The place then goes back to the engine that had it before.",)
        yield Finding("plugin-engine-unneeded", Severity.WARNING, message, again, evidence, action=Remedy.OPEN_PLUGIN)
    if facts.check and facts.check.unsure_settings:
        fix = "Upgrade hermes-tui, then run `hermes-tui plugin enable`."
        yield Finding("plugin-settings-unsure", Severity.WARNING, unsure_sentence(facts.check.unsure_settings), fix)
    if facts.differences:
        message = f"The plugin's copy in this home is stale: {plural(len(facts.differences), 'file')} changed."
        evidence = (f"It was installed by version {facts.version or 'unknown'}: {', '.join(facts.differences[:5])}",)
        yield Finding("plugin-stale", Severity.WARNING, message, again, evidence, action=Remedy.OPEN_PLUGIN)
    for feature, reason in () if facts.fallback else facts.switched_off.items():
        message = f"The plugin's {feature} feature is off: {reason}."
        fix = "Upgrade hermes-tui or Hermes."
        if idle := " ".join(name for name in facts.features if name not in facts.running):
            fix = f"Upgrade hermes-tui or Hermes, or turn it off with `hermes-tui plugin disable {idle}`."
        yield Finding("plugin-feature-off", Severity.WARNING, message, fix, (), feature)
    if facts.setting_problems:
        fix = f"Correct plugins.entries.{PLUGIN_NAME}.settings in config.yaml."
        yield Finding("plugin-setting", Severity.WARNING, facts.setting_problems[0], fix, facts.setting_problems[1:])
    if facts.ledger_problem:
        evidence = ("Hermes works on, and nothing is recorded meanwhile.",)
        yield Finding("plugin-ledger", Severity.WARNING, facts.ledger_problem, "", evidence)
    if facts.warm_verdict and not facts.fallback:
        yield facts.warm_verdict
