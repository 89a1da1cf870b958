"""Nothing that a release offered to programs has gone or changed its type."""

import json
import re
import threading
from urllib.request import urlopen

import pytest

from hermes_tui.web.server import Dashboard
from hermes_tui.workbench.context import open_workbench
from tests.advisor.interpreters import fenced_python
from tests.released import surface

pytestmark = pytest.mark.parametrize("release", surface.RELEASES, ids=lambda release: release.name)


def pinned(release):
    return json.loads((release / "surface.json").read_text("utf-8"))


def broken_keys(released, today):
    """A value that a release gave may now be null, since unknown corrects a wrong figure."""
    broken = []
    for command, keys in released.items():
        for path, kinds in re.findall(r"(.*?):([a-z|]*)(?: |$)", keys):
            found = today[command].get(path)
            if found is None or (kinds and not set(found) <= set(kinds.split("|"))):
                broken.append(f"{command}: {path} was {kinds or 'null'}, and is {found}")
    return broken


def test_commands_flags_api_settings_and_binding_ids(release):
    assert sorted(set(pinned(release)["names"]) - surface.names()) == []


@pytest.mark.parametrize("home", surface.SCRIPTS)
def test_json_keys(release, home, tmp_path):
    now = surface.unpack(release, tmp_path)
    today = surface.json_keys(tmp_path / home, surface.SCRIPTS[home], now)
    assert broken_keys(pinned(release)["json"][home], today) == []


@pytest.mark.hermes
@pytest.mark.slow
def test_json_keys_of_commands_that_ask_hermes(release, tmp_path, vocabulary):
    now = surface.unpack(release, tmp_path)
    python = fenced_python(tmp_path / "python", with_mnemosyne=True)
    today = surface.json_keys(
        tmp_path / "used", surface.SCRIPT_WITH_HERMES, now, "--hermes", python, vocabulary=vocabulary
    )
    assert broken_keys(pinned(release)["json"]["with Hermes"], today) == []


def test_routes(release, tmp_path):
    surface.unpack(release, tmp_path)
    with Dashboard(open_workbench(tmp_path / "demo", read_only=True)) as server:
        for route in ("", "page.css", "page.js", "icon.svg", "events"):
            threading.Thread(target=server.handle_request).start()
            with urlopen(server.url + route, timeout=30) as reply:
                assert reply.status == 200
