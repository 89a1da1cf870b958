import json
import os
import time
from dataclasses import replace

import pytest

from hermes_tui.engine.checkpoints.model import WRITER, Checkpoint, Turn, iso
from hermes_tui.ledger.checkpoints import writing
from hermes_tui.ledger.checkpoints.folder import CheckpointFolder, hold_process_lock
from tests.support.builders import HomeBuilder

KEY = "ghp_" + "a1B2c3D4e5F6" * 3
SHARED = "memory/Agent-Hermes"


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path)


@pytest.fixture
def checkpoint(run, home):
    return lambda *args: run("--home", home.path, "checkpoint", *args)


def ours(session="s1", age=60, **fields):
    state = Checkpoint(time.time() - age, session, 4, "Ship it", turn=Turn.WORKING, writer=WRITER, process="gone")
    return replace(state, **fields)


def theirs(home, name="one", age=7200, **state):
    fields = {"timestamp": iso(time.time() - age), "session_id": "x1", "current_task": f"Use {KEY}", "state": state}
    home.file(f"{SHARED}/checkpoints/{name}.json", json.dumps(fields))


@pytest.mark.parametrize(
    ("turn", "alive", "platform", "status"),
    [
        (Turn.WORKING, True, "cli", "running"),
        (Turn.WORKING, False, "cli", "abandoned"),
        (Turn.CUT_SHORT, True, "cli", "waiting"),
        (Turn.CUT_SHORT, True, "cron", "abandoned"),
        (Turn.CUT_SHORT, False, "cli", "abandoned"),
        (Turn.ANSWERED, False, "cli", "waiting"),
    ],
)
def test_age_never_decides_for_our_own(home, checkpoint, turn, alive, platform, status):
    folder = CheckpointFolder(home.path)
    process = hold_process_lock(folder.running) if alive else "gone"
    writing.save(folder, ours(age=90_000, turn=turn, process=process, platform=platform, pending_work=("More",)))
    assert checkpoint("show", "--json").json["status"] == status
    assert checkpoint("check").code == (status == "abandoned")


@pytest.mark.parametrize(
    ("age", "marker", "pending", "code"),
    [
        (7200, "active", [], 1),
        (60, "active", ["a"], 0),
        (7200, "completed", ["a"], 0),
        (7200, "", ["a"], 1),
        (7200, "", [], 0),
    ],
)
def test_another_writers_work_goes_by_its_marker_and_the_clock(home, checkpoint, age, marker, pending, code):
    theirs(home, age=age, pending_work=pending)
    if marker:
        home.file(f"{SHARED}/active_session", f"SESSION_ID=x1\nSTARTED={iso(time.time() - 9000)}\nSTATUS={marker}\n")
    assert checkpoint("check").code == code


def test_a_kill_before_the_first_checkpoint_is_found_and_can_be_dismissed(home, checkpoint):
    writing.note_turn(CheckpointFolder(home.path), ours())
    name = checkpoint("check").out.split()[-1]
    assert "Ship it" in checkpoint("resume", name).out
    assert checkpoint("dismiss", name, "--read-only").code == checkpoint("check").code == 1
    assert checkpoint("dismiss", name).code == checkpoint("check").code == 0


def test_work_that_went_on_without_the_plugin_is_not_abandoned(home, checkpoint):
    chat = home.chat("Chat", at=time.time() - 500).turn("Go on", "Done.")
    writing.save(CheckpointFolder(home.path), ours(chat.id, age=1000))
    assert checkpoint("show", "--json").json["status"] == "waiting"


def test_the_brief_notes_what_happened_to_each_file(home, checkpoint, tmp_path):
    touched, edited, deleted, later = paths = [tmp_path / name for name in "abcd"]
    for path in paths:
        path.write_text("1")
    folder, names = CheckpointFolder(home.path), tuple(map(str, paths))
    writing.save(folder, ours(files_modified=names[:3]))
    writing.note_turn(folder, ours(age=50, tool_count=5, files_modified=names))
    os.utime(touched, (1e9, 2e9))
    edited.write_text("2")
    deleted.unlink()
    result = checkpoint("resume", "--json").json
    assert [file["change"] for file in result["files"]] == ["unchanged", "changed", "missing", "changed"]
    assert f"{later} (CHANGED" in result["brief"]


def test_another_writers_files_go_by_their_times_and_its_secrets_are_masked(home, checkpoint, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.touch()
    new.touch()
    os.utime(old, (1e9, 1e9))
    theirs(home, files_modified=[str(old), str(new), "relative"], pending_work=[KEY])
    assert [file["change"] for file in checkpoint("resume", "--json").json["files"]] == [
        "unchanged",
        "changed",
        "unknown",
    ]
    for command in ("list", "show", "resume", "check"):
        assert KEY[:20] not in checkpoint(command).out + checkpoint(command, "--json").out
        assert KEY in checkpoint(command, "--json", "--reveal").out


def test_a_broken_file_fails_alone_and_is_named(home, checkpoint):
    assert (checkpoint("check").code, checkpoint("show").code) == (0, 2)
    theirs(home)
    home.file(f"{SHARED}/checkpoints/torn.json", '{"timestamp": ')
    assert [each["id"] for each in checkpoint("list", "--json").json["checkpoints"]] == ["one"]
    for result in (checkpoint("check"), checkpoint("show", "torn")):
        assert (result.code, "torn.json cannot be read. It is not JSON" in result.err) == (2, True)


def test_pruning_takes_only_our_own_old_files(home):
    folder = CheckpointFolder(home.path)
    theirs(home, "20200101-000000-000-0123abcd")
    theirs(home, "theirs", age=9e6)
    writing.save(folder, ours("ancient", age=9e6))
    kept = [writing.save(folder, ours(age=age)).id for age in (40, 30, 20, 10)][-2:]
    writing.prune(folder, time.time(), keep=2, keep_days=30)
    assert {path.stem for path in folder.saved.iterdir()} == {"20200101-000000-000-0123abcd", "theirs", *kept}
