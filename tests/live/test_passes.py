"""Micro passes and prunes, which can come every turn, and the sizes that newer stores keep."""

import pytest

from hermes_tui.engine.tokens import Basis, Tokens
from hermes_tui.workbench.live.monitor import Monitor
from tests.support.builders import HomeBuilder

from .conftest import RULE


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path, schema=31)


def test_following_pass_by_pass_equals_reading_afresh(home):
    chat = home.chat(trigger=40_000, window=50_000).filler(3, chars=8000).turn(RULE)
    monitor = Monitor(home.workbench())
    for number in range(8):
        chat.filler(1, chars=8000).turn(f"Never push to branch-{number}.")
        if number % 2:
            monitor.poll()
        chat.micro()
        if number == 4:
            chat.undo()
        if number == 6:
            chat.prune()
        monitor.poll()
        followed, fresh = monitor.look(), Monitor(home.workbench()).look()
        assert followed.reading == fresh.reading
        assert followed.alerts == ()
    reading = followed.reading
    assert (reading.compactions, dict(reading.kinds)) == (9, {"micro": 8, "prune": 1})
    assert (reading.window_tokens, reading.trigger_tokens, reading.context.basis) == (50_000, 40_000, "reported")
    assert [rule.place for rule in reading.rules] == ["verbatim"] * 8
    assert [event.kind for event in reading.feed].count("micro_pass") == 8
    assert [event.text for event in reading.feed if event.kind == "cache_break" and "micro" in event.text] == []


def test_passes_do_not_raise_a_seen_alert_again_and_slow_the_forecast(home):
    chat, alerts = home.chat(trigger=40_000).filler(3), set()
    for number in range(4):
        chat.turn("Go on.", tokens=37_000 + 100 * number).micro()
        snapshot = Monitor(home.workbench()).look()
        alerts |= {(alert.kind, alert.id) for alert in snapshot.alerts}
    assert [kind for kind, _ in alerts] == ["compaction_near"]
    for number in range(4, 10):
        chat.turn("Go on.", tokens=37_000 + 100 * number).micro()
    assert Monitor(home.workbench()).look().reading.turns_left == 21


def test_the_stored_size_stands_in_for_the_log_until_it_is_stale(home):
    chat = home.chat().filler(3).anchor(12_345)
    home.home.log_file.unlink()
    assert Monitor(home.workbench()).look().reading.context == Tokens(12_345, Basis.REPORTED)
    chat.filler(1)
    home.home.log_file.unlink()
    assert Monitor(home.workbench()).look().reading.context.basis is Basis.ESTIMATED


def test_a_deferred_tool_is_shown_with_its_own_subject(home):
    home.chat().user("Look.").tool("tool_call", name="find_notes", arguments={"query": "jam"}).assistant("Done.")
    log = home.home.log_file
    log.write_text(log.read_text().replace("tool tool_call", "tool find_notes"))
    feed = Monitor(home.workbench()).look().reading.feed
    assert [(event.label, event.text) for event in feed if event.kind == "tool"] == [("find_notes", "jam")]
