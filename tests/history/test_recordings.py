"""The commands against what real compressors did."""

import json

import pytest

from tests.support.hermes import RECORDED_KINDS, is_newer_hermes
from tests.support.recorder import record
from tests.support.shared import AWKWARD_HOMES, RECORDINGS, awkward_home, recorded_home

from .support import check_contexts, compactions_of, fates, true_fates


def check_against_truth(run, home):
    truth = json.loads((home / "truth.json").read_text())
    listed = run("--home", home, "history", "--json").json
    assert len(listed["compactions"]) == len(truth["events"])
    for entry, event in zip(listed["compactions"], truth["events"], strict=True):
        expected = {name: event[name] for name in ("session_id", "messages_before", "messages_after")}
        expected |= {fate: event["fates"].count(fate) for fate in ("kept", "trimmed", "summarized", "merged")}
        expected |= {"kind": event.get("kind", "summary"), "kept": expected["kept"] + expected["merged"]}
        assert {name: entry[name] for name in expected} == expected
        assert entry["time"] == pytest.approx(event["time"], abs=2)
        is_logged = entry["kind"] != "prune"
        assert entry["tokens_before_basis"] == ("reported" if is_logged else None)
        assert (entry["trigger"] == "manual") == (is_logged and event.get("manual", False))
        shown = run("--home", home, "history", "show", entry["id"], "--json").json
        assert ["merged" if message["merged"] else message["fate"] for message in shown["messages"]] == event["fates"]
        rules = " ".join(item["text"] for item in shown["missing"] if item["kind"] == "instruction")
        assert [key for key in event["facts_lost"] if key not in rules] == []
        assert [key for key in event["facts_surviving"] if key in rules] == []
    sent = (home / "wire.json").exists() and json.dumps(json.loads((home / "wire.json").read_text())["last"])
    for fact in truth["facts"] if sent else ():
        [match] = run("--home", home, "history", "search", fact["key"], "--json").json["matches"]
        assert (match["text"], match["in_context"]) == (fact["text"], fact["key"] in sent)


@pytest.mark.parametrize("name", RECORDINGS)
def test_shared_recordings(run, tmp_path, name):
    check_against_truth(run, recorded_home(name, tmp_path))


@pytest.mark.parametrize("name", [name for name in RECORDINGS if name.startswith(("current", "schema31"))])
def test_shared_recordings_without_their_log(tmp_path, name):
    home = recorded_home(name, tmp_path)
    (home / "logs/agent.log").unlink()
    check_fates(home)


def check_requests(made):
    check_contexts(made.home, made.truth["session_id"], [sent["body"] for sent in made.requests if sent["turn"]])


def check_fates(home):
    truth = json.loads((home / "truth.json").read_text())
    found = compactions_of(home, truth["session_id"])
    expected = [(e.get("kind", "summary"), true_fates(e), e["messages_after"]) for e in truth["events"]]
    assert [(c.kind, fates(c), len(c.after)) for c in found] == expected
    return {compaction.kind for compaction in found}


@pytest.mark.hermes
@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"seed": 5, "turns": 10, "modes": ["micro", "idle", "undo"], "repeat": True}, {"micro", "summary"}),
        (
            {"seed": 6, "turns": 11, "modes": ["proactive-prune", "compress-here", "undo"], "rotate": True},
            {"prune", "summary"},
        ),
    ],
    ids=["micro", "prune"],
)
def test_the_rewrites_of_newer_builds(run, hermes, options, kinds):
    if not is_newer_hermes():
        pytest.skip("this Hermes has none of these modes")
    made = record(hermes, **options)
    check_against_truth(run, home := made.home)
    check_requests(made)
    (home / "logs/agent.log").unlink()
    assert check_fates(home) == kinds


@pytest.mark.hermes
@pytest.mark.parametrize("name", RECORDED_KINDS)
def test_fresh_recordings(run, recording, name):
    made = recording(name)
    check_against_truth(run, made.home)
    check_requests(made)


def test_without_its_log_an_old_store_admits_what_it_cannot_know(run, tmp_path):
    home = recorded_home("v0.14-rotated", tmp_path)
    (home / "logs/agent.log").unlink()
    first = run("--home", home, "history", "--json").json["compactions"][0]
    assert (first["summarized"], first["unsaved"], first["tokens_before"]) == (58, None, None)
    assert "may not have saved" in run("--home", home, "history", "show", first["id"]).out


@pytest.mark.parametrize("name", AWKWARD_HOMES)
def test_awkward_homes_give_a_list_or_one_message(run, tmp_path, name):
    outcome = run("--home", awkward_home(name, tmp_path), "history")
    assert (outcome.code, outcome.out) == (0, "No compactions.\n") or (outcome.code == 2 and "damaged" in outcome.err)
