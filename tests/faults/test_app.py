from random import Random

import pytest

from hermes_tui.ui.app import PANES
from tests.faults import monkey
from tests.faults.hostile import contents, last_used
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, settle, wait_until


@pytest.fixture(autouse=True)
def fenced(monkeypatch, tmp_path):
    monkey.fence_in(monkeypatch, tmp_path)


async def test_every_pane_shows_hostile_text_as_data_and_read_only_writes_nothing(home):
    before, app = contents(home), make_app(home, now=last_used(home), read_only=True)
    async with app.run_test(size=(160, 40), notifications=True) as pilot:
        for number in range(1, len(PANES) + 1):
            for key in (str(number), "enter", "escape"):
                await press(pilot, key)
                monkey.check_screen(app)
        for key in ("3", "G", "e", "escape", "d", "w", "enter"):
            await press(pilot, key)
            monkey.check_screen(app)
    assert contents(home) == before


WALKS = (
    "2 enter left_square_bracket t g enter escape t equals_sign left_curly_bracket tab k p tab escape o tab tab",
    "2 c tab j tab tab",
    "2 quotation_mark j slash x escape",
    "1 asterisk escape quotation_mark escape L escape at escape",
    "3 l escape plus tab escape A j escape V tab",
    "6 o o o l enter escape l l enter escape exclamation_mark escape tab j enter escape w",
)


@pytest.mark.parametrize("keys", WALKS)
async def test_inner_screens_show_hostile_text_as_data(home, keys):
    before, app = contents(home), make_app(home, now=last_used(home), read_only=True)
    async with app.run_test(size=(160, 40), notifications=True) as pilot:
        for key in keys.split():
            await press(pilot, key)
            monkey.check_screen(app)
    assert contents(home) == before


@pytest.mark.parametrize("pane", ["Live", "History", "Memory", "Cost"])
async def test_random_input(home, pane):
    async with make_app(home, now=last_used(home), pane=pane).run_test(size=(80, 24), notifications=True) as pilot:
        await monkey.play(pilot, Random(1), 30, [])


@pytest.mark.parametrize(
    ("keys", "left"),
    [("3 d d d w enter", "Pear"), ("3 a F i g enter w enter", "Apple Kiwi Lime Pear Fig"), ("3 slash d w enter", None)],
)
async def test_keys_typed_ahead_go_where_they_were_meant(tmp_path, keys, left):
    fruit = "Apple Kiwi Lime Pear"
    home = HomeBuilder(tmp_path / "home").memory(*fruit.split())
    app = make_app(home.path)
    async with app.run_test() as pilot:
        monkey.send_keys(app, *keys.split())
        await settle(pilot)
    assert (home.path / "memories/MEMORY.md").read_text().split("\n§\n") == (left or fruit).split()


async def test_the_palette_survives_the_smallest_window(tmp_path):
    app = make_app(HomeBuilder(tmp_path / "home").path)
    async with app.run_test(size=(4, 2)) as pilot:
        await press(pilot, "colon")
        await wait_until(pilot, lambda: app.screen.query_one("RowList").rows)
        await press(pilot, "escape")
        assert len(app.screen_stack) == 1
