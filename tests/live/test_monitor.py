import os
import shutil
import time
from dataclasses import replace

import pytest

from hermes_tui.engine.tokens import Basis, Tokens
from hermes_tui.workbench.live.monitor import Monitor
from hermes_tui.workbench.live.summary import EventStream
from tests.logs.lines import REVIEW, ended, request, started, turn
from tests.support.builders import HomeBuilder, every_schema

from .conftest import lose_a_rule

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def watch(home, *args, **options):
    monitor = Monitor(home.workbench(), *args, **options)
    monitor.poll()
    return monitor


def lines(monitor):
    return [(event.label, event.text) for event in monitor.look().reading.feed if event.kind != "request"]


@every_schema
def test_it_follows_a_conversation_through_a_compaction(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat("Shop").filler(6).turn("Go.", tokens=50_000)
    monitor = watch(home)
    assert monitor.look().reading.context == Tokens(50_000, Basis.REPORTED)
    chat.compact()
    assert monitor.poll().reading.context == Tokens(chat.context_tokens, Basis.ESTIMATED)
    chat.turn("Again.", tokens=9000)
    reading = monitor.poll().reading
    assert (reading.conversation.session_id, reading.context.value, reading.compactions) == (chat.id, 9000, 1)
    assert [(rewrite.number, rewrite.messages_before) for rewrite in reading.rewrites] == [(1, 26)]
    assert reading == watch(home).look().reading


def test_nothing_new_gives_nothing(home):
    home.chat().turn("Hello.")
    assert watch(home).poll() is None


def test_the_feed_takes_its_words_from_the_store(home):
    chat = home.chat().user("Test it.").terminal("npm test", "fine").terminal("make", "a\nno rule", 2)
    chat.tool("memory", '{"success": true}', action="add", target="user", content="Likes tea").assistant("Done.")
    assert lines(watch(home)) == [
        ("you", "Test it."),
        ("terminal", "npm test"),
        ("terminal", "failed: make · no rule"),
        ("memory", 'agent added "Likes tea" (USER.md)'),
        ("agent", "Done."),
    ]


def test_the_running_tool_is_named_until_the_conversation_goes_idle(home):
    chat = home.chat().user("Test it.").log("loop", request(1, 5000))
    chat.raw("assistant", "", tool_calls='[{"id": "1", "name": "terminal", "arguments": {"command": "npm test"}}]')
    monitor = watch(home)
    assert (monitor.look().reading.activity.words, monitor.look().idle) == ("running terminal: npm test", False)
    chat.wait(600)
    assert monitor.poll().idle


def test_a_background_review_does_not_move_the_gauge(home):
    chat = home.chat().turn("Hello.", tokens=7000)
    monitor = watch(home)
    chat.wait(1).log("turn", turn(REVIEW, chat.id)).log("loop", request(1, 30_000)).log("loop", ended(chat.id, 16))
    assert monitor.poll().reading.context.value == watch(home).look().reading.context.value == 7000


def test_the_forecast_uses_the_pace_of_recent_turns(home):
    chat = home.chat()
    for size in (10_000, 20_000, 30_000):
        chat.turn("More.", tokens=size)
    reading = watch(home).look().reading
    assert (reading.trigger_tokens, reading.turns_left) == (96_000, 7)


def test_the_forecast_counts_the_long_turns_that_held_a_compaction(home):
    chat = home.chat().turn("Hello.", tokens=10_000).turn("Thanks.", tokens=10_100).user("Do it all.")
    for size in (10_200, 50_000, 95_000):
        chat.tool("read_file", "text " * 400, tokens=size)
    chat.compact(tail=2).tool("read_file", tokens=20_000).assistant("Done.", tokens=30_000)
    chat.turn("More.", tokens=30_100)
    assert watch(home).look().reading.turns_left == 3


def test_a_cache_break_is_given_its_likely_cause(home):
    chat = home.chat().user("Go.")
    for number, (pause, cached) in enumerate([(1, None), (1, 19_000), (900, None), (1, 19_500)], 1):
        chat.wait(pause).log("loop", request(number, 20_000, cached))
    assert [point.cache_break for point in watch(home).look().reading.requests] == [
        None,
        None,
        "after a long pause",
        None,
    ]


def test_a_turns_time_is_split_and_a_failed_request_leaves_the_rest_unmeasured(home):
    chat = home.chat().turn("First.")
    for failing in (False, True):
        chat.wait(5).log("turn", turn("Go", chat.id)).wait(4).log("loop", request(1, 100, seconds=3))
        chat.wait(2).log("tool", "tool a completed (2.00s, 1 chars)").log("tool", "tool b completed (1.50s, 1 chars)")
        if failing:
            chat.log("loop", "API call failed (attempt 1/3) summary=timeout")
        chat.wait(1).log("loop", ended(chat.id))
    parts = [
        (t.seconds, t.model_seconds, t.tool_seconds, t.overhead_seconds, t.unmeasured_seconds)
        for t in watch(home).look().reading.turns[1:]
    ]
    assert parts == [(7, 3, 2, 2, 0), (7, 3, 2, None, 2)]


def test_without_a_log_it_estimates_and_says_so(home):
    chat = home.chat(tools=[{"name": "x", "description": "word " * 8000}]).filler(5)
    home.home.log_file.unlink()
    reading = watch(home).look().reading
    assert reading.context.basis is Basis.ESTIMATED
    assert reading.context.value == pytest.approx(chat.context_tokens, rel=0.05)
    assert "log" in reading.note
    assert (len(reading.requests), reading.turns[0].model_seconds) == (10, None)


def test_when_logging_is_turned_down_the_last_report_is_not_passed_off_as_current(home):
    chat = home.chat().turn("Hello.", tokens=9000)
    size = home.home.log_file.stat().st_size
    chat.wait(60).filler(3, chars=8000)
    os.truncate(home.home.log_file, size)
    context = watch(home).look().reading.context
    assert context.basis is Basis.ESTIMATED
    assert context.value > 13_000


def test_it_moves_to_the_newest_conversation_unless_one_is_held(home):
    first = home.chat("First").turn("One.")
    monitor, holding = watch(home), watch(home, "First")
    home.chat("Second").turn("Two.")
    assert (monitor.poll().reading.conversation.title, holding.look().reading.conversation.title) == ("Second", "First")
    first.wait(600).turn("An old conversation comes back.")
    assert monitor.poll().reading.conversation.title == "First"


def test_subagents_and_other_profiles_are_listed_and_can_be_held(home):
    chat = home.chat("Main").user("Delegate.")
    chat.delegate("Helper").turn("Look.")
    HomeBuilder(home.path / "profiles/work").chat("Elsewhere", at=home.now - 30).turn("Hi.", tokens=4321)
    monitor = watch(home)
    assert monitor.look().reading.conversation.title == "Main"
    found = monitor.conversations()
    assert [(c.title, c.profile, c.parent_id) for c in found if c.profile == "default"] == [
        ("Main", "default", None),
        ("Helper", "default", chat.id),
    ]
    monitor.hold(next(each for each in found if each.profile == "work"))
    assert monitor.poll().reading.context.value == 4321
    monitor.hold(None)
    assert monitor.poll().reading.conversation.title == "Main"


def test_a_replaced_store_is_read_afresh(home, tmp_path):
    home.chat("Old").filler(9)
    monitor, other = watch(home), HomeBuilder(tmp_path / "other")
    other.chat("Imported", id="other").turn("Hello.")
    for sidecar in home.path.glob("state.db-*"):
        sidecar.unlink()
    shutil.move(other.home.store_file, home.home.store_file)
    assert monitor.poll().reading.conversation.title == "Imported"


def test_copies_that_a_rotation_saves_late_are_not_taken_for_new_messages(home):
    chat = home.chat().filler(6).compact(rotate=True, tail=4)
    late = home.sql("SELECT * FROM messages WHERE id > ?", chat.live[-3].id)
    home.sql("DELETE FROM messages WHERE id > ?", chat.live[-3].id)
    monitor = watch(home)
    for row in late:
        home.sql(f"INSERT INTO messages VALUES ({','.join('?' * len(row))})", *row)
    assert monitor.poll().reading == watch(home).look().reading


def test_a_damaged_store_leaves_the_log_to_drive_the_gauge(home):
    home.chat().turn("Hello.", tokens=8000)
    home.home.store_file.write_bytes(b"\0" * 9000)
    snapshot = watch(home).look()
    assert (snapshot.reading.context.value, list(snapshot.problems)) == (8000, ["Store"])


def test_an_unreadable_log_is_named_and_the_store_still_shows(home):
    home.chat("Shop").turn("Hello.")
    home.home.log_file.unlink()
    home.home.log_file.mkdir()
    snapshot = watch(home).look()
    assert (snapshot.reading.conversation.title, list(snapshot.problems)) == ("Shop", ["Log"])


def test_a_hermes_in_another_time_zone_is_noticed_once_it_speaks(home, monkeypatch):
    monitor = watch(home)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        chat = home.chat().turn("Hello.", tokens=5000)
    time.tzset()
    assert monitor.poll().reading.requests[-1].time == pytest.approx(chat.time, abs=1)


def test_an_undone_rule_is_forgotten(home):
    chat = home.chat().filler(4).compact().turn("Never push to main.")
    monitor = watch(home)
    assert [rule.place for rule in monitor.look().reading.rules] == ["verbatim"]
    chat.undo()
    assert monitor.poll().reading.rules == ()


def test_a_long_conversation_shows_its_gauge_before_its_past(home):
    lose_a_rule(home.chat().filler(160)).turn("More.", tokens=7000)
    monitor = Monitor(home.workbench())
    first, second = monitor.poll(hurry=True), monitor.poll()
    assert (first.reading.context.value, first.reading.compactions, second.reading.compactions) == (7000, None, 1)


def test_secrets_are_masked_everywhere_until_revealed(home):
    chat = home.chat(f"Key {SECRET}").turn(f"Always use the token {SECRET} for deploys.")
    chat.user("x " * 35 + SECRET).terminal(f"curl {SECRET}", SECRET, 1).log("c", started(chat.id))
    monitor = watch(home)
    assert SECRET[:12] not in repr(monitor.look()) + monitor.message_text(1)
    monitor.reveal(True)
    assert SECRET in repr(monitor.look().reading.feed)


def test_the_stream_gives_each_new_event_once(home):
    chat = home.chat().turn("Old.")
    monitor, stream = Monitor(replace(home.workbench(), now=lambda: home.now)), EventStream()
    assert list(stream.since_last(monitor.look())) == []
    chat.user("New.")
    assert [event.text for event in stream.since_last(monitor.look())] == ["New."]
    chat.assistant("Yes.").compact(head=1, tail=1, rotate=True)
    assert [event.kind for event in stream.since_last(monitor.look())] == ["request", "reply", "compaction"]
    assert list(stream.since_last(monitor.look())) == []
