import json
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.conversation.logs.events import CompactionDone, CompactionTelemetry, Request
from hermes_tui.hermes import log as log_module
from hermes_tui.hermes.log import Log, LogFollower, open_log
from hermes_tui.workbench.context import open_workbench
from tests.support.shared import RECORDINGS, recorded_home

from .lines import REVIEW, T0, done, ended, record, request, started, turn


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def rotate(log, copy=False):
    for number, path in reversed(list(enumerate(log.files()))):
        (shutil.copyfile if copy and not number else shutil.move)(path, f"{log.path}.{number + 1}")
    log.path.write_text("")


@given(st.lists(st.sampled_from(["line", "line", "half", "poll", "poll", "rename", "copy"]), max_size=25))
def test_the_follower_gives_each_event_once(tmp_path_factory, steps):
    log = Log(tmp_path_factory.mktemp("logs") / "agent.log")
    log.path.write_text(record("start"))
    follower, seen, written = LogFollower(log), [], 0
    for step in steps:
        if step in {"line", "half"}:
            written += 1
            line = record(request(written, 100), written)
            append(log.path, line[:70])
            seen += follower.poll() if step == "half" else []
            append(log.path, line[70:])
        elif step == "poll":
            seen += follower.poll()
        else:
            rotate(log, copy=step == "copy")
            append(log.path, record("begun", written + len(log.files()) / 100))
    assert [event.number for event in seen + follower.poll()] == list(range(1, written + 1))


def test_the_follower_waits_for_a_log_and_survives_its_truncation(tmp_path):
    log = Log(tmp_path / "agent.log")
    follower = LogFollower(log)
    assert follower.poll() == []
    log.path.write_text(record(request(1, 100)))
    assert [event.number for event in follower.poll()] == [1]
    log.path.write_text(record(request(2, 100), 5) + record(request(3, 100), 6))
    assert [event.number for event in follower.poll()] == [2, 3]


def test_a_sessions_events_span_blocks_and_files_and_stop_where_the_follower_is(tmp_path, monkeypatch):
    monkeypatch.setattr(log_module, "BLOCK_BYTES", 500)
    log = Log(tmp_path / "agent.log")
    for number in range(1, 61):
        append(log.path, record(request(number, 100), number) + record("x\n" * 150 + "y" * 700, number, "other"))
        if number % 25 == 0:
            rotate(log)
    follower = LogFollower(log)
    append(log.path, record(request(61, 100), 61))
    assert [event.number for event in log.session_events(["s1"], T0, until=follower.position)] == list(range(1, 61))
    assert [event.number for event in log.session_events(["s1"], limit=2)] == [60, 61]


def test_the_first_request_leaves_out_the_review(tmp_path):
    log = Log(tmp_path / "agent.log")
    script = [turn(), request(1, 100), started(), done(), request(2, 120), ended(), turn(REVIEW), request(1, 900)]
    log.path.write_text("".join(record(message, at) for at, message in enumerate(script)))
    assert log.first_request("s1").input_tokens == 100
    assert log.first_request("s2") is None
    assert len(log.compaction_events()) == 2


@pytest.fixture
def in_kathmandu(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NPT-5:45")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings_read_truly_from_another_time_zone(name, tmp_path, in_kathmandu):
    workbench = open_workbench(recorded_home(name, tmp_path))
    truth = json.loads((workbench.home.path / "truth.json").read_text())
    log = open_log(workbench.home, workbench.store)
    events = log.session_events({truth["session_id"], *(event["session_id"] for event in truth["events"])})
    sizes = [r["prompt_tokens"] for r in truth["requests"] if r["turn"]]
    assert [event.input_tokens for event in events if isinstance(event, Request)] == sizes
    finished = [event for event in log.compaction_events() if isinstance(event, CompactionDone)]
    passes = [event for event in log.compaction_events() if isinstance(event, CompactionTelemetry) and event.micro]
    for kind, logged in (("summary", finished), ("micro", passes)):
        true = [event for event in truth["events"] if event.get("kind", "summary") == kind]
        assert [event.session_id for event in logged] == [event["session_id"] for event in true]
        assert [event.time for event in logged] == pytest.approx([event["time"] for event in true], abs=3)
    limits = {(e.trigger_tokens, e.window_tokens) for e in events if isinstance(e, CompactionTelemetry)}
    assert limits - {(None, None)} <= {(truth["threshold_tokens"], truth["context_length"])}
