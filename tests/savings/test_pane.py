import threading

import pytest

from hermes_tui.ui.savings import pane
from hermes_tui.workbench.savings.replay import replay
from tests.savings.support import SECRET, log, record
from tests.savings.test_command import write_hmc
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path)
    old = home.chat("Nightly [b]import", cwd="/srv/import")
    old.user("Look.").terminal("./import", log("read", 160)).end()
    new = home.chat("Billing", at=home.now + 3 * 86_400, cwd="/srv/billing")
    new.user("Look.").terminal("./worker", f"ERROR token {SECRET} refused\n{log()}")
    return home


def open_savings(home):
    return make_app(home.path, now=home.now + 1, pane="Savings")


async def test_a_replayed_saving_opens_as_before_and_after(home):
    async with (app := open_savings(home)).run_test(size=(160, 36)) as pilot:
        await settle(pilot)
        assert "Pruning would have kept out" in screen_text(app) and "Nightly [b]import" in screen_text(app)
        await press(pilot, "o")
        assert "/srv/billing" in screen_text(app)
        await press(pilot, "enter", "enter")
        assert "posted batch 20 " in screen_text(app) and SECRET not in screen_text(app)
        await press(pilot, "v")
        assert screen_text(app).count(SECRET) == 2


async def test_the_sources_stay_apart(home):
    record(home, home.chats[0].id, 1234)
    write_hmc(home.path, ("", "a", "dedup", 777))
    async with (app := open_savings(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        assert "Pruning kept out ~1,234 tokens" in screen_text(app) and "the short of it" in screen_text(app)
        for claim in ("Pruning would have kept out", "HMC reports ~777 tokens", "Pruning kept out"):
            await press(pilot, "s")
            assert claim in screen_text(app)
        record(home, home.chats[0].id, 1000)
        await wait_until(pilot, "~2,234 tokens")


async def test_a_replay_can_be_stopped_and_extended(home, monkeypatch):
    released = threading.Event()

    def slow(workbench, scope, limit):
        yield from replay(workbench, scope, limit and 1)
        released.wait()

    monkeypatch.setattr(pane, "replay", slow)
    async with (app := open_savings(home)).run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "replaying 1/2")
        await pilot.press("escape")
        await wait_until(pilot, "* replay all")
        released.set()
        await press(pilot, "asterisk")
        assert "Nightly" in screen_text(app) and "replay all" not in screen_text(app)


async def test_a_small_screen_shows_one_list_at_a_time(home):
    async with (app := open_savings(home)).run_test(size=(50, 14)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        assert "./worker" in screen_text(app) and "Nightly" not in screen_text(app)
        await press(pilot, "escape")
        assert "Nightly" in screen_text(app)


async def test_an_empty_home_says_so(tmp_path):
    async with (app := open_savings(HomeBuilder(tmp_path))).run_test() as pilot:
        await settle(pilot)
        assert "No tool results yet" in screen_text(app)


async def test_with_nothing_to_cut_on_arrival_it_says_what_masking_could_do_in_place_of_empty_boxes(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat("Orders")
    for day in range(40):
        chat.user("Look.").terminal(f"cat orders-{day}.csv", "\n".join(f"{day},{n},{n * day}" for n in range(400)))
        chat.assistant("Seen.")
    async with (app := open_savings(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        shown = screen_text(app)
        assert "Masking old results could keep out up to ~" in shown and "0 of 40 tool results" in shown
        assert "Press I" in shown and "╭" not in shown


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=["120x36", "50x14"])
def test_snapshot(home, snap_compare, size):
    """Recorded cuts, so that a change to the pruner does not move it."""
    old, new = home.chats
    record(home, old.id, 4200, time=old.time, chars={"fold_json": 1})
    record(home, new.id, 9100, chars={"fold_logs": 3, "truncate": 1})
    assert snap_compare(open_savings(home), run_before=settle, terminal_size=size)
