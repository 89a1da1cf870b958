import sqlite3
from contextlib import closing

import pytest

from hermes_tui.demo.home import build_demo
from hermes_tui.engine.conversation.sessions import Origin
from hermes_tui.hermes.store.messages import messages_of, newest_row_id
from hermes_tui.hermes.store.sessions import find_session, newest_sessions
from hermes_tui.workbench.context import open_workbench

NOW = 1_780_000_000.0


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return build_demo(tmp_path_factory.mktemp("demo"), NOW).home


def moving_text(home, *, live_only):
    store = open_workbench(home).store
    rows = messages_of(store, find_session(store, "Quota reports").id, live_only=live_only)
    return "\n".join(row.text for row in rows)


def everything(home):
    with closing(sqlite3.connect(home / "state.db")) as store:
        rows = list(store.iterdump())
    files = [path for path in home.rglob("*") if path.is_file() and path.suffix in {".md", ".json", ".log", ".yaml"}]
    return rows, {path.relative_to(home): path.read_bytes() for path in files}


def test_the_same_moment_gives_the_same_home(home, tmp_path):
    assert everything(build_demo(tmp_path, NOW).home) == everything(home)


def test_it_has_every_kind_of_conversation_and_none_in_the_future(home):
    workbench = open_workbench(home)
    sessions = newest_sessions(workbench.store, 50)
    assert {session.origin for session in sessions} == {Origin.FRESH, Origin.ROTATION, Origin.DELEGATION}
    assert [session.title for session in sessions if session.ended_at is None] == [
        "Dinner and the week's shopping",
        "Quota reports",
        "Speed up the catalog export",
    ]
    assert NOW - 10 < max(row.time for row in messages_of(workbench.store, sessions[1].id)) <= NOW
    assert [each.home.profile for each in workbench.profiles()] == ["default", "research"]


def test_the_moving_conversation_lost_one_rule_and_kept_the_others(home):
    live = moving_text(home, live_only=True)
    assert "/srv/quota/out.csv" in moving_text(home, live_only=False)
    assert "/srv/quota" not in live
    assert all(rule in live for rule in ("shop-prod", "integer cents", "Leave vendor/ alone"))


def test_each_step_writes_and_new_rules_keep_being_lost(tmp_path):
    demo = build_demo(tmp_path, NOW)
    store, newest = open_workbench(demo.home).store, []
    for step in range(200):
        demo.step(NOW + step * 1.5)
        newest.append(newest_row_id(store))
    assert newest == sorted(set(newest))
    for rule in ("finance-10@shop.example", "release-4.11"):
        assert rule in moving_text(demo.home, live_only=False)
        assert rule not in moving_text(demo.home, live_only=True)


def test_its_memory_is_nearly_full_and_has_every_kind_of_fault(home, run):
    memory = run("--home", home, "--read-only", "memory", "show", "--json").json["memory"]
    kinds = {flag["kind"] for entry in memory["entries"] for flag in entry["flags"]}
    assert kinds >= {"duplicate", "stale", "task_note", "secret", "vague", "contradiction"}
    assert 0.9 < memory["chars"] / memory["limit"] < 1
