import json
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import takewhile

import pytest

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.conversations import read_conversation
from hermes_tui.workbench.live.line_cache import LineCache
from tests.support.shared import AWKWARD_HOMES, RECORDINGS, awkward_home, recorded_home

from .conftest import RULE, lose_a_rule


def check_against_truth(run, home):
    truth, shown = (
        json.loads((home / "truth.json").read_text()),
        run("--home", home, "monitor", "--once", "--json").json,
    )
    sizes = [request["prompt_tokens"] for request in truth["requests"] if request["turn"]]
    conversation = read_conversation(open_workbench(home), truth["session_id"])
    undone = sum(row.role == "assistant" for row in takewhile(lambda row: not row.active, reversed(conversation.rows)))
    size = sizes[-1 - undone]
    assert shown["session_id"] == truth["session_id"]
    assert shown["context_tokens"] == pytest.approx(size, rel=0.01 if undone else 0)
    assert (shown["window_tokens"], shown["trigger_tokens"]) == (truth["context_length"], truth["threshold_tokens"])
    assert shown["compactions"] == len(truth["events"])
    kinds = [event.get("kind", "summary") for event in truth["events"]]
    assert (shown["micro_passes"], shown["prunes"]) == (kinds.count("micro"), kinds.count("prune"))
    cuts = [event for event in shown["events"] if event["kind"] in {"compaction", "micro_pass"}]
    for cut, kind, event in zip(cuts, kinds, truth["events"], strict=True):
        assert (cut["kind"] == "micro_pass") == (kind == "micro")
        counts = f"{event['messages_before']} → {event['messages_after']} messages"
        assert cut["text"].endswith("pruned, no summary" if kind == "prune" else counts)
    assert "compaction_looping" not in [alert["kind"] for alert in shown["alerts"]]
    (home / "logs/agent.log").unlink()
    estimated = run("--home", home, "monitor", "--json").json
    # The stored size no longer holds once its turn is undone.
    is_stored = bool(conversation.sessions[-1].model_config.get("_usage_anchor")) and not undone
    assert estimated["context_basis"] == ("reported" if is_stored else "estimated")
    assert estimated["context_tokens"] == pytest.approx(size, rel=0 if is_stored else 0.25)


@pytest.mark.parametrize("name", RECORDINGS)
def test_shared_recordings(run, tmp_path, name):
    check_against_truth(run, recorded_home(name, tmp_path))


@pytest.mark.hermes
@pytest.mark.slow
def test_real_hermes(run, recording):
    check_against_truth(run, recording("rotated").home)


@pytest.mark.parametrize("name", AWKWARD_HOMES)
def test_an_awkward_home_gives_the_promised_keys(run, tmp_path, name):
    outcome = run("--home", awkward_home(name, tmp_path), "monitor", "--once", "--json")
    assert (outcome.json["session_id"], outcome.json["context_tokens"]) == (None, None)
    assert outcome.code == (2 if "store" in outcome.json["problems"] else 0)


def test_the_text_and_the_line(run, home):
    lose_a_rule(home.chat("#(date) \x1b[2J")).turn("More.", tokens=72_000)
    text, line = (run("--home", home.path, "monitor", flag).out for flag in ("--once", "--line"))
    assert "Context 72k of 128k (reported). Compacts at ~96k" in text
    assert "\x1b" not in text
    assert line.startswith("72k/128k · idle ")
    assert line.endswith(" · 1 compaction · ! 1 likely rule no longer quoted\n")


def test_the_lines_cache_gives_way_to_a_restated_rule_and_to_damage(run, home):
    chat = lose_a_rule(home.chat())

    def alerts():
        return "no longer quoted" in run("--home", home.path, "monitor", "--line").out

    assert alerts() and alerts()
    cache = home.home.our_folder / "cache/missing-rules.json"
    assert "quota" not in cache.read_text()
    cache.write_text("[")
    assert alerts()
    chat.turn(RULE)
    assert not alerts()
    chat.turn("Go on.")
    assert not alerts()
    chat.undo().undo()
    assert alerts()


@pytest.mark.parametrize("args", [("--once", "--line"), ("--once", "--session", "nothing")])
def test_bad_usage(run, home, args):
    assert run("--home", home.path, "monitor", *args).code == 2


def test_follow_streams_events_without_heavy_imports(home, tmp_path):
    chat = home.chat().turn("Old.")
    command = [sys.executable, "-X", "importtime", "-m", "hermes_tui", "--home", home.path, "monitor", "--follow"]
    with (tmp_path / "imports").open("w") as imports:
        child = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, stderr=imports, text=True)
    with child:
        try:
            assert json.loads(child.stdout.readline())["type"] == "state"
            chat.user("New.")
            event = json.loads(child.stdout.readline())
        finally:
            child.send_signal(signal.SIGTERM)
    assert (event["type"], event["event"]["kind"], event["session_id"]) == ("event", "message", chat.id)
    imported = (tmp_path / "imports").read_text()
    assert [name for name in ("textual", "tiktoken", "probe", "sqlite_utils") if name in imported] == []


def test_the_line_is_repeated_only_until_a_file_or_the_minute_changes(home):
    chat = home.chat().turn("Hello.")

    def cache(seconds_later):
        return LineCache(replace(home.workbench(), now=lambda: 6000.0 + seconds_later), None)

    cache(10).keep("9k/128k", last_active=6000.0)
    assert [cache(seconds).read() for seconds in (11, 59, 60)] == ["9k/128k", "9k/128k", None]
    chat.turn("More.")
    assert cache(11).read() is None
