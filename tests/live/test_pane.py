import pytest

from hermes_tui.engine.secrets.masking import Words
from hermes_tui.workbench.settings import Settings
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .conftest import RULE, lose_a_rule


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    """A test's own work would overdraw the monitor's CPU budget."""
    monkeypatch.setattr("hermes_tui.workbench.live.monitor._LONGEST_WAIT_S", 0)


def app_for(home, **options):
    return make_app(home.path, now=home.now + 4, solo=True, **options)


async def test_from_an_empty_home_to_an_alert_and_its_reminder(home):
    app, rung = app_for(home, settings=Settings(bell=True)), []
    app.bell = lambda: rung.append(True)
    async with app.run_test(size=(50, 14)) as pilot:
        await wait_until(pilot, "No conversation yet")
        chat = home.chat("[b]Shop[/]").turn("Hello.", tokens=12_300)
        await wait_until(pilot, "12.3k of 128k")
        assert "[b]Shop[/]" in screen_text(app)
        lose_a_rule(chat)
        await wait_until(pilot, "! 1 likely rule no longer quoted")
        await press(pilot, "y", "i")
        assert RULE in app.clipboard
        await wait_until(pilot, lambda: not app.pane.snapshot.alerts)
        assert rung == [True]


async def test_keeping_a_rule_in_memory_and_opening_a_compaction_go_to_their_panes(home):
    lose_a_rule(home.chat())
    app, asked = app_for(home), []
    app.pin = app.open_compaction = asked.append
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "no longer quoted")
        await press(pilot, "p")
        await wait_until(pilot, "in this conversation")
        await press(pilot, "j", "enter")
        assert asked == [Words(RULE)]
        await press(pilot, "escape", "j", "j", "j", "j", "enter")
        assert asked[1:] == [app.pane.snapshot.reading.rewrites[0].id]


async def test_an_alert_for_a_rule_opens_the_users_words(home):
    lose_a_rule(home.chat())
    app = app_for(home)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "no longer quoted")
        await press(pilot, "enter")
        await wait_until(pilot, "gone")
        assert RULE[:30] in screen_text(app)


async def test_a_new_event_leaves_the_cursor_on_its_row_which_opens_at_its_request(home):
    chat = home.chat().user("Read.").tool("read_file", "the whole file", path="a.py").assistant("Done.")
    app = app_for(home)
    async with app.run_test(size=(80, 24)) as pilot:
        await wait_until(pilot, "a.py")
        await press(pilot, "j", "j")
        chat.turn("Later.")
        await wait_until(pilot, "you Later.")
        await press(pilot, "enter")
        await wait_until(pilot, "the whole file")
        assert "request 2 of 3" in screen_text(app)
        await press(pilot, "escape")
        await wait_until(pilot, "you Later.")
        await press(pilot, "j", "enter")
        await wait_until(pilot, "request 1 of 3")


async def test_holding_a_conversation_and_the_lists_of_a_small_screen(home):
    home.chat("Older").turn("Never push to main.", tokens=11_000)
    home.chat("Newer").turn("Hello.", tokens=22_000)
    app = app_for(home)
    async with app.run_test(size=(50, 14)) as pilot:
        await wait_until(pilot, "22k of")
        await press(pilot, "s", "G", "enter")
        await wait_until(pilot, "11k of")
        assert "held" in screen_text(app)
        for key, text in (
            ("quotation_mark", "verbatim    Never push"),
            ("L", "Largest in"),
            ("at", "overhead"),
        ):
            await press(pilot, key)
            await wait_until(pilot, text)
            await press(pilot, "escape")


async def test_the_gauge_and_the_alert_are_the_last_to_go(home):
    lose_a_rule(home.chat()).turn("More.", tokens=72_000)
    app = app_for(home)
    async with app.run_test(size=(32, 5)) as pilot:
        await wait_until(pilot, "! 1 likely rule no longer")
        assert "72k of 128k" in screen_text(app)
        await pilot.resize_terminal(4, 2)
        await press(pilot, "i")
        await wait_until(pilot, lambda: not app.pane.snapshot.alerts)


@pytest.mark.parametrize("size", [(120, 36), (80, 24), (50, 14)], ids=str)
def test_snapshot(snap_compare, home, size):
    home.memory("Uses uv.")
    chat = home.chat("Quota reports").turn("Never push to main.").filler(4, 30_000).turn(RULE).filler(6, 30_000)
    chat.compact().filler(5, 30_000).user("Test it.").terminal("npm test", "1 failed", 1)

    async def shown(pilot):
        await wait_until(pilot, "likely rule no longer quoted")
        await settle(pilot)

    assert snap_compare(app_for(home), run_before=shown, terminal_size=size)


async def test_strange_rows_do_not_stop_the_pane(home):
    chat = home.chat("\u202e宽 [/x] \x1b[2J").image("See this.").assistant("x" * 10_000_000, tokens=9000)
    chat.raw("assistant", None, tool_calls='[{"function": {"name": "memory", "arguments": "{\\"action\\": []}"}}, 1]')
    chat.raw("tool", "{").raw("user", '\x00json:[{"type": "text", "text": "\\ud800"}]').raw("odd", "")
    home.sql("UPDATE messages SET timestamp = CASE id WHEN 3 THEN 1e30 WHEN 4 THEN 'soon' ELSE timestamp END")
    app = app_for(home)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "of 128k")
        await wait_until(pilot, lambda: app.pane.snapshot.number > 1)
        assert "[/x] \\x1b[2J" in screen_text(app)
        assert not app.pane.problems
        await press(pilot, "at")
        assert "Where the time went" in screen_text(app)
