"""The user's settings file: theme, keys, limits and prices."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.errors import EncodingError, WorkbenchError
from ..engine.values import decode_text
from ..files import read_file

if TYPE_CHECKING:
    from ..engine.cost.prices import Rates

THEMES = ("dark", "light")


@dataclass(frozen=True)
class Limits:
    idle_after_seconds: int = 120
    """A conversation that has been quiet this long is idle."""
    near_compaction_percent: int = 90
    """Alert when the context reaches this share of the trigger."""
    memory_full_percent: int = 90
    """Alert when a memory store reaches this share of its limit."""
    usage_days: int = 30
    """How far back tool and skill use is counted."""
    probe_seconds: int = 90
    """How long Hermes' interpreter may take to answer."""


@dataclass(frozen=True)
class Settings:
    theme: str = "dark"
    mouse: bool = True
    bell: bool = False
    keys: Mapping[str, str] = field(default_factory=dict)
    """From a binding's id to its keys."""
    limits: Limits = Limits()
    prices: Mapping[str, "Rates"] = field(default_factory=dict)
    """By model, for those that Hermes has no price for."""


def settings_file() -> Path:
    if named := os.environ.get("HERMES_TUI_SETTINGS"):
        return Path(named).expanduser()
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "hermes-tui" / "settings.toml"


def read_settings() -> Settings:
    path = settings_file()
    if not path.exists():
        return Settings()
    import tomllib

    try:
        return _settings(tomllib.loads(decode_text(read_file(path))))
    except UnicodeDecodeError as error:
        raise EncodingError(str(path), error) from error
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{path}: {error}.", "Correct it, or delete it to use the defaults.") from error


def _settings(written: dict[str, Any]) -> Settings:
    keys, limits, prices = (_table(written, name) for name in ("keys", "limits", "prices"))
    _check(written, Settings())
    _check(limits, Limits())
    if written.get("theme", "dark") not in THEMES:
        raise ValueError(f"theme must be {' or '.join(THEMES)}")
    if too_low := [name for name, value in limits.items() if value < 1]:
        raise ValueError(f"{too_low[0]} must be at least 1")
    rates = {model: _rates(model, price) for model, price in prices.items()}
    return Settings(**written, keys=_flatten(keys), limits=Limits(**limits), prices=rates)


def _rates(model: str, price: object) -> "Rates":
    """A model's price. Cached tokens cost what others do, unless it says otherwise."""
    from ..engine.cost.prices import Rates  # Slow to import, and every command reads the settings.

    if not isinstance(price, dict) or not {"input", "output"} <= price.keys() <= set(Rates._fields):
        raise ValueError(
            f'the price of {model} must be like [prices."model-name"], with the quotes, and then input and output, '
            "and if you wish cache_read and cache_write"
        )
    for name, value in price.items():
        if type(value) not in {int, float} or not 0 <= value < float("inf"):
            raise ValueError(f"{name} of {model} must be dollars for a million tokens, like 1.5")
    return Rates(*(price[name if name in price else "input"] for name in Rates._fields))


def _table(written: dict[str, Any], name: str) -> dict[str, Any]:
    table = written.pop(name, {})
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table, written [{name}]")
    return table


def _check(written: dict[str, Any], defaults: Settings | Limits) -> None:
    known = [setting.name for setting in fields(defaults)]
    for name, value in written.items():
        if name not in known:
            raise ValueError(f"{name} is not a setting (there are {', '.join(known)})")
        if type(value) is not type(default := getattr(defaults, name)):
            raise ValueError(f"{name} must be a value like {str(default).lower()}")


def _flatten(keys: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """The keys by dotted id. TOML reads an unquoted `memory.drop` as a nested table."""
    flat: dict[str, str] = {}
    for name, value in keys.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, str) and value.strip(", "):
            flat[prefix + name] = value
        else:
            raise ValueError(f'the key for {prefix}{name} must be text like "x" or "ctrl+d"')
    return flat
