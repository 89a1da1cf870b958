"""Reads config.yaml without Hermes' loader, which writes to the home."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import TextIOWrapper
from typing import Any

from ..engine.errors import WorkbenchError, explain
from ..engine.values import dig
from ..ledger.bounded import open_file
from .home import Home
from .yaml_text import MAX_CHARS, YamlError, parse_yaml

_VARIABLE = re.compile(r"\$\{([^}]+)\}")


@dataclass(frozen=True)
class Config:
    """The user's settings. When the file is broken they are empty, because Hermes then runs on its defaults."""

    data: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""
    """The file as written, line endings and byte-order mark included."""
    error: WorkbenchError | None = None

    def get(self, key: str, default: Any = None) -> Any:
        """Look up a dotted key, expanding ${VARIABLES} in a string. Null counts as missing."""
        value = dig(self.data, *key.split("."))
        if isinstance(value, str):
            return _VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), value)
        return default if value is None else value

    def integer(self, key: str) -> int | None:
        try:
            return int(self.get(key))
        except (TypeError, ValueError, OverflowError):
            return None

    @property
    def model(self) -> str:
        """The main model's name. `model:` may be a block or a plain string."""
        names = (self.get(key) for key in ("model", "model.default", "model.model", "model.name"))
        return next((name for name in names if name and isinstance(name, str)), "")


def read_config(home: Home) -> Config:
    name = home.config_file.name
    try:
        with TextIOWrapper(open_file(home.config_file), "utf-8", newline="") as file:
            return parse_config(file.read(MAX_CHARS + 1), name)
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        return Config(error=WorkbenchError(f"{name} is not UTF-8, so Hermes ignores it.", "Save it as UTF-8."))
    except OSError as error:
        return Config(error=explain(error))


def parse_config(text: str, name: str = "config.yaml") -> Config:
    try:
        data = parse_yaml(text, name) or {}
    except YamlError as error:
        return Config(text=text, error=error)
    if not isinstance(data, dict):
        return Config(text=text, error=YamlError(name, "its top level is not a list of `key: value` settings"))
    return Config(data, text)
