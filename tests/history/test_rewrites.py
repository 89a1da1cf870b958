"""The rewrites of newer stores: micro passes, proactive prunes, and compactions as a turn starts."""

import json

import pytest

from hermes_tui.engine.conversation.markers import SUMMARY_END, SUMMARY_OPENING
from hermes_tui.engine.conversation.messages import Message, ToolCall
from hermes_tui.engine.conversation.tools import called
from hermes_tui.engine.words.loss import check_loss
from hermes_tui.workbench.history.explore import open_compaction
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle

from .support import compactions_of, fates

RULE = "Always write the report to /srv/quota/out.csv from now on."


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path, schema=31)


def passes(chat, count):
    for _ in range(count):
        chat.filler(1).micro()
    return chat


def listed(run, home, *args):
    return run("--home", home.path, "history", *args, "--json").json


def assert_true_fates(home, chat):
    found = compactions_of(home.path, chat.id)
    assert list(map(fates, found)) == ["".join(fate[0] for fate in done.fates) for done in chat.compactions]
    return found


def test_every_kind_with_undo_among_them(home):
    chat = passes(home.chat().filler(2).turn(RULE), 3).undo().filler(2).prune().micro().filler(1).undo()
    chat.filler(1).prune().compact(tail=12).filler(2).micro()
    kinds = [compaction.kind for compaction in assert_true_fates(home, chat)]
    assert kinds == ["micro", "micro", "micro", "prune", "micro", "prune", "summary", "micro"]


def test_a_run_is_one_line_of_text_and_every_pass_in_json(run, home):
    passes(home.chat().filler(2).turn(RULE), 6).filler(1).compact()
    *micro, full = listed(run, home)["compactions"]
    assert [(e["kind"], e["merged"], e["sources"]) for e in micro[1:]] == [("micro", 2, ["store", "log"])] * 5
    assert (full["kind"], full["number"]) == ("summary", 7)
    name, text = f"{micro[0]['id']}-{micro[-1]['id']}", run("--home", home.path, "history").out
    assert (len(text.splitlines()), name in text, "6 micro passes" in text) == (3, True, True)
    assert len(run("--home", home.path, "history", "--passes").out.splitlines()) == 8
    shown = listed(run, home, "show", name)
    told = [message["fate"] for message in shown["messages"]]
    assert (shown["passes"], shown["messages_before"], shown["kept"]) == (6, len(told), told.count("kept"))
    assert shown["summarized"] == told.count("summarized") == sum(entry["summarized"] for entry in micro)
    assert [item for item in shown["missing"] if item["kind"] == "instruction"] == []
    assert run("--home", home.path, "history", "show", f"{micro[0]['id']}-{full['id']}").code == 2


def test_a_joined_rule_is_found_once_and_traced_to_where_it_was_said(run, home):
    chat = home.chat().filler(2).turn(RULE)
    said = chat.live[-2].id
    passes(chat, 5)
    [match] = listed(run, home, "search", "/srv/quota")["matches"]
    assert (match["row_id"], match["seen"], match["removed_by"]) == (said, "message", None)
    last = listed(run, home)["compactions"][-1]["id"]
    chat.filler(1).compact(head=0)
    full = listed(run, home)["compactions"][-1]["id"]
    assert listed(run, home, "search", "/srv/quota")["matches"][0]["removed_by"] == full
    assert listed(run, home, "show", last)["rules"][0]["row_id"] == said
    assert [(m["text"], m["row_id"]) for m in listed(run, home, "show", full)["missing"][:1]] == [(RULE, said)]


def test_a_rule_that_was_undone_after_a_pass_was_not_lost(run, home):
    passes(home.chat().filler(3).turn(RULE).micro().undo(), 2).filler(1).compact()
    opened, _ = open_compaction(home.workbench(), listed(run, home)["compactions"][0]["id"])
    assert (opened.trails, sum(opened.missing_rules().values())) == ([], 0)
    assert listed(run, home, "search", "/srv/quota")["matches"][0]["undone"]


@pytest.mark.parametrize("record", ["log", "usage", "none"])
@pytest.mark.parametrize("on_arrival", [True, False])
def test_the_request_that_set_off_a_compaction_is_counted(run, home, on_arrival, record):
    chat = home.chat().filler(4)
    if on_arrival:
        chat.compact_on_arrival("Go on.", tail=5, merged=True).wait(20 * (record == "none")).assistant("OK.")
    else:
        chat.wait(600).compact(tail=4, merged=True).user("Go on.").wait(20 * (record != "none")).assistant("OK.")
    if record != "usage":
        home.sql("DELETE FROM session_model_usage")
    if record != "log":
        home.home.log_file.unlink()
    [entry] = listed(run, home)["compactions"]
    assert (entry["messages_before"], entry["unsaved"]) == (16 + on_arrival, int(on_arrival))
    assert entry["inferred"] == (record == "none")


def test_turns_that_a_rotation_put_into_the_context_twice(home):
    chat = home.chat().filler(5).compact(tail=8, rotate=True)
    for row in chat.live[-4:]:
        chat.append(row)
    chat.filler(1).prune().filler(1).compact(tail=4, rotate=True)
    first, pruned, last = compactions_of(home.path, chat.id)
    assert (len(first.after), pruned.kind, len(pruned.outcomes), fates(last)) == (16, "prune", 20, "s" * 20 + "kkkk")


@pytest.mark.parametrize("rotate", [False, True])
def test_an_upgrade_leaves_earlier_compactions_readable(tmp_path, rotate):
    home = HomeBuilder(tmp_path, schema=22)
    chat = home.chat().filler(4).compact(rotate=rotate).filler(3).compact(rotate=rotate).filler(1)
    assert_true_fates(home.upgrade(), chat)


def test_hermes_own_sections_hold_rules_but_no_details():
    body = (
        "## Goal\nFix /srv/app/main.py.\n\n## Anchor Index (mechanically extracted, exact)\nfiles: srv/app/main.py\n\n"
        f"## User Messages (verbatim, newest first)\n> {RULE}\n\n## Context Recovery\nSee session 20260101_abc123."
    )
    summary, said = Message("user", f"{SUMMARY_OPENING} Note:\n{body}\n\n{SUMMARY_END}"), Message("user", RULE)
    assert [rule.place for rule in check_loss([said], [summary]).rules] == ["in summary"]
    later = check_loss([summary], [Message("user", "Go on.")], earlier=[said])
    assert [item.text for item in later.missing] == [RULE, "/srv/app/main.py"]


@pytest.mark.parametrize(
    ("asked", "name"),
    [
        ({"name": "notes", "arguments": {"path": "a"}}, "notes"),
        ({"calls": [{"name": "notes", "arguments": '{"path": "a"}'}]}, "notes"),
        ({"calls": '{"name": "notes", "arguments": {"path": "a"}}'}, "notes"),
        ({"calls": [{"name": "notes"}, {"name": "mail"}]}, "tool_call"),
        ({"calls": [7]}, "tool_call"),
    ],
)
def test_a_deferred_tool_is_seen_through_its_bridge(asked, name):
    found = called(ToolCall("1", "tool_call", json.dumps(asked)))
    assert (found.name, found.parsed_arguments()) == (name, {"path": "a"} if name == "notes" else asked)


async def test_the_pane_lists_a_run_and_opens_it_out(home):
    passes(home.chat("Quota").filler(2).turn(RULE), 4)
    async with make_app(home.path, now=home.now + 1, pane="History").run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "c")
        assert all(text in screen_text(pilot.app) for text in ("1–4", "4 micro passes"))
        await press(pilot, "tab")
        assert "merged" in screen_text(pilot.app)
        await press(pilot, "space")
        timeline = pilot.app.query_one("#timeline")
        assert (len(timeline.rows), timeline.selected.number) == (4, 4)


async def test_a_rule_that_only_a_summary_held_is_put_down_to_the_run(home):
    chat = home.chat().filler(2).turn(RULE).filler(4).compact(RULE, tail=16).filler(1)
    # Hermes' first pass after a compaction takes that summary over.
    chat.live.remove(next(row for row in chat.live if row.is_summary))
    home.sql("UPDATE messages SET active = 0, compacted = 1 WHERE _compressed_summary")
    passes(chat, 2).filler(1).compact()
    async with make_app(home.path, now=home.now + 1, pane="History").run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "c", "left_square_bracket")
        assert pilot.app.pane.view.timeline.selected.kind == "micro"
        assert all(text in screen_text(pilot.app) for text in ("▌rule?", "1 likely rule gone"))
