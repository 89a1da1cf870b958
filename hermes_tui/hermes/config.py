"""Reads config.yaml without Hermes' loader, which writes to the home."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from ..engine.errors import WorkbenchError, explain
from ..engine.values import dig
from ..files import open_file
from .answers import CHECK_SCRIPT, Answers
from .home import Home
from .store.connection import Store, schema_version
from .yaml_text import MAX_CHARS, Dialect, YamlError, parse_yaml

_STRICT_FROM_SCHEMA = 31
_STRICT = Dialect(rejects_duplicates=True, reuses_anchors=True, short_booleans=True, bare_exponents=True)

_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]+)\}")


class TopLevelError(YamlError):
    """The file is valid YAML, and holds something else than settings."""


@dataclass(frozen=True)
class Config:
    """The settings in force. If Hermes rejects the file, they are those of its last good backup, or else empty."""

    data: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""
    """The file as written, line endings and byte-order mark included."""
    error: WorkbenchError | None = None
    backup: Path | None = None
    """The file that is in force instead of a rejected one."""
    backup_text: str = ""

    @property
    def text_in_force(self) -> str:
        return self.backup_text if self.error else self.text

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


def read_config(home: Home, hermes_path: Path | None = None) -> Config:
    """Read config.yaml as the installed Hermes last said that it does.

    Until it is asked, the store's format stands in.
    """
    answers = Answers(home, CHECK_SCRIPT, hermes_path)

    def dialect() -> Dialect:
        said = dig(answers.latest(), "dialect")
        return Dialect(**said) if said else _STRICT if _has_newer_store(home) else Dialect()

    config = _read_file(home.config_file, dialect)
    verdict = dig(answers.to(config.text), "verdict")
    if verdict and verdict["reads"] and config.text:
        return parse_config(config.text) if config.error else config
    if verdict and not verdict["reads"] and not config.error:
        config = Config(text=config.text, error=YamlError("config.yaml", verdict["problem"], *verdict["place"]))
    if config.error and dig(answers.latest(), "uses_backup") is not False:
        for path in sorted((home.path / "backups" / "config").glob("config.yaml.good.*"))[-1:]:
            if not (good := _read_file(path, dialect)).error:
                return replace(config, data=good.data, backup=path, backup_text=good.text)
    return config


def _has_newer_store(home: Home) -> bool:
    with suppress(WorkbenchError):
        return (schema_version(Store(home.store_file, True)) or 0) >= _STRICT_FROM_SCHEMA
    return False


def _read_file(path: Path, dialect: Callable[[], Dialect]) -> Config:
    try:
        with TextIOWrapper(open_file(path), "utf-8", newline="") as file:
            return parse_config(file.read(MAX_CHARS + 1), path.name, dialect)
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        return Config(error=WorkbenchError(f"{path.name} is not UTF-8, so Hermes ignores it.", "Save it as UTF-8."))
    except OSError as error:
        return Config(error=explain(error))


def _as_written() -> Dialect:
    return Dialect(reuses_anchors=True)


def parse_config(text: str, name: str = "config.yaml", dialect: Callable[[], Dialect] = _as_written) -> Config:
    """Parse a config. By default as the text is written, for editing it: the last of two equal keys wins."""
    try:
        data = parse_yaml(text, name, dialect) or {}
    except YamlError as error:
        return Config(text=text, error=error)
    if not isinstance(data, dict):
        return Config(text=text, error=TopLevelError(name, "its top level is not a list of `key: value` settings"))
    return Config(data, text)
