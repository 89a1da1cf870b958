"""Which model a request goes to, and how much it can hold."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Route:
    model: str = ""
    provider: str = ""
    base_url: str = ""


class WindowSource(StrEnum):
    """Each value completes "the window comes from …"."""

    PINNED = "model.context_length"
    SUMMARIZER_PINNED = "auxiliary.compression.context_length"
    CUSTOM_PROVIDER = "the provider's entry in config.yaml"
    LOG = "Hermes' log"
    PLUGIN = "the plugin's record of the conversation"
    ENDPOINT_CACHE = "context_length_cache.yaml"
    MODELS_DEV = "models_dev_cache.json"
    OPENROUTER = "openrouter_model_metadata.json"
    HERMES = "Hermes' own table of models"


@dataclass(frozen=True)
class Window:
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
