import pytest

from hermes_tui.ui.plan import PlanScreen
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .test_plan import SECRET, shop_home


def app_for(home):
    return make_app(home.path, now=home.now, pane="Memory")


async def open_plan(pilot):
    await settle(pilot)
    await pilot.app.push_screen(PlanScreen(pilot.app.workbench))
    await settle(pilot)


async def test_copy_sort_read_and_hand_off(tmp_path):
    app = app_for(shop_home(tmp_path)[0])
    async with app.run_test(size=(140, 40)) as pilot:
        await open_plan(pilot)
        assert "2 rules at risk" in screen_text(app)
        assert SECRET not in screen_text(app)
        await press(pilot, "v")
        assert SECRET in screen_text(app)
        await press(pilot, "y")
        assert "- Always use the sandbox first." in app.clipboard
        await press(pilot, "escape", "tab", "o", "enter")
        assert "read_file, would be" in screen_text(app)
        await press(pilot, "escape", "H")
        assert "Vases stay at the old price" in screen_text(app)


async def test_pin_offers_the_rule_to_memory(tmp_path):
    app = app_for(shop_home(tmp_path)[0])
    async with app.run_test(size=(120, 36)) as pilot:
        await open_plan(pilot)
        await press(pilot, "j", "p")
        assert not isinstance(app.screen, PlanScreen)
        await wait_until(pilot, "Always use the sandbox first.")


async def test_an_empty_home_says_so(tmp_path):
    app = app_for(HomeBuilder(tmp_path))
    async with app.run_test() as pilot:
        await open_plan(pilot)
        await press(pilot, "y", "p", "H", "o", "enter")
        assert "no conversations yet" in screen_text(app)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=str)
def test_snapshot(tmp_path, snap_compare, size):
    assert snap_compare(app_for(shop_home(tmp_path)[0]), run_before=open_plan, terminal_size=size)
