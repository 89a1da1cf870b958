import pytest

from hermes_tui.ui.app import PANES
from hermes_tui.workbench.settings import Settings
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path / "hermes")
    home.memory("Uses uv.", "Deploys need a review.")
    home.chat("Billing").turn("Hello.")
    return home


async def test_help_lists_the_keys_in_force_and_settings_change_them(home):
    app = make_app(home.path, pane="Memory", settings=Settings(keys={"memory.drop": "z"}))
    async with app.run_test(size=(120, 70)) as pilot:
        await wait_until(pilot, "Uses uv.")
        await press(pilot, "d")
        assert app.pane.unsaved == 0
        await press(pilot, "z", "question_mark")
        assert app.pane.unsaved == 1
        row = next(row for row in screen_text(app).splitlines() if "memory.drop " in row)
        assert row.split()[1] == "z"


async def test_a_mistyped_binding_id_is_named(home):
    app = make_app(home.path, settings=Settings(keys={"memory.dorp": "z", "app.live": "L", "plan.pin": "P"}))
    async with app.run_test(size=(120, 36), notifications=True) as pilot:
        await wait_until(pilot, "memory.dorp is not an action. Did you mean memory.drop?")
        assert screen_text(app).count("is not an action") == 1


@pytest.mark.parametrize("width", [50, 80])
async def test_the_status_loses_whole_parts_and_names_stay_at_80_columns(home, width):
    async with (app := make_app(home.path, pane="Memory")).run_test(size=(width, 24)) as pilot:
        await wait_until(pilot, "Uses uv.")
        await press(pilot, "d")
        top = screen_text(app).splitlines()[0]
        assert "1 staged" in top and "…" not in top
        assert ("Cost" in top) == (width == 80)


async def test_quitting_asks_while_edits_are_staged(home):
    app = make_app(home.path, pane="Memory")
    async with app.run_test() as pilot:
        await wait_until(pilot, "Uses uv.")
        await press(pilot, "d", "q")
        assert "Memory: 1 change" in screen_text(app)
        await press(pilot, "escape")
        assert app.is_running
        await pilot.press("q", "enter")
    assert app.return_code == 0
    assert "Uses uv." in (home.path / "memories/MEMORY.md").read_text()


async def test_the_profile_switcher_opens_the_other_home(home):
    HomeBuilder(home.path / "profiles/coder").memory("Writes Rust.")
    app = make_app(home.path, pane="Memory")
    async with app.run_test() as pilot:
        await wait_until(pilot, "Uses uv.")
        await press(pilot, "P", "j", "enter")
        await wait_until(pilot, "Writes Rust.")
        assert "coder" in screen_text(app).splitlines()[0]


async def test_the_mouse_and_the_palette_reach_panes_and_keys(home):
    app = make_app(home.path)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "Billing")
        await pilot.click("TopBar", offset=(screen_text(app).index("Memory"), 0))
        await wait_until(pilot, "Uses uv.")
        await pilot.click("KeyBar", offset=(screen_text(app).splitlines()[-1].index("drop"), 0))
        await wait_until(pilot, lambda: app.pane.unsaved == 1)
        await pilot.press("colon", *"light")
        await wait_until(pilot, "Switch between light and dark")
        await settle(pilot)
        await pilot.press("enter")
        await wait_until(pilot, lambda: not app.current_theme.dark)


async def test_every_pane_has_a_screen_for_an_empty_home(tmp_path):
    app = make_app(tmp_path, settings=Settings(theme="light"))
    async with app.run_test() as pilot:
        assert app.screen.styles.background.brightness > 0.9
        for digit in range(1, len(PANES) + 1):
            await press(pilot, str(digit))
            await wait_until(pilot, lambda: app.pane.LOADING not in screen_text(app))
            assert "".join(screen_text(app).splitlines()[1:-1]).strip()
            assert "bug" not in screen_text(app)
