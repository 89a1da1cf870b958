"""Every view gives one conversation the same name and the same compactions."""

import random
import sqlite3
from contextlib import closing

import pytest

from hermes_tui.engine.conversation.rebuild import rebuild
from hermes_tui.hermes.store.compacted import summary_times
from hermes_tui.hermes.store.messages import messages_of
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.conversations import read_conversation
from hermes_tui.workbench.history.context import read_context
from hermes_tui.workbench.live.monitor import Monitor
from hermes_tui.workbench.prompt.sources import PromptQuestion, PromptSources, recent_conversations
from tests.support.builders import HomeBuilder, every_schema


@every_schema
def test_a_compaction_long_after_the_last_message_is_one_in_live_and_in_history(tmp_path, run, schema):
    chat = HomeBuilder(tmp_path, schema).chat().filler(8)
    chat.time += 600
    chat.compact(reloaded=True, merged=True)
    events = run("--home", tmp_path, "monitor", "--once", "--json").json["events"]
    listed = run("--home", tmp_path, "history", "--json").json["compactions"]
    in_live = [(event["compaction_id"], event["time"]) for event in events if event["kind"] == "compaction"]
    assert len(listed) == 1 and in_live == [(listed[0]["id"], listed[0]["time"])]


def test_a_rotated_conversation_has_one_name(tmp_path, run):
    home = HomeBuilder(tmp_path)
    chat = home.chat("Billing").filler(8).compact(failure="refused", rotate=True).turn("Go on.")
    with closing(sqlite3.connect(tmp_path / "state.db")) as store, store:
        store.execute("UPDATE sessions SET title = 'Billing #2' WHERE id = ?", [chat.id])
        store.execute("UPDATE sessions SET title = 'Billing' WHERE id != ?", [chat.id])
    for command in ("history", "history plan", "monitor --once", "doctor"):
        shown = run("--home", tmp_path, *command.split()).out
        assert "Billing" in shown and "#2" not in shown, command
    workbench = home.workbench()
    monitor = Monitor(workbench)
    monitor.poll()
    in_pickers = [
        *monitor.conversations(),
        *recent_conversations(workbench),
        PromptSources(workbench, PromptQuestion()).session,
    ]
    assert [conversation.title for conversation in in_pickers] == ["Billing"] * 3


@every_schema
@pytest.mark.parametrize("seed", range(4))
def test_reading_on_from_an_earlier_reading_equals_reading_it_whole(tmp_path, schema, seed):
    home, pick = HomeBuilder(tmp_path, schema), random.Random(seed)
    chat, workbench = home.chat().filler(8), home.workbench()
    steps = [lambda: chat.filler(2), lambda: chat.turn("Again.").undo(), lambda: chat.filler(6).compact()]
    steps += [lambda: chat.filler(6).compact(rotate=True), lambda: chat.filler(1).rewrite()]
    held = None
    for step in pick.choices(steps, [2, 2, 5, 1, 1], k=12):
        step()
        held = read_conversation(workbench, chat.id)
        rows = [row for session in held.sessions for row in messages_of(workbench.store, session.id)]
        assert held == rebuild(held.sessions, rows, None, summary_times(workbench.store, [s.id for s in held.sessions]))


def test_a_second_reading_fetches_only_the_rows_since_the_last_compaction(tmp_path):
    home = HomeBuilder(tmp_path)
    chat, workbench = home.chat().filler(8).compact().filler(8).compact(), home.workbench()
    first = read_conversation(workbench, chat.id)
    chat.turn("More.")
    second = read_conversation(workbench, chat.id)
    assert second.compactions[0] is first.compactions[0] and second.rows[0] is first.rows[0]
    assert second.live[-2].text == "More."


def test_every_view_gives_the_last_request_the_same_size(tmp_path, run):
    HomeBuilder(tmp_path).chat().filler(8).compact().turn("Go on.", tokens=23_456)

    def ask(command):
        return run("--home", tmp_path, *command.split(), "--json").json

    assert ask("monitor --once")["context_tokens"] == ask("history plan --no-probe")["context_tokens"] == 23_456
    assert ask("history context")["reported_tokens"] == 23_456
    assert PromptSources(open_workbench(tmp_path), PromptQuestion()).last_request.tokens == 23_456


def test_the_requests_of_a_session_share_its_cost(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().turn("One.", tokens=10_000).turn("Two.", tokens=30_000)
    assert read_context(home.workbench()).cost_usd is None
    with closing(sqlite3.connect(tmp_path / "state.db")) as store, store:
        store.execute("UPDATE session_model_usage SET estimated_cost_usd = 0.4 WHERE session_id = ?", [chat.id])
    first, second = (read_context(home.workbench(), None, number).cost_usd for number in (1, 2))
    assert first < second and first + second == pytest.approx(0.4)


def test_a_request_that_was_never_made_is_named(tmp_path, run):
    HomeBuilder(tmp_path).chat().turn("One.")
    refused = run("--home", tmp_path, "history", "context", "--request", "2")
    assert "no request 2" in refused.err and "has 1 request" in refused.err
    assert "One." in run("--home", tmp_path, "history", "context").out
