import threading
from contextlib import ExitStack, closing

import pytest

from hermes_tui.web.server import Dashboard
from tests.support.builders import HomeBuilder
from tests.web.browser import Browser


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path / "home")


def stop(server):
    server.shutdown()
    server.server_close()


@pytest.fixture
def serve(home):
    with ExitStack() as started:

        def serve(port=0):
            server = Dashboard(home.workbench(read_only=True), port)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            started.callback(stop, server)
            return server

        yield serve


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with closing(Browser(tmp_path_factory.mktemp("chromium"))) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """No test may leave an error in the page's script."""
    tab = chromium.new_tab()
    yield chromium
    chromium.go_to(tab)
    thrown = chromium.told("Runtime.exceptionThrown")
    chromium.call("Network.clearBrowserCookies")
    chromium.close_tab()
    assert thrown == []
