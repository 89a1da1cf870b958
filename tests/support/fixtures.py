"""Fixtures for real Hermes. conftest.py registers them."""

import os
import shutil

import pytest

from hermes_tui.files import locked

from .hermes import Hermes, hermes_python, unavailable
from .recorder import Recording, record
from .scripted_model import ScriptedModel
from .vocabulary import VOCABULARY

RECORDINGS = {
    "in-place": {"seed": 1},
    "rotated": {"seed": 2, "rotate": True},
    "summary-failed": {"seed": 3, "turns": 11, "fail_summary": True},
    "repeated-text": {"seed": 4, "repeat": True},
}


@pytest.fixture
def hermes(tmp_path):
    return Hermes(tmp_path / "hermes-user")


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """once(name, build) calls build(folder) one time in a test run, across xdist's workers, and gives the folder."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "once"

    def built(name, build):
        folder, finished = shared / name, shared / f"{name}.done"
        with locked(shared / f"{name}.lock", wait_s=900):
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                finished.touch()
        return folder

    return built


@pytest.fixture
def recording(once, tmp_path):
    """recording(name) is this test's own copy of one of RECORDINGS."""
    hermes_python()

    def copy_of(name="in-place"):
        folder = once(f"recording-{name}", lambda folder: record(Hermes(folder), **RECORDINGS[name]))
        return Recording(shutil.copytree(folder / ".hermes", tmp_path / name, symlinks=True))

    return copy_of


@pytest.fixture(scope="session")
def vocabulary():
    """The path of o200k_base.tiktoken."""
    if not VOCABULARY.exists():
        unavailable(f"needs {VOCABULARY}: run `make test`")
    return VOCABULARY
