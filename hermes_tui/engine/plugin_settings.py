"""The plugin's settings. Hermes' config.yaml holds them, and both the plugin and the workbench read them here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from .config_edits import ABSENT, list_in_string, value_at
from .values import number

PLUGIN_NAME = "hermes-tui"
"""The plugin's folder, its entry in `plugins.enabled`, and its value for `context.engine`."""
BUILT_IN = "compressor"
"""The value of `context.engine` that leaves Hermes its own."""
TOOL_NAME = "workbench"
SETTINGS_PATH = ("plugins", "entries", PLUGIN_NAME, "settings")
FEATURES = {
    "guard": "Carry your own words across each compaction",
    "warm": "Summarize on the main model's cached prefix",
    "tool": "Let the agent recall compacted text",
    "prune": "Prune tool output (needs the tool)",
    "checkpoints": "Write checkpoints of work in progress",
}
ISOLATED = (
    "plugins.isolation is host, which runs plugins in another process, where this one cannot reach a conversation"
)
_MAIN_PARTS = {"audit": "observer", "prune": "pruning.arrival", "checkpoints": "checkpoints.hooks"}
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class PluginSettings:
    """The plugin's settings.

    A field's default gives its type: a switch, a count or share that is not negative, or a list of names.
    """

    guard: bool = False
    guard_budget_tokens: int = 4000
    """The most that the carried words may take."""

    warm: bool = False
    warm_timeout_seconds: float = 120.0
    """How long the main model has to write its handoff."""

    tool: bool = False

    prune: bool = False
    prune_short_circuit: bool = True
    prune_fold_logs: bool = True
    prune_fold_listings: bool = True
    prune_fold_json: bool = True
    """This and the one above do nothing. They are accepted because configs have them."""
    prune_truncate: bool = True
    prune_max_chars: int = 10_000
    """A log that is still longer than this after folding is cut to its head and tail."""
    prune_whole_chars: int = 50_000
    """Any output beyond this is too large to be wanted whole. It is Hermes' own limit for the terminal."""
    prune_protected_tools: tuple[str, ...] = ()
    """Never pruned, besides those that are always left whole."""
    prune_originals_mb: float = 100.0
    """The cap on all kept originals, compressed."""
    prune_outlines: bool = True
    prune_superseded_reads: bool = True
    prune_duplicates: bool = True
    prune_near_duplicates: bool = True
    prune_old_errors: bool = True
    prune_error_turns: int = 4
    """A failure is old after this many messages from the user."""
    prune_masks: bool = True
    prune_keep_requests: int = 4
    """A result stays whole for at least this many requests."""
    prune_patience: int = 600
    """A result goes once its tokens, times the requests since its last use, pass this. A file's text has longer."""
    prune_edit_arguments: bool = False
    """Whether the text of old edits is masked too."""
    prune_postpones_summaries: bool = False
    """Whether Hermes' trigger is left to count only the text that is not masked."""
    prune_background_summaries: bool = False
    prune_enough: float = 0.7
    """A background summary is used if it gets the context below this share of the trigger."""
    prune_background_at: float = 0.8
    """The share of the trigger from which completed work may be summarized ahead of time."""

    checkpoints: bool = False
    checkpoint_every: int = 4
    """Tool calls between two checkpoints."""
    checkpoint_keep: int = 20
    """For each conversation."""
    checkpoint_keep_days: float = 30.0

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(name for name in FEATURES if getattr(self, name))

    @property
    def needs_engine(self) -> bool:
        """Whether a feature that is on changes what a compaction does. Only a context engine can."""
        return self.guard or self.warm or (self.prune and self.prune_background_summaries)


def why_off(feature: str, switched_off: Mapping[str, str]) -> str | None:
    """Why a feature is off, or None.

    `switched_off` has the reason for each part of the plugin that did not start. A feature can have several.
    """
    return switched_off.get(_MAIN_PARTS.get(feature, feature))


def working(features: Iterable[str], switched_off: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in features if why_off(name, switched_off) is None)


def unsure_sentence(arguments: Iterable[str]) -> str:
    return (
        "Hermes could not be asked how it sets up its compressor, so under the plugin's engine these may differ from "
        f"stock: {', '.join(arguments)}."
    )


def read_plugin_settings(config: Mapping[str, Any]) -> tuple[PluginSettings, list[str]]:
    """The settings, and their problems.

    `config` is the whole of config.yaml. What cannot be used keeps its default, and is named in a sentence.
    """
    written = value_at(config, SETTINGS_PATH)
    if not isinstance(written, Mapping):
        return PluginSettings(), [] if written in (ABSENT, None) else ["The plugin's settings are not a block of keys."]
    defaults = {field.name: field.default for field in fields(PluginSettings)}
    values, problems = {}, []
    for name, value in written.items():
        if name not in defaults:
            problems.append(f"The plugin has no setting {name!r}.")
        elif (parsed := _like(defaults[name], value)) is None:
            problems.append(f"The plugin's setting {name} cannot be {value!r}, so it stays {defaults[name]!r}.")
        else:
            values[name] = parsed
    settings = PluginSettings(**values)
    # A pruned result points to the tool for its original.
    return replace(settings, tool=settings.tool or settings.prune), problems


def _like(default: object, value: object) -> Any:
    if isinstance(default, bool):
        return _SWITCHES.get(str(value).lower())
    if isinstance(default, int | float):
        parsed = None if isinstance(value, bool) else number(value)
        return None if parsed is None or parsed < 0 else type(default)(parsed)
    items = value if isinstance(value, list) else list_in_string(value)
    return None if items is None else tuple(map(str, items))
