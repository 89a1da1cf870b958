import pytest
import yaml

from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .homes import CONFIG, tunable, with_catalogue


@pytest.fixture
def home(tmp_path):
    return with_catalogue(tunable(tmp_path / "home", pause=900))


def open_tab(home, pane="Tune", **options):
    return make_app(home.path, now=home.now + 300, pane=pane, **options)


def written(home):
    return yaml.safe_load((home.path / "config.yaml").read_text())


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=str)
async def test_the_recommended_settings_are_reviewed_written_and_taken_back(home, size):
    app = open_tab(home, "Live")
    async with app.run_test(size=size) as pilot:
        await settle(pilot)
        await press(pilot, "6", "tab")
        assert "[x] compact at" in screen_text(app) and "Saves ~" in screen_text(app)
        await press(pilot, "w")
        assert "Write config.yaml" in screen_text(app) and (home.path / "config.yaml").read_text() == CONFIG
        await press(pilot, "enter")
        assert written(home)["prompt_caching"] == {"cache_ttl": "1h"} and written(home)["compression"]
        await wait_until(pilot, "Predicted")
        assert "No change is recommended." in screen_text(app) and not app.pane.chosen
        await press(pilot, "u", "enter")
        assert (home.path / "config.yaml").read_text() == CONFIG and len(app.pane.chosen) == 2


async def test_only_the_ticked_settings_are_written_with_the_values_shown(home):
    app = open_tab(home)
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        assert [row.id for row in app.query_one("#settings").rows][:3] == ["cache_ttl", "trigger", "helper_model"]
        await press(pilot, "space", "j", "l")
        assert "[x] compact at 48k, not 150k" in screen_text(app)
        await press(pilot, "j", "space")
        assert "other/flash" in screen_text(app) and "opus" not in screen_text(app)
        await press(pilot, "enter", "1", "6", "tab")
        assert "[x] use anthropic/claude-haiku-4.5 for reviews and summaries" in screen_text(app)
        await press(pilot, "w", "enter")
    settings = written(home)
    assert settings["compression"] == {"threshold_tokens": 48_000} and "prompt_caching" not in settings
    assert settings["auxiliary"]["compression"]["model"] == "anthropic/claude-haiku-4.5"


async def test_a_config_that_changed_since_the_replay_is_not_written_over(home):
    app, changed = open_tab(home), CONFIG + "compression: {threshold_tokens: 70000}\n"
    async with app.run_test(size=(120, 36), notifications=True) as pilot:
        await settle(pilot)
        home.file("config.yaml", changed)
        await press(pilot, "w")
        await wait_until(pilot, "has changed since")
    assert (home.path / "config.yaml").read_text() == changed


async def test_an_empty_period_says_what_to_press(tmp_path):
    home = HomeBuilder(tmp_path)
    app = open_tab(home)
    async with app.run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        await press(pilot, "space", "l", "w", "f")
        assert "Last 90 days: no conversation. Press f" in screen_text(app)


@pytest.mark.parametrize("size", [(120, 36), (80, 24)], ids=lambda size: f"{size[0]}x{size[1]}")
def test_snapshot(home, snap_compare, size):
    assert snap_compare(open_tab(home), run_before=settle, terminal_size=size)
