"""`savings`, over the ledger, HMC's analytics and stored history."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hermes_tui.engine.savings.comparison import differences
from hermes_tui.engine.savings.model import Axis
from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.originals import forget_originals
from hermes_tui.workbench.savings import replay as replaying
from hermes_tui.workbench.savings.overview import replay_report
from hermes_tui.workbench.savings.scope import Scope
from tests.savings.support import SECRET, log, record
from tests.support.builders import HomeBuilder, every_schema
from tests.support.shared import shared_path

DAY = 86_400


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path / "home")


@pytest.fixture
def savings(run, home):
    return lambda *args: run("--home", home.path, "savings", *args)


def totals(found, axis):
    return {group["label"]: group["tokens"] for group in found[f"by_{axis}"]}


def write_hmc(folder, *rows):
    (folder / "hmc_state").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "hmc_state" / "analytics.db")) as db, db:
        db.execute("CREATE TABLE hmc_savings (id INTEGER PRIMARY KEY, timestamp, session_id, strategy, saved_tokens)")
        db.executemany("INSERT INTO hmc_savings VALUES (NULL, ?, ?, ?, ?)", rows)


def test_only_sent_cuts_count_and_every_axis_adds_up(home, savings):
    chat = home.chat("Billing").filler(4)
    chat.compact("Earlier work.", rotate=True)
    first, second = chat.session_ids
    record(home, first, 1001, time=1_767_182_400, chars={"fold_logs": 3, "truncate": 1})
    record(home, second, 500, time=1_767_182_400 + DAY, project="/srv/b")
    record(home, second, 9000, sent=False)
    record(home, "deleted", 20, time=1_767_182_400 + DAY)

    found = savings("--json").json
    assert (found["source"], found["saved_tokens"], found["cuts"], found["unsent_cuts"]) == ("plugin", 1521, 3, 1)
    assert totals(found, "strategy") == {"fold logs": 1271, "truncate": 250}
    assert {group["key"]: group["tokens"] for group in found["by_conversation"]} == {first: 1501, "deleted": 20}
    assert totals(found, "project") == {"/srv/a": 1021, "/srv/b": 500}
    assert totals(found, "day") == {"2026-01-01": 520, "2025-12-31": 1001}
    assert totals(found, "month") == {"2026-01": 520, "2025-12": 1001}
    assert savings("--json", "--session", second).json["saved_tokens"] == 1501
    assert "1 more never reached a request" in savings().out


def test_a_recorded_cut_opens_or_says_why_not(home, savings):
    record(home, "one", 10, time=1)
    assert savings("show", "s1", "--json").json["after"] == "the short of it"
    record(home, "two", 20, time=2, cap=2000)
    assert "evicted" in savings("show", "s1").err
    forget_originals(Ledger(home.path), ["two"])
    assert "deleted with its conversation" in savings("show", "s2").err
    assert savings("--json").json["saved_tokens"] == 30


@pytest.mark.parametrize("name", ["s9", "r9", "", "x1", "r²", "r" + "9" * 30])
def test_an_unknown_id_is_one_clear_error(savings, name):
    outcome = savings("show", name)
    assert outcome.code == 2 and "There is no saving" in outcome.err


@every_schema
@pytest.mark.parametrize("rotate", [False, True])
def test_replay_counts_each_original_once(tmp_path, schema, rotate):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat("Logs").user("Look.").terminal("./worker", log()).assistant("Seen.").filler(3)
    chat.user("Again.").terminal("./worker", log("sent")).assistant("Seen.")
    before = replay_report(home.workbench(), Scope())
    chat.compact("Earlier work.", tail=4, rotate=rotate)
    chat.turn("And?").branch("Other way").turn("Try this.")

    after = replay_report(home.workbench(), Scope())
    assert len(before.entries) == 2 and before.tokens > 4000
    assert [entry.id for entry in after.entries] == [entry.id for entry in before.entries]
    assert (after.tokens, after.progress.results, after.progress.complete) == (before.tokens, 5, True)


def test_the_same_output_twice_is_two_savings(home, savings):
    home.chat().user("Look.").terminal("./worker", log()).terminal("./worker", log())
    assert savings("--json").json["cuts"] == 2


def test_replay_agrees_with_prune_and_masks_secrets(home, run, savings):
    output = log(trouble=f"ERROR token {SECRET} refused")
    home.chat(f"Key {SECRET}").user("Look.").terminal(f"./worker --token {SECRET}", output)
    listed = savings("--json")
    (cut,) = listed.json["largest"]
    shown = savings("show", cut["id"], "--json", "--reveal").json
    line = {"tool": "terminal", "args": {"command": "./worker"}, "result": shown["before"]}

    assert json.loads(shown["before"])["output"] == output
    assert run("prune", "-", stdin=json.dumps(line)).json["result"] == shown["after"]
    assert listed.json["saved_chars"] == len(shown["before"]) - len(shown["after"])
    for outcome in (listed, savings(), savings("show", cut["id"]), savings("show", cut["id"], "--json")):
        assert outcome.code == 0 and SECRET not in outcome.out


def test_replay_follows_the_settings_and_leaves_a_result_without_its_call(home, savings):
    home.chat().user("Look.").terminal("./worker", log()).raw("tool", log(), tool_call_id="lost", tool_name="terminal")
    assert savings("--json").json["cuts"] == 1
    home.config({"plugins": {"entries": {"hermes-tui": {"settings": {"prune_protected_tools": ["terminal"]}}}}})
    assert savings("--json").json["cuts"] == 0


def test_replay_streams_newest_first_and_stops_at_its_limit(home, monkeypatch):
    for title in ("Old", "Middle", "New"):
        home.chat(title).user("Look.").terminal("./worker", log(title)).end()
    monkeypatch.setattr(replaying, "_REPORT_EVERY_S", 0)
    first, *_, last = replaying.replay(home.workbench(), Scope(), limit=4)

    assert [group.label for group in first.groups[Axis.CONVERSATION]] == ["New"]
    assert {group.label for group in last.groups[Axis.CONVERSATION]} == {"New", "Middle"}
    assert (last.progress.sessions, last.progress.sessions_stored, last.progress.complete) == (2, 3, False)
    recent = replay_report(home.workbench(), Scope(since=home.chats[1].time + 1))
    assert [entry.owner.title for entry in recent.entries] == ["New"] and recent.progress.complete


def test_hmc_is_the_highest_total_of_each_session_and_strategy(home, savings):
    days = ("2026-03-01T10:00:00Z", "2026-03-02T10:00:00Z")
    rows = [(days[0], "a", "dedup", 100), (days[1], "a", "dedup", 250), (days[1], "a", "dedup", 90)]
    write_hmc(home.path, *rows, (days[1], "b", "dedup", 5), ("never", "a", "error_purge", 7), (None, None, None, "x"))
    found = savings("--json").json
    assert (found["saved_tokens"], found["hmc"]["saved_tokens"]) == (0, 262)
    assert totals(found["hmc"], "day") == {"2026-03-02": 155, "2026-03-01": 100, "unknown": 7}


def test_of_the_default_home_s_hmc_file_only_our_sessions_count(home, savings):
    chat = home.chat().turn("Hello.")
    write_hmc(Path.home() / ".hermes", ("", chat.id, "dedup", 40), ("", "another profile's", "dedup", 900))
    assert savings("--json").json["hmc"]["saved_tokens"] == 40
    assert savings("--json", "--hmc", Path.home() / ".hermes/hmc_state/analytics.db").json["hmc"]["saved_tokens"] == 940
    assert savings("--hmc", "nowhere.db").code == 2


def test_a_file_that_hmc_wrote_is_read_and_left_as_it_was(home, run):
    shutil.copytree(shared_path("inputs/neighbours/hmc_state"), home.path / "hmc_state")
    home.chat().user("Look.").terminal("./worker", log())
    files = set(home.path.rglob("*"))
    assert run("--home", home.path, "--read-only", "savings", "--json").json["hmc"]["saved_tokens"] == 26_825
    assert set(home.path.rglob("*")) == files


def test_each_source_fails_alone(home, savings):
    home.chat().user("Look.").terminal("./worker", log())
    home.file("hermes-tui/ledger.db", "rubbish" * 99).file("hmc_state/analytics.db", "rubbish" * 99)
    found = savings("--json").json
    assert (found["source"], found["cuts"], set(found["problems"])) == ("replay", 1, {"ledger", "hmc"})


def test_differences_mark_what_went_and_what_was_written():
    before, after = "a\nx\nx\nx\nb\nx", "a\nx\n[2 more]\nb\nx"
    gone, new = differences(before, after)
    assert ([before[a:b] for a, b in gone], [after[a:b] for a, b in new]) == (["x\nx"], ["[2 more]"])


def test_what_a_pass_could_free_is_stated_apart_and_once(home, savings):
    source = json.dumps({"content": "\n".join(f"{n}|total_{n} = price * {n}" for n in range(1, 200))})
    chat = home.chat().user("Look.").tool("read_file", source, path="a.py").assistant("Seen.")
    chat.user("Again.").tool("read_file", source, path="a.py").assistant("Seen.").filler(6)
    uncompacted = savings("--json").json["replay"]["aging_tokens"]
    chat.compact("Earlier work.", head=8)
    once = savings("--json").json
    assert once["saved_tokens"] == 0 and once["replay"]["aging_tokens"] == uncompacted > 1000
    chat.filler(6).compact("More work.", head=8)
    twice = savings("--json").json["replay"]
    assert (twice["compactions"], twice["aging_tokens"]) == (2, once["replay"]["aging_tokens"])


def test_a_micro_compaction_or_a_proactive_prune_is_not_counted_as_a_compaction(tmp_path):
    home = HomeBuilder(tmp_path / "october", 31)
    source = json.dumps({"content": "\n".join(f"{n}|total_{n} = price * {n}" for n in range(1, 200))})
    chat = home.chat().filler(3).user("Look.").tool("read_file", source, path="a.py").assistant("Seen.")
    chat.user("Again.").tool("read_file", source, path="a.py").assistant("Seen.")
    chat.filler(6).micro().filler(1).micro().filler(1).prune()
    progress = replay_report(home.workbench(), Scope()).progress
    assert progress.compactions == 0
    chat.filler(2).compact()
    assert replay_report(home.workbench(), Scope()).progress.compactions == 1
