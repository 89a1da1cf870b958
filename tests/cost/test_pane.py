import pytest

from hermes_tui.ui.history.conversation import Opening
from hermes_tui.ui.history.pane import HistoryPane
from tests.cost.support import DAY, add_job
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    chat = home.chat("Billing [b]", priced=True, system_prompt="You help. " * 3000)
    chat.user("Look.").terminal("cat orders.csv", "an order " * 9000).filler(8, 6000).review()
    chat.wait(5 * DAY).filler(6, 6000).compact().wait(6 * DAY).filler(4, 9000)
    add_job(home, "stock-feed", 3, 20_000)
    return home


def open_cost(home, **options):
    return make_app(home.path, now=home.now + 1, pane="Cost", **options)


@pytest.mark.parametrize("size", [(120, 36), (80, 24), (50, 14)], ids=str)
async def test_a_row_opens_down_to_a_result_in_history(home, size):
    async with (app := open_cost(home)).run_test(size=size) as pilot:
        await settle(pilot)
        assert "stock-feed, 3" in screen_text(app) and "Billing [b]" in screen_text(app)
        await press(pilot, "j", "enter", "j")
        assert "tool results" in screen_text(app) and "background review  ~" not in screen_text(app)
        await press(pilot, "enter")
        assert "cat orders.csv" in screen_text(app)
        await press(pilot, "enter")
        assert isinstance(app.pane, HistoryPane)
        await wait_until(pilot, "▌terminal")
        await press(pilot, "6", "escape")
        assert "All causes" in screen_text(app)


async def test_a_day_has_its_own_causes_and_requests(home, monkeypatch):
    opened = []

    async def open_conversation(_, opening, came_from):
        opened.append(opening)

    monkeypatch.setattr(HistoryPane, "open_conversation", open_conversation)
    async with (app := open_cost(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "o", "G")
        assert "background review" in screen_text(app) and "summaries" not in screen_text(app)
        await press(pilot, "k")
        assert "summaries" in screen_text(app) and "background review" not in screen_text(app)
        await press(pilot, "left", "enter")
    [opening] = opened
    assert isinstance(opening, Opening) and opening.session_id == home.chats[0].id
    assert opening.time == pytest.approx(home.now - 6 * DAY, abs=DAY / 4)


async def test_the_period_changes_and_widens_by_itself_if_it_is_empty(home):
    async with (app := make_app(home.path, now=home.now + 50 * DAY, pane="Cost")).run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "Last 90 days $")
        await press(pilot, "f", "f")
        assert "Last day: Hermes recorded no use" in screen_text(app)
        await press(pilot, "f", "f", "f")
        assert "Everything" in screen_text(app)


async def test_without_a_price_there_are_tokens(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    home.chat("Local").filler(5, 9000)
    async with (app := open_cost(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        assert "No price for" in screen_text(app) and "$" not in screen_text(app)
        await press(pilot, "exclamation_mark")
        assert "[prices] in settings.toml" in screen_text(app)


async def test_a_home_that_was_unused_shows_its_first_spending_over_the_usual_period(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    async with (app := make_app(home.path, now=home.now + 600, pane="Cost")).run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "Last 365 days: Hermes recorded no use")
        home.chat("First", priced=True).filler(2, 9000)
        await press(pilot, "1", "6")
        assert "Last 30 days $" in screen_text(app)


async def test_a_key_leads_to_the_same_tab_whichever_was_open_last(home):
    async with (app := open_cost(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "shift+tab")
        assert type(app.pane).__name__ == "SavingsPane" and "Everything" not in screen_text(app)
        await press(pilot, "3", "6")
        assert "Everything" in screen_text(app)
        await press(pilot, "7")
        assert type(app.pane).__name__ == "SavingsPane"


@pytest.mark.parametrize("size", [(120, 36), (80, 24), (50, 14)], ids=["120x36", "80x24", "50x14"])
def test_snapshot(home, snap_compare, size):
    assert snap_compare(open_cost(home), run_before=settle, terminal_size=size)
