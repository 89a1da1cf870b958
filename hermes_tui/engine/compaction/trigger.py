"""A model's window, the `compression` settings as Hermes reads them, and the size at which they make it compact."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from ..values import number, positive_integer

MINIMUM_WINDOW = 64_000
"""Hermes refuses a smaller window, and sets no trigger below this unless the window forces it to."""
LARGE_WINDOW = 512_000
SMALL_WINDOW_SHARE = 0.75
LAST_RESORT_SHARE = 0.85
MOST_PROTECTED_ROWS = 8
"""However large `protect_last_n` is, Hermes guarantees the tail no more rows than this."""
TAIL_SLACK = 1.5
"""How far past its budget Hermes lets the tail grow."""
LARGEST_TAIL_SHARE = 0.2
GEMINI_REPLY = 65_535
DEFAULT_CAP = 256_000
"""What `threshold_tokens` was by default in the builds of September 2026."""
DEFAULT_MESSAGE_LIMIT = 5000
_GEMINI = frozenset({"gemini", "google", "google-gemini", "google-ai-studio"})
_CODEX_FAMILIES = ("gpt-5.4", "gpt-5.5", "gpt-5.6")
_NEWER_CODEX_FAMILIES = ("gpt-6-sol", "gpt-6.1-sol", "gpt-6-luna", "gpt-daybreak-blue-latest")


class Formula(IntEnum):
    """A generation of Hermes' rule for the trigger. Each step keeps the rules of the one before."""

    PLAIN = 1
    """To 0.17: a share of the window, and at least 64,000."""
    RESERVING = 2
    """0.18: leaves room for the reply, and stays inside the window."""
    RAISING = 3
    """0.19: at least 75% of a window under 512,000."""
    CAPPING = 4
    """Later: `model_thresholds` and `threshold_tokens`, a lean tail, and no `model.max_tokens`."""


def formula_for(schema_version: int | None) -> Formula:
    """The formula that a home's Hermes uses.

    Nothing in a home shows the formula itself, so the store's schema stands in for the release.
    """
    if schema_version is None or schema_version == 22:
        return Formula.RAISING
    if schema_version > 22:
        return Formula.CAPPING
    return Formula.RESERVING if schema_version >= 17 else Formula.PLAIN


@dataclass(frozen=True)
class CompressionSettings:
    """The settings that decide when and how Hermes compacts."""

    enabled: bool = True
    threshold: float = 0.5
    target_ratio: float = 0.2
    protect_first_n: int = 3
    protect_last_n: int = 20
    in_place: bool = True
    abort_on_summary_failure: bool = False
    codex_autoraise: bool = True
    threshold_tokens: int | None = None
    model_thresholds: Mapping[str, float] = field(default_factory=dict, hash=False)
    max_tokens: int | None = None
    """`model.max_tokens`: the part of the window that is kept for the reply."""
    lean_tail: bool = True
    """`tail_mode`. This and the next are read by newer releases only."""
    tail_user_messages: int = 1
    message_limit: int = DEFAULT_MESSAGE_LIMIT
    """`hygiene_hard_message_limit`: a gateway compacts at this many messages, whatever their size."""


class FigureSource(StrEnum):
    """Where a figure comes from, the most trusted first."""

    RECORDED = "recorded"
    HERMES = "hermes"
    OURS = "ours"

    @property
    def words(self) -> str:
        return {
            FigureSource.RECORDED: "as Hermes recorded it",
            FigureSource.HERMES: "from the installed Hermes",
            FigureSource.OURS: "by hermes-tui's own copy of Hermes' rules",
        }[self]

    @property
    def sentence(self) -> str:
        return f"This is {self.words}."


@dataclass(frozen=True)
class Trigger:
    """The context size at which Hermes compacts, and how it was worked out."""

    tokens: int | None
    """None when it is unknown, or when Hermes never compacts by itself."""
    reason: str
    source: FigureSource = FigureSource.OURS


def read_compression_settings(config: Mapping[str, Any]) -> CompressionSettings:
    """Read the settings as Hermes does.

    `config` is the whole of config.yaml. A value that Hermes could not use gives the default.
    """
    written, model = _block(config.get("compression")), _block(config.get("model"))
    shares = {str(name): number(share) for name, share in _block(written.get("model_thresholds")).items()}

    def numeric(key: str, default: float) -> float:
        return default if (value := number(written.get(key))) is None else value

    def switch(key: str, default: bool, *also_on: str) -> bool:
        return str(written.get(key, default)).lower() in {"true", "1", "yes", *also_on}

    return CompressionSettings(
        enabled=switch("enabled", True),
        threshold=numeric("threshold", 0.5),
        target_ratio=min(max(numeric("target_ratio", 0.2), 0.1), 0.8),
        protect_first_n=max(0, int(numeric("protect_first_n", 3))),
        protect_last_n=int(numeric("protect_last_n", 20)),
        in_place=switch("in_place", True, "on"),
        abort_on_summary_failure=switch("abort_on_summary_failure", False),
        codex_autoraise=switch("codex_gpt55_autoraise", True),
        threshold_tokens=positive_integer(written.get("threshold_tokens")),
        model_thresholds={name: share for name, share in shares.items() if name and share is not None},
        max_tokens=positive_integer(model.get("max_tokens")),
        lean_tail=str(written.get("tail_mode")).strip().lower() != "legacy",
        tail_user_messages=positive_integer(written.get("min_tail_user_messages")) or 1,
        message_limit=positive_integer(written.get("hygiene_hard_message_limit")) or DEFAULT_MESSAGE_LIMIT,
    )


def effective_trigger(
    settings: CompressionSettings,
    window: int | None,
    *,
    model: str = "",
    provider: str = "",
    base_url: str = "",
    summarizer_window: int | None = None,
    formula: Formula = Formula.RAISING,
) -> Trigger:
    """The trigger, by our copy of Hermes' rules."""
    if not settings.enabled:
        return Trigger(None, "compression.enabled is off, so Hermes never compacts by itself.")
    if not window:
        return Trigger(None, "The model's window is unknown, so the trigger is too.")
    share, steps = _share(settings, window, model.strip(), provider.strip().lower(), formula)
    room, reply = window, reply_tokens(settings, provider, base_url, formula)
    if reply and reply < window:
        room -= reply
        keeper = "a Gemini route" if formula >= Formula.CAPPING else "model.max_tokens"
        steps.append(f"{keeper} keeps {reply:,} of {window:,} for the reply")
    tokens = int(room * share)
    steps.append(f"{share * 100:g}% of {room:,} is {tokens:,}")
    floored = tokens < MINIMUM_WINDOW
    if floored:
        tokens = MINIMUM_WINDOW
        steps.append(f"Hermes raises that to its minimum of {tokens:,}")
    last_resort = max(1, int(room * LAST_RESORT_SHARE))
    crowded = formula >= Formula.CAPPING and floored and tokens > last_resort
    if crowded and last_resort < int(room * share) < room:
        tokens = int(room * share)
        steps.pop()
    elif crowded or (formula >= Formula.RESERVING and tokens >= room):
        tokens = last_resort
        steps.append(f"that leaves no room, so it uses 85% of {room:,}, which is {tokens:,}")
    if formula >= Formula.CAPPING and settings.threshold_tokens and settings.threshold_tokens < tokens:
        tokens = settings.threshold_tokens
        steps.append(f"compression.threshold_tokens caps it at {tokens:,}")
    if summarizer_window and summarizer_window < tokens:
        tokens = summarizer_window
        steps.append(f"the summarizer's window lowers it to {tokens:,}")
    return Trigger(tokens, "; ".join(steps) + ".")


def reply_tokens(settings: CompressionSettings, provider: str, base_url: str, formula: Formula) -> int | None:
    """The part of the window that Hermes keeps for the reply."""
    if formula < Formula.CAPPING:
        return settings.max_tokens if formula >= Formula.RESERVING else None
    native = "generativelanguage.googleapis.com" in base_url and not base_url.rstrip("/").endswith("/openai")
    return GEMINI_REPLY if native or provider.strip().lower() in _GEMINI else None


def tail_budget(settings: CompressionSettings, trigger_tokens: int, window: int | None = None) -> int:
    """The tokens that the tail may take. With `window`, by the rules of releases after 0.19."""
    share = int(trigger_tokens * settings.target_ratio)
    if window is None:
        return share
    lean = min(max(int(window * 0.025), 10_000), 25_000)
    return max(1, min(lean if settings.lean_tail else share, int(window * LARGEST_TAIL_SHARE)))


def _share(
    settings: CompressionSettings, window: int, model: str, provider: str, formula: Formula
) -> tuple[float, list[str]]:
    share, steps = settings.threshold, [f"compression.threshold is {settings.threshold:g}"]
    built_in = _built_in_share(settings, model.lower().rsplit("/", 1)[-1], provider, formula)
    if built_in != share:
        share = built_in
        steps.append(f"Hermes uses {share:g} for this model")
    if formula >= Formula.CAPPING and (key := threshold_key(settings, model, provider)):
        share = settings.model_thresholds[key]
        steps.append(f"compression.model_thresholds sets {share:g} for this model")
    if formula >= Formula.RAISING and window < LARGE_WINDOW and share < SMALL_WINDOW_SHARE:
        share = SMALL_WINDOW_SHARE
        steps.append(f"a window under {LARGE_WINDOW:,} uses at least {share:g}")
    return share, steps


def threshold_key(settings: CompressionSettings, model: str, provider: str) -> str | None:
    """The key of `model_thresholds` that applies."""
    fitting = [(rank, key) for key in settings.model_thresholds if (rank := _rank(key, model, provider.lower()))]
    return max(fitting)[1] if fitting else None


def _rank(key: str, model: str, provider: str) -> tuple[int, bool] | None:
    """How closely a key of `model_thresholds` fits. What stands before a colon is a provider, even in `qwen3:8b`."""
    scope, scoped, text = key.partition(":") if ":" in key else (provider, "", key)
    return (len(text), bool(scoped)) if scope.strip().lower() == provider and text in model else None


def _built_in_share(settings: CompressionSettings, name: str, provider: str, formula: Formula) -> float:
    if name == "trinity-large-thinking":
        return 0.75
    if provider == "openai-codex":
        if name == "gpt-5.3-codex-spark":
            return max(settings.threshold, 0.7)
        if settings.codex_autoraise and _is_raised(name, formula >= Formula.CAPPING):
            return max(settings.threshold, 0.85)
    return settings.threshold


def _is_raised(name: str, newer: bool) -> bool:
    families = _CODEX_FAMILIES + _NEWER_CODEX_FAMILIES * newer
    listed = any(name == family or name.startswith((f"{family}-", f"{family}.")) for family in families)
    return (listed or "astra" in name) and not name.endswith("-900k") if newer else listed


def _block(value: object) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else {}


@dataclass(frozen=True)
class Route:
    """A model, and the provider and address that serve it."""

    model: str = ""
    provider: str = ""
    base_url: str = ""


class WindowSource(StrEnum):
    """Where a window's size was found. Each value completes "the window comes from …"."""

    PINNED = "model.context_length"
    SUMMARIZER_PINNED = "auxiliary.compression.context_length"
    CUSTOM_PROVIDER = "the provider's entry in config.yaml"
    LOG = "Hermes' log"
    PLUGIN = "the plugin's record of the conversation"
    ENDPOINT_CACHE = "context_length_cache.yaml"
    ENDPOINT_LIST = "endpoint_model_metadata.json"
    GUESSED = "Hermes' guess, as the endpoint did not tell it"
    REMEMBERED = "an earlier reading of this model at this address"
    MODELS_DEV = "models_dev_cache.json"
    OPENROUTER = "openrouter_model_metadata.json"
    HERMES = "Hermes' own table of models"


@dataclass(frozen=True)
class Window:
    """A model's context window, and where its size was found."""

    tokens: int
    source: WindowSource


@dataclass(frozen=True)
class Recorded:
    """The limits that Hermes logged, or that the plugin saw in force."""

    window: int | None
    trigger: int | None
    time: float | None
    """None where the caller does not know it."""
    source: WindowSource = WindowSource.LOG
    summarizer_window: int | None = None
