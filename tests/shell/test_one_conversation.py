"""Every view gives one conversation the same name and the same compactions."""

import sqlite3
from contextlib import closing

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
