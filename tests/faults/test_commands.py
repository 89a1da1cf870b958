import json
import os
import sqlite3
from contextlib import closing
from random import Random

import pytest

from hermes_tui.hermes.home import Home
from hermes_tui.hermes.probe import runner
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.dashboard import LiveSource, SavingsSource
from tests.faults.hostile import DRIVES_A_TERMINAL, READS, SECRET, SECRET_PART, WRITES, contents, scramble

STORE_READS = ("history", "history search Never", "history plan", "handoff", "savings --replay --all")


@pytest.fixture
def sweep(run, home):
    """Runs commands, checks what holds for all of them, and gives their outcomes. `run` fails on a crash."""

    def run_all(commands, *flags):
        outcomes = {}
        for command in commands:
            words = [word.format(home=home, compaction="c24") for word in command.split()]
            outcome = outcomes[command] = run("--home", home, *words, *flags)
            assert not set(outcome.out + outcome.err) & set(DRIVES_A_TERMINAL), command
            assert SECRET_PART not in outcome.out + outcome.err, command
            assert outcome.code != 2 or outcome.err.count("\n") == 1, command
            if "--json" in flags and outcome.out:
                json.loads(outcome.out, parse_constant=pytest.fail)
        return outcomes

    return run_all


def alter(database, script):
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_hostile_text_is_shown_as_data_and_read_only_writes_nothing(sweep, home, flags):
    before = contents(home)
    outcomes = sweep(READS + WRITES, "--read-only", *flags)
    assert [command for command in READS if outcomes[command].code == 2] == ["memory mnemosyne list"]
    assert contents(home) == before


def test_no_cache_holds_a_secret(sweep, home):
    sweep(("history", "monitor --line", "prompt --all"))
    caches = [data for data in contents(home / "hermes-tui/cache").values() if data]
    assert caches
    assert not any(SECRET_PART.encode() in data for data in caches)


@pytest.mark.parametrize("source", [LiveSource, SavingsSource])
def test_the_web_page_is_sent_no_secret(home, source):
    sent = json.dumps(source(open_workbench(home, read_only=True)).poll(), allow_nan=False)
    assert "[/b]" in sent
    assert SECRET_PART not in sent


def test_values_of_the_wrong_type_crash_nothing(run, sweep, home):
    sweep(["memory log"])
    for name in ("state.db", "hermes-tui/ledger.db", "hermes-tui/memory.db"):
        scramble(home / name, Random(5), 0.3)
    outcomes = sweep(READS, "--json")
    assert outcomes["history"].code == 0
    assert "memory.db is damaged" in outcomes["memory log"].err
    assert "ledger.db is damaged" in outcomes["savings"].out


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda store: os.truncate(store, 9000), "is damaged"),
        (lambda store: store.write_bytes(b"junk" * 999), "is damaged"),
        (lambda store: alter(store, "ALTER TABLE messages RENAME TO turns"), "unknown layout"),
        (lambda store: alter(store, "ALTER TABLE messages RENAME content TO body"), "unknown layout"),
    ],
)
def test_an_unreadable_store_is_named_and_left_alone(sweep, home, damage, words):
    damage(home / "state.db")
    before = (home / "state.db").read_bytes()
    for command, outcome in sweep(("history show c24", "history plan", "handoff")).items():
        assert (outcome.code, words in outcome.err) == (2, True), command
    assert sweep(["memory show"])["memory show"].code == 0
    assert (home / "state.db").read_bytes() == before


def test_a_locked_store_is_busy(sweep, home, monkeypatch):
    monkeypatch.setattr("hermes_tui.hermes.store.connection.BUSY_TIMEOUT_S", 0)
    with closing(sqlite3.connect(home / "state.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert all("is busy" in outcome.err for outcome in sweep(STORE_READS).values())


def test_a_newer_store_that_only_adds_reads_the_same(sweep, home):
    before = sweep(["history"], "--json", "--read-only")
    alter(home / "state.db", "UPDATE schema_version SET version = 99; ALTER TABLE messages ADD mood; CREATE TABLE t(x)")
    assert sweep(["history"], "--json", "--read-only") == before


@pytest.mark.parametrize("newer", [False, True])
def test_our_own_files_damaged_or_newer(sweep, home, newer):
    working = ("history", "monitor --line", "memory show", "savings", "checkpoint list")
    sweep([*working, "plugin install --replace-engine"])
    (home / "hermes-tui/seen-alerts.json").touch()
    for path in (home / "hermes-tui").rglob("*.db"):
        alter(path, "PRAGMA user_version = 99") if newer else path.write_bytes(b"junk" * 999)
    for path in (home / "hermes-tui").rglob("*.json"):
        path.write_text('{"format": 99}' if newer else "[" * 9999)
    durable = {name: (home / "hermes-tui" / name).read_bytes() for name in ("memory.db", "ledger.db")}
    memory = contents(home / "memories")[home / "memories/MEMORY.md"]
    assert [outcome.code for outcome in sweep(working).values()] == [0] * len(working)
    for outcome in sweep(("memory log", "memory undo", "doctor undo")).values():
        assert (outcome.code, "pgrade" in outcome.err or "aside" in outcome.err) == (2, True)
    assert durable == {name: (home / "hermes-tui" / name).read_bytes() for name in durable}
    assert (home / "memories/MEMORY.md").read_bytes() == memory


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
@pytest.mark.parametrize("replace", [lambda path: os.mkfifo(path), lambda path: path.symlink_to(path.name)])
def test_a_file_that_cannot_be_read_to_its_end_hangs_nothing(sweep, home, replace):
    names = ("config.yaml", "logs/agent.log", "cron/jobs.json", "memories/USER.md", "active_profile", ".env")
    for name in (*names, "hermes-tui/seen-alerts.json", "hermes-tui/cache/status-line.json"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).unlink(missing_ok=True)
        replace(home / name)
    outcomes = sweep(("monitor --line", "history", "history plan", "prompt", "doctor"))
    assert [outcome.code for outcome in outcomes.values()] == [0, 0, 0, 0, 1]
    assert "agent.log" in outcomes["history plan"].out


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        ("memory check", "[" * 50_000, "nest"),
        ("memory check", BOMB, "500,000 values"),
        ("memory check", None, "larger than 32 MB"),
        ("prompt --sizes", None, "larger than 32 MB"),
        ("prune", "[" * 50_000, "is not JSON"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_input_past_a_limit_is_refused(sweep, home, command, text, words):
    (home / "input").write_text(text or "")
    os.truncate(home / "input", len(text) if text else 32_000_001)
    (outcome,) = sweep([command + " {home}/input"]).values()
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("text", ["a: !!int {}", "a: !{} b", "target: {}\noperations: []"])
def test_an_error_that_quotes_a_file_masks_it(sweep, home, text):
    for name, command, code in (("input", "memory check {home}/input", 2), ("config.yaml", "memory show", 0)):
        (home / name).write_text(text.format(SECRET))
        assert sweep([command])[command].code == code


def test_a_damaged_probe_answer_is_asked_for_again(home, monkeypatch):
    entry = home / "answer.json"
    runner.cache_answer(Home(home), entry, '{"answer": 12}', on_disk=True)
    monkeypatch.setattr(runner, "_this_run", {})
    assert runner.cached_answer(entry) == '{"answer": 12}'
    entry.write_text(entry.read_text().replace(": 12", ": []"))
    assert runner.cached_answer(entry) is None


def test_advice_stops_at_its_limit_and_says_so(sweep, monkeypatch):
    monkeypatch.setattr("hermes_tui.engine.memory.advisor.advise.MOST_ENTRIES", 1)
    monkeypatch.setattr("hermes_tui.workbench.memory.overview.MOST_ENTRIES", 1)
    (outcome,) = sweep(["memory show"], "--json").values()
    assert [bool(entry["flags"]) for entry in outcome.json["memory"]["entries"]] == [True, False, False, False]
    assert "Only the first 1 entries" in outcome.out


def test_nothing_is_saved_that_could_not_be_undone(run, home):
    (home / "hermes-tui/memory.db").write_bytes(b"junk" * 999)
    (home / "memories/MEMORY.md").write_bytes(before := b"Uses uv.")
    outcome = run("--home", home, "memory", "apply", "-", stdin='{"operations": [{"action": "add", "content": "x"}]}')
    assert (outcome.code, "memory.db is damaged" in outcome.err) == (2, True)
    assert (home / "memories/MEMORY.md").read_bytes() == before
