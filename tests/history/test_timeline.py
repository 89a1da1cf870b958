import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from hermes_tui.workbench.history import timeline as module
from tests.support.builders import HomeBuilder
from tests.support.shared import shared_path


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path)


@pytest.fixture
def listed(run, home):
    return lambda *args: run("--home", home.path, "history", "--json", *args).json


@pytest.fixture
def reads(monkeypatch):
    """The sessions whose rows were read."""
    read, real = [], module.read_conversation
    monkeypatch.setattr(module, "read_conversation", lambda bench, s, *a: read.append(s.id) or real(bench, s, *a))
    return read


def test_the_log_adds_reported_sizes_and_the_summarizer(home, listed):
    home.chat(trigger=10).filler(3).turn("More?", tokens=50_000).compact().turn("And?", tokens=9_000)
    [entry] = listed()["compactions"]
    expected = {"tokens_before": 50_000, "tokens_after": 9_000, "tokens_after_basis": "reported", "seconds": 1.0}
    expected |= {"trigger": "threshold", "trigger_tokens": 10, "summarizer": "scripted", "sources": ["store", "log"]}
    assert {name: entry[name] for name in expected} == expected


def test_attempts_that_left_no_rows(home, listed):
    chat = home.chat().filler(3)
    started = f"context compression started: session={chat.id} messages=12 tokens=~60,000 model=m focus=None"
    for ending in ("Failed to generate context summary: 401 no key", "Compression made no progress (session=x)", None):
        chat.wait(60).log("conversation_compression", started)
        if ending:
            chat.log("context_compressor", ending.replace("=x", f"={chat.id}"))
    chat.wait(60).turn("Still there?").compact().rewrite()
    found = listed()
    assert found["compactions"] == []
    assert [a["status"] for a in found["attempts"]] == ["failed", "no_effect", "unfinished", "not_stored"]
    assert "401 no key" in found["attempts"][0]["notes"][0]


def test_warm_compaction_lines_are_matched_and_not_doubled(home, listed):
    line = "warm_compaction: path={} reason={} elapsed_s=1.5 prompt_tokens=9000 cached_tokens=8000"
    chat = home.chat().filler(3).compact().log("plugin", line.format("warm", "accepted"))
    chat.wait(600).log("plugin", line.format("unchanged", "no_capture"))
    found = listed()
    [entry], [attempt] = found["compactions"], found["attempts"]
    assert entry["notes"] == ["Warm compaction: warm (accepted), 8,000 of 9,000 tokens cached"]
    assert attempt["status"] == "no_effect"


def test_an_early_context_tuner_record_is_matched_and_not_doubled(home, listed):
    chat = home.chat().filler(3).compact(rotate=True)
    (home.path / "context_tuner").mkdir()
    with closing(sqlite3.connect(home.path / "context_tuner/recovery.sqlite")) as db, db:
        names = "id, created_at, old_session_id, new_session_id, original_count, compressed_count, summary"
        db.execute(f"CREATE TABLE compression_events ({names})")
        rows = [(1, chat.time - 40, *chat.session_ids[:1] * 2, 12, 7, "keep_raw=6"), (2, 5.0, "gone", "gone", 9, 4, "")]
        db.executemany("INSERT INTO compression_events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    found = listed()["compactions"]
    assert [(c["sources"], c["kept"]) for c in found] == [
        (["context_tuner"], None),
        (["store", "log", "context_tuner"], 5),
    ]


def test_context_tuners_own_sample(home, listed):
    shutil.copytree(shared_path("inputs/neighbours/context_tuner"), home.path / "context_tuner")
    found = listed()
    assert [c["id"] for c in found["compactions"]] == ["tuner-1", "tuner-3"]
    assert [a["status"] for a in found["attempts"]] == ["failed", "unfinished"]


def test_each_source_fails_alone(home, listed):
    home.chat().filler(3).compact()
    home.file("context_tuner/recovery.sqlite", "not a database" * 20).file("hermes-tui", "a file in the way")
    (home.path / "logs/agent.log").unlink()
    (home.path / "logs/agent.log").mkdir()
    found = listed()
    assert len(found["compactions"]) == 1
    assert set(found["problems"]) == {"Context Tuner", "The index", "The log"}


def test_the_index_reads_only_what_changed(home, listed, reads):
    old, new = home.chat("Old").filler(3).compact(), home.chat("New").filler(3).compact()
    first = listed()
    assert reads == [new.id, old.id]
    new.filler(2)
    assert listed()["compactions"][0] == first["compactions"][0]
    new.compact()
    home.sql("UPDATE sessions SET title = 'Renamed' WHERE id = ?", old.id)
    assert [c["title"] for c in listed()["compactions"]] == ["Renamed", "New", "New"]
    assert reads[2:] == [new.id]
    home.sql("DELETE FROM messages WHERE session_id = ?", old.id)
    assert [c["title"] for c in listed()["compactions"]] == ["New", "New"]


@pytest.mark.parametrize("damage", ["deleted", "garbage", "newer", "bad rows"])
def test_losing_the_index_loses_nothing(home, listed, reads, damage):
    home.chat().filler(3).compact().filler(3).compact(rotate=True)
    before, index = listed(), home.path / "hermes-tui/cache/index.db"
    if damage == "deleted":
        index.unlink()
    elif damage == "garbage":
        index.write_bytes(b"garbage" * 999)
    else:
        with closing(sqlite3.connect(index)) as db, db:
            db.execute("PRAGMA user_version = 99" if damage == "newer" else "UPDATE sessions SET entries = '[1]'")
    assert listed() == listed() == before
    assert len(reads) == 2


def test_a_glance_is_kept_and_indexed(home, listed, reads):
    home.chat().filler(3).compact()
    reader = module.TimelineReader(home.workbench())
    assert [len(timeline.entries) for timeline in (reader.preview(), *reader.refresh())] == [1, 1, 1]
    assert len(listed()["compactions"]) == len(reads) == 1


def test_read_only_writes_nothing(home, listed):
    home.chat().filler(3).compact()
    files = set(home.path.rglob("*"))
    assert len(listed("--read-only")["compactions"]) == 1
    assert set(home.path.rglob("*")) == files


def test_a_limit_stops_the_reading(home, listed, reads, monkeypatch):
    monkeypatch.setattr(module, "_FIRST_BATCH_S", 0)
    chats = [home.chat().filler(30, chars=10).compact() for _ in range(3)]
    assert [c["session_id"] for c in listed("--limit", 1)["compactions"]] == reads == [chats[-1].id]


def test_filters(run, home, listed):
    first = home.chat("First", platform="telegram").filler(3).compact(rotate=True).filler(2).compact()
    home.chat("Second", at=home.now + 3 * 86400).filler(3).compact(failure="refused")

    def titles(*args):
        return [c["title"] for c in listed(*args)["compactions"]]

    assert titles("--session", first.id) == titles("--platform", "telegram") == ["First", "First"]
    assert titles("--until", "2026-05-28") == ["First", "First"]
    assert titles("--status", "summary_failed") == titles("--since", "2026-05-29") == ["Second"]
    for bad in (["--since", "soon"], ["--session", "nobody"], ["show", "c1"], ["show", "9" * 30], ["search", " "]):
        outcome = run("--home", home.path, "history", *bad)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


SECRET = "sk-" + "a1B2c3D4" * 4


def test_secrets_are_masked_everywhere_until_revealed(run, home, listed):
    chat = home.chat().turn(f"Hello {SECRET}").filler(1).turn(f"Always use the key {SECRET} for billing.")
    chat.terminal("env", f"KEY={SECRET}").filler(2).compact(f"A key was set, maybe {SECRET[:-1]}.", head=0)
    [entry] = listed()["compactions"]
    assert SECRET[5:20] not in json.dumps(entry) + (home.path / "hermes-tui/cache/index.db").read_text("latin-1")
    for command in (["show", entry["id"]], ["export", entry["id"]], ["search", SECRET[8:14]]):
        for form in ([], ["--json"]):
            assert SECRET[5:20] not in run("--home", home.path, "history", *command, *form).out
            assert SECRET in run("--home", home.path, "history", *command, *form, "--reveal").out


def test_export_holds_the_first_originals(run, home, listed, tmp_path):
    home.chat().user("Read it.").tool("read_file", "```\n" + "whole text " * 40).filler(2).compact().filler(2).compact()
    command = ("--home", home.path, "history", "export", listed()["compactions"][1]["id"])
    assert "````text\n```\n" + "whole text " * 40 in run(*command).out
    assert run(*command, "-o", tmp_path / "out.md", "--read-only").code == 1
    assert run(*command, "-o", tmp_path / "out.md").code == 0
    assert (tmp_path / "out.md").read_text() == run(*command).out
    assert run(*command, "-o", tmp_path / "out.md").code == 1
