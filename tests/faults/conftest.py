import shutil

import pytest

from tests.faults.hostile import hostile_home


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    return hostile_home(tmp_path_factory.mktemp("hostile") / "home").path


@pytest.fixture
def home(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "home")
