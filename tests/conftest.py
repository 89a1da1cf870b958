import json
import os
import time
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hermes_tui.cli.main import cli

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["TZ"] = "UTC"
time.tzset()


def pytest_collection_modifyitems(items):
    for item in items:
        if {"hermes", "recording"} & set(item.fixturenames):
            item.add_marker(pytest.mark.hermes)


@pytest.fixture(autouse=True)
def isolated_user(tmp_path_factory, monkeypatch):
    """No test sees the developer's own Hermes, settings or caches."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    monkeypatch.setenv("HERMES_DISABLE_LAZY_INSTALLS", "1")
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not os.access(f"{f}/hermes", os.X_OK)))
    for name in ("HERMES_HOME", "HERMES_TUI_SETTINGS", "HERMES_TUI_DEBUG", "NO_COLOR", "TIKTOKEN_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run():
    """Run a command in this process: run("--home", home, "history", "--json").json"""

    def run_command(*args, stdin=None):
        result = CliRunner().invoke(cli, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        assert "This is a bug" not in result.stderr, result.stderr
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run_command
