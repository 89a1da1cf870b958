import pytest

from hermes_tui.workbench.plugin.install import FeatureSupport
from hermes_tui.workbench.plugin.status import plugin_status
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle

NOW = 1_780_000_000


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path)
    home.config("model:\n  default: big\n  context_length: 200000\n")
    return home


async def test_install_with_features_then_uninstall(home):
    before = (home.path / "config.yaml").read_text()
    async with make_app(home.path, pane="Doctor").run_test(size=(100, 32)) as pilot:
        await settle(pilot)
        await press(pilot, "I", "space", "j", "j", "j", "space", "enter")
        assert "+  engine: hermes-tui" in screen_text(pilot.app)
        assert not plugin_status(home.workbench()).installed
        await press(pilot, "enter")
        assert "Installed. Restart Hermes" in screen_text(pilot.app)
        assert plugin_status(home.workbench()).features == ("guard", "tool", "prune")
        await press(pilot, "d", "enter")
        assert "not installed" in screen_text(pilot.app)
    assert (home.path / "config.yaml").read_text() == before


async def test_another_engine_is_named_before_it_is_replaced(home):
    home.config("context:\n  engine: lcm\n")
    async with make_app(home.path, pane="Memory").run_test(size=(100, 32)) as pilot:
        await press(pilot, "I", "space", "w")
        assert "This replaces the context engine lcm" in screen_text(pilot.app)
        await press(pilot, "escape")
    assert not plugin_status(home.workbench()).installed


async def test_a_feature_that_is_off_in_this_hermes_cannot_be_ticked(home, monkeypatch):
    support = [FeatureSupport("guard", False, "this Hermes has no end marker"), FeatureSupport("warm", None, "unasked")]
    monkeypatch.setattr("hermes_tui.ui.plugin.feature_support", lambda _: support)
    async with make_app(home.path, pane="Memory").run_test(size=(100, 32)) as pilot:
        await press(pilot, "I", "space", "j", "space")
        assert pilot.app.screen.ticked == {"warm"}
        assert "Off: this Hermes has no end marker" in screen_text(pilot.app)


async def test_read_only_refuses(home):
    async with make_app(home.path, pane="Doctor", read_only=True).run_test(size=(100, 32)) as pilot:
        await press(pilot, "I", "w")
        assert "because of --read-only" in screen_text(pilot.app)


async def test_the_doctors_finding_leads_here(home):
    home.config("model:\n  default: big\n  context_length: 200000\ncontext:\n  engine: hermes-tui\n")
    async with make_app(home.path, pane="Doctor").run_test(size=(100, 32)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        assert "fallback" in screen_text(pilot.app)
        assert "Carry your own words" in screen_text(pilot.app)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=["wide", "small"])
def test_looks(home, snap_compare, size):
    async def opened(pilot):
        await settle(pilot)
        await press(pilot, "I", "space")

    assert snap_compare(make_app(home.path, now=NOW, pane="Memory"), run_before=opened, terminal_size=size)
