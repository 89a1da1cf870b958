import json

import pytest

from hermes_tui.engine.secrets.masking import Words
from hermes_tui.engine.words.loss import reminder
from hermes_tui.workbench.live.monitor import Monitor
from tests.logs.lines import REVIEW, turn

from .conftest import RULE, lose_a_rule


def kinds(monitor):
    return [alert.kind for alert in monitor.look().alerts]


@pytest.mark.parametrize("rotate", [False, True])
def test_a_missing_rule_alerts_until_it_is_restated(home, rotate):
    chat = lose_a_rule(home.chat(), rotate=rotate)
    monitor = Monitor(home.workbench())
    assert [alert.quotes for alert in monitor.look().alerts] == [(RULE,)]
    chat.turn(reminder([Words(RULE)]).exact)
    assert kinds(monitor) == []


def test_memory_counts_only_once_it_is_in_the_conversations_own_prompt(home, run):
    chat = lose_a_rule(home.chat())
    monitor = Monitor(home.workbench())

    def alerted():
        return kinds(monitor) == ["rule_missing"], "no longer quoted" in run(
            "--home", home.path, "monitor", "--line"
        ).out

    home.memory(RULE)
    assert alerted() == (True, True)
    chat.filler(3).compact()
    prompt = f"{'═' * 46}\nMEMORY (your personal notes) [2% — 58/2,200 chars]\n{'═' * 46}\n{RULE}"
    home.sql("UPDATE sessions SET system_prompt = ? WHERE id = ?", prompt, chat.id)
    assert alerted() == (False, False)


def test_a_rule_that_the_summary_carries_does_not_alert(home):
    lose_a_rule(home.chat(), summary=f"## Rules\n- {RULE}")
    snapshot = Monitor(home.workbench()).look()
    assert (snapshot.alerts, snapshot.reading.rules[0].place) == ((), "in summary")


@pytest.mark.parametrize("read_only", [False, True])
def test_a_seen_alert_stays_seen_unless_nothing_may_be_written(home, read_only):
    lose_a_rule(home.chat())
    monitor = Monitor(home.workbench(read_only=read_only))
    monitor.mark_seen(monitor.look().alerts)
    assert kinds(monitor) == []
    assert kinds(Monitor(home.workbench())) == ["rule_missing"] * read_only
    assert home.home.our_folder.exists() != read_only


def test_a_failed_summary_alerts_once_and_outlasts_a_change_of_conversation(home):
    chat = home.chat("Billing").filler(5)
    monitor = Monitor(home.workbench())
    chat.compact(failure="Error code: 400").turn("Go on.")
    assert kinds(monitor) == ["summary_failed"]
    home.chat().turn("Another.")
    [alert] = monitor.look().alerts
    assert (alert.detail, alert.session_id) == ("In “Billing”: Error code: 400", chat.id)


def test_an_old_failure_is_not_raised_after_a_good_compaction(home):
    home.chat().filler(5).compact(failure="400").filler(5).compact()
    assert kinds(Monitor(home.workbench())) == []


def test_near_compaction_passes_with_the_compaction(home):
    chat = home.chat().filler(4).turn("Go.", tokens=86_000)
    monitor = Monitor(home.workbench())
    assert kinds(monitor) == []
    chat.turn("Go.", tokens=87_000)
    assert kinds(monitor) == ["compaction_near"]
    chat.compact()
    assert kinds(monitor) == []


@pytest.mark.parametrize(("turns_between", "expected"), [(1, ["compaction_looping"]), (5, [])])
def test_compactions_in_quick_succession_are_a_loop(home, turns_between, expected):
    chat = home.chat().filler(4)
    for number in range(3):
        chat.filler(turns_between).compact(f"## Goal\nPart {number}.")
    assert kinds(Monitor(home.workbench())) == expected


@pytest.mark.parametrize(("codes", "expected"), [((1, 1, 1), ["tool_failing"]), ((1, 1, 0, 1), [])])
def test_a_tool_must_fail_three_times_in_a_row(home, codes, expected):
    chat = home.chat().user("Build.")
    for code in codes:
        chat.terminal("make", "out", code)
    assert kinds(Monitor(home.workbench())) == expected


def test_memory_alerts_only_over_its_limit(home):
    monitor = Monitor(home.memory("x" * 2200).workbench())
    assert kinds(monitor) == []
    home.memory("x" * 2201)
    assert kinds(monitor) == ["memory_full"]


@pytest.mark.parametrize("who", ["conversation", "review", "person"])
def test_only_the_agents_removal_alerts_and_it_quotes_the_whole_entry(home, who):
    chat = home.memory("Uses uv.", "Staging runs Debian 12.").chat().turn("Hello.")
    monitor = Monitor(home.workbench())
    monitor.look()
    if who == "conversation":
        chat.user("Tidy.").tool("memory", '{"success": true}', action="remove", old_text="Debian")
    elif who == "review":
        chat.log("turn", turn(REVIEW, chat.id)).log("tool", "tool memory completed (0.01s, 9 chars)")
    home.memory("Uses uv.")
    snapshot = monitor.look()
    assert [alert.quotes for alert in snapshot.alerts] == [("Staging runs Debian 12.",)] * (who != "person")
    assert [event.kind for event in snapshot.reading.feed].count("memory") == 1


SHOP = "Shop runs on Debian 12; deploys need a review; never restart the worker by day."


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        ("review; never restart the worker by day.", "review.", ["never restart the worker by day."]),
        ("12; deploys need a review;", "12;", ["deploys need a review;"]),
        ("never restart", "restart", ["never restart the worker by day."]),
        (" on Debian 12", "", ["Shop runs on Debian 12;"]),
        ("12", "13", []),
        ("never restart", "do not restart", []),
        ("by day.", "by day. Logs are in /var/log.", []),
    ],
)
@pytest.mark.parametrize("who", ["conversation", "review"])
def test_a_patch_is_in_the_feed_and_alerts_when_it_drops_a_clause(home, who, old, new, dropped):
    chat, after = home.memory(SHOP).chat().turn("Hello."), SHOP.replace(old, new)
    monitor = Monitor(home.workbench())
    monitor.look()
    if who == "conversation":
        result = json.dumps({"success": True, "patched_entry_before": SHOP, "patched_entry_after": after})
        chat.user("Tidy.").tool("memory", result, action="patch", old_text=old, content=new)
    else:
        chat.log("turn", turn(REVIEW, chat.id)).log("tool", "tool memory completed (0.01s, 9 chars)")
    home.memory(after)
    snapshot = monitor.look()
    assert [quote for alert in snapshot.alerts for quote in alert.quotes] == dropped
    assert [event.text for event in snapshot.reading.feed if event.kind == "memory"] == [
        f'agent rewrote "{after}" (MEMORY.md)'
    ]


def test_a_write_that_waits_for_approval_is_not_reported_as_made(home):
    chat = home.memory(SHOP).chat().turn("Hello.")
    chat.user("Tidy.").tool("memory", '{"success": true, "staged": true}', action="remove", old_text="Shop")
    snapshot = Monitor(home.workbench()).look()
    assert not snapshot.alerts
    assert [event.text for event in snapshot.reading.feed if event.label == "memory"] == ["waits for your approval"]
