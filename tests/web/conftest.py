import threading

import pytest

from hermes_tui.web.server import Dashboard
from tests.support.builders import HomeBuilder


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path / "home")


@pytest.fixture
def server(home):
    with Dashboard(home.workbench(read_only=True)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
