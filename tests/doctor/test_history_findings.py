import json
import os

import pytest

from tests.doctor.conftest import MODEL
from tests.support.builders import HomeBuilder
from tests.support.shared import RECORDINGS, recorded_home


def kinds(found):
    return [item["kind"] for item in found.values()]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_real_recording_has_only_its_true_problems(tmp_path, run, name):
    home = recorded_home(name, tmp_path)
    before = sorted(home.rglob("*"))
    findings = run("--home", home, "--read-only", "doctor", "--json").json["findings"]
    expected = ["past-window", "summary-failed"] if "failed" in name else []
    assert [item["kind"] for item in findings if item["severity"] != "info"] == expected
    assert sorted(home.rglob("*")) == before


def test_a_failed_summary_is_reported_with_its_reason(home, problems):
    chat = home.chat("Deploy").filler(6)
    chat.compact("", failure="quota exceeded")
    (finding,) = problems().values()
    assert finding["kind"] == "summary-failed" and "quota exceeded" in finding["evidence"][-1]


@pytest.mark.parametrize(("turns_between", "expected"), [(1, ["compaction-loop"]), (6, [])])
def test_compactions_that_follow_each_other_at_once_are_a_loop(home, problems, turns_between, expected):
    chat = home.chat().filler(6)
    for number in range(3):
        chat.filler(turns_between).compact(f"Summary {number}")
    assert kinds(problems()) == expected


def test_a_context_past_its_window_is_offered_a_handoff_until_it_is_compacted(home, problems):
    chat = home.chat(model="big", window=200_000).filler(5).turn("more", tokens=210_000)
    assert f"handoff --session {chat.id}" in problems()[f"past-window:{chat.id}"]["fix"]
    chat.compact("Summary")
    assert problems() == {}


@pytest.mark.parametrize(("schema", "severity"), [(16, "info"), (22, "error")])
def test_passing_the_window_is_routine_only_where_it_is_the_trigger(tmp_path, run, schema, severity):
    old = HomeBuilder(tmp_path, schema)
    old.config(MODEL.replace("200000", "64000"))
    old.chat(model="big").turn("more", tokens=66_000)
    findings = run("--home", old.path, "doctor", "--json").json["findings"]
    assert [item["severity"] for item in findings if item["kind"] == "past-window"] == [severity]


def test_the_same_failure_is_a_loop_only_when_it_is_repeated_at_once(home, problems):
    chat = home.chat()
    for _ in range(3):
        chat.user("try").terminal("make", "no rule", 2).terminal("ls", "a").assistant("It fails.")
    assert problems() == {}
    chat.user("again")
    for count in range(3):
        chat.tool("terminal", json.dumps({"output": "no rule", "exit_code": 2}) + f"\n[count={count}]", command="make")
    assert "failed 3 times" in problems()[f"repeated-tool-failure:{chat.id}"]["message"]


def test_a_fallback_to_the_main_model_is_found_in_the_log(home, problems):
    home.config(MODEL + "auxiliary: {compression: {model: small}}\n")
    chat = home.chat(model="big").turn("hi")
    chat.log("agent.auxiliary_client", "Auxiliary compression: using auto (big) at http://box/v1/")
    os.utime(home.path / "config.yaml", (home.now + 9999, home.now + 9999))
    assert problems() == {}
    os.utime(home.path / "config.yaml", (1, 1))
    assert kinds(problems()) == ["summarizer-fallback"]
    home.config(MODEL)
    chat.log("agent.auxiliary_client", "Auxiliary compression: 402 on x — falling back to main agent model a (big)")
    assert kinds(problems()) == ["summarizer-fallback"]


def test_withheld_memory_and_soul_are_named(home, problems):
    home.memory("Fine.", "Joined\u200dtext")
    home.file("SOUL.md", "Be\u200b kind.")
    assert set(problems()) == {"withheld:MEMORY.md.2", "withheld:SOUL.md"}


@pytest.mark.parametrize(
    ("goal", "status", "fix"),
    [
        ("[[ Port the billing.. [77 lines] .. all tests pass ]]", "active", "/goal Read ~/goal.md"),
        ("[[ … [1.2k lines] … ]]", "paused", "/goal Read ~/goal.md"),
        ("[Pasted text #1: 77 lines → /tmp/paste_1.txt]", "active", "/goal Read /tmp/paste_1.txt"),
        ("[[ … [77 lines] … ]]", "cleared", None),
        ("Keep [[wiki links]] under [77 lines]", "active", None),
    ],
)
def test_a_goal_that_is_only_a_placeholder(home, problems, goal, status, fix):
    chat = home.chat().turn("hi")
    home.sql("INSERT INTO state_meta VALUES (?, ?)", f"goal:{chat.id}", json.dumps({"goal": goal, "status": status}))
    found = problems()
    assert fix in found[f"goal-placeholder:{chat.id}"]["fix"] if fix else found == {}


def test_a_damaged_store_leaves_the_other_checks_working(home, problems):
    home.config(MODEL + "toolsets: '[a]'\n")
    for file in home.path.glob("state.db*"):
        file.write_bytes(b"\0" * 8192)
    assert list(problems()) == ["unreadable:store", "list-as-string:toolsets"]


def test_trouble_is_found_behind_many_newer_conversations_and_fades_with_time(home, run, problems):
    chat = home.chat().filler(6)
    chat.compact("", failure="quota exceeded")
    for _ in range(25):
        home.chat().turn("cron")
    assert list(problems()) == [f"summary-failed:{chat.id}"]
    home.chat(at=home.now + 20 * 86400).turn("weeks later")
    assert problems() == {} and "1 summary failed" in run("--home", home.path, "doctor").out
