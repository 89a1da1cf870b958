import pytest

from .support import FACTS, MemoryHome


@pytest.fixture
def home(tmp_path):
    return MemoryHome(tmp_path, *FACTS, user=["Prefers metric units."])


@pytest.fixture
def memory(run, home):
    """Run a `memory` subcommand on `home`."""
    return lambda *args, **options: run("--home", home.path, "memory", *args, **options)
