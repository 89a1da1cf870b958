"""docs/architecture.md names only what exists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
SOURCES = {str(path): path.read_text("utf-8") for path in (ROOT / "hermes_tui").rglob("*.py")}


def test_every_file_and_the_name_after_it_exist():
    named = re.findall(r"`([\w/]+\.py)(?::(\w+))?`", PAGE)
    missing = [
        (file, name)
        for file, name in named
        if not any(path.endswith(f"/{file}") and name in text for path, text in SOURCES.items())
    ]
    assert named and not missing


def test_every_name_is_in_the_file_given_beside_it():
    named = re.findall(r"`(?:\w+\.)?(\w+)`\s+\(`([\w/]+\.py)`\)", PAGE)
    missing = [
        (name, file)
        for name, file in named
        if not any(path.endswith(f"/{file}") and re.search(rf"\b{name}\b", text) for path, text in SOURCES.items())
    ]
    assert named and not missing
