"""Loads the demo's invented text from the `text` folder."""

import tomllib
from functools import cache
from pathlib import Path
from string import Template
from typing import Any


@cache
def texts(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("text") / f"{name}.toml").read_text("utf-8"))


def fill(template: str, /, **values: object) -> str:
    return Template(template).substitute(values)
