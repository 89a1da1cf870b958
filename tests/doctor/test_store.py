import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hermes_tui.engine.doctor.store import StoreFacts, store_findings
from hermes_tui.hermes.store import health
from tests.support.builders import HomeBuilder
from tests.support.hermes import is_newer_hermes

FAKE = """#!{python}
import json, os, sqlite3, sys
if "--help" in sys.argv:
    sys.exit(print("usage: hermes sessions {{list,{commands}}}"))
os.chdir(os.environ["HERMES_HOME"])
json.dump(sys.argv[1:], open("ran.json", "w"))
print("rebuilding 50%", end="\\r")
{body}
"""


@pytest.fixture
def optimize(home, run, tmp_path):
    """Runs `store optimize` with a stand-in for a newer Hermes."""
    home.chat().filler(3)

    def run_with(body="", commands="optimize,optimize-storage", *flags):
        command = fake_hermes(tmp_path, body, commands)
        return run("--home", home.path, "--hermes", command, "store", "optimize", *flags)

    return run_with


def fake_hermes(folder, body="", commands="optimize,optimize-storage"):
    command = folder / "hermes"
    command.write_text(FAKE.format(python=sys.executable, body=body, commands=commands))
    command.chmod(0o700)
    return command


def ran(home):
    return json.loads((home.path / "ran.json").read_text()) if (home.path / "ran.json").exists() else None


def test_the_newer_command_is_preferred_and_its_progress_shown(home, optimize):
    (home.path / "active_profile").write_text("other")
    outcome = optimize()
    assert ran(home) == ["-p", "default", "sessions", "optimize-storage", "--yes"]
    assert outcome.code == 0 and "rebuilding 50%" in outcome.err and "1 session and 12 messages" in outcome.out


def test_without_room_there_is_no_vacuum(home, optimize, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    refused = optimize("", "optimize")
    assert refused.code == 1 and "vacuum needs" in refused.err and ran(home) is None
    assert optimize().code == 0 and ran(home)[-1] == "--no-vacuum"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("print('Error: optimization failed: disk full')", "disk full"),
        ("sys.exit(3)", "failed"),
        ("c = sqlite3.connect('state.db'); c.execute('DELETE FROM messages'); c.commit()", "it had 1 and 12"),
    ],
)
def test_a_failure_is_never_called_a_success(optimize, body, said):
    outcome = optimize(body)
    assert outcome.code == 1 and said in outcome.err


@pytest.mark.parametrize(("flag", "code"), [("--dry-run", 0), ("--read-only", 1)])
def test_looking_runs_nothing(home, optimize, flag, code):
    assert optimize("", "optimize", flag).code == code and ran(home) is None


def test_a_process_that_has_the_store_open_is_named_and_left_running(home, run, optimize):
    hold = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA user_version'); print(); input()"
    command = [sys.executable, "-u", "-c", hold, home.path / "state.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        outcome, listed = optimize(), run("--home", home.path, "store", "--json").json["holders"]
        assert holder.poll() is None
        holder.communicate(b"\n")
    assert outcome.code == 1 and f"pid {holder.pid}" in outcome.err and ran(home) is None
    assert [entry["pid"] for entry in listed] == [holder.pid]


def test_lock_errors_are_counted(home, run, problems):
    home.chat().turn("hi").log("run_agent", "Session DB append_message failed: database is locked", "WARNING")
    assert run("--home", home.path, "store", "--json").json["lock_errors"] == 1
    assert list(problems()) == ["store-locks"]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"free_bytes": 400_000_000}, "store-free-pages"),
        ({"wal_bytes": 300_000_000}, "store-wal"),
        ({"index_bytes": 700_000_000}, "store-index"),
        ({"disk_free_bytes": 10**9}, "store-room"),
    ],
)
def test_what_makes_a_store_unwell(change, kind):
    healthy = StoreFacts(10**9, 0, 0, 0, False, 22, 1, 1, 10**11)
    assert [found.kind for found in store_findings(replace(healthy, **change), [], [], 0, 0)] == [kind, "store"]


def test_a_large_store_is_counted_in_pages_and_its_index_estimated(tmp_path, monkeypatch):
    home = HomeBuilder(tmp_path, search_index=True)
    for number in range(5):
        chat = home.chat()
        for turn in range(12):
            chat.turn(*(" ".join(str(n**3 * (number + turn + side)) for n in range(700)) for side in (1, 99)))
    store = home.workbench().store
    exact = health.store_facts(store)
    monkeypatch.setattr(health, "MEASURED_UP_TO", 0)
    monkeypatch.setattr(health, "SESSIONS_PER_VISIT", 2)
    paged = health.store_facts(store)
    assert (paged.sessions, paged.messages, paged.index_estimated, exact.index_estimated) == (5, 120, True, False)
    assert paged.index_bytes == pytest.approx(exact.index_bytes, rel=0.25)


def test_isolate_refuses_a_folder_in_use(home, run, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/notes").write_text("mine")
    for folder in (tmp_path / "used", tmp_path / "used/notes", home.path / "inside"):
        assert run("--home", home.path, "store", "isolate", folder).code == 1
    assert [path.name for path in (tmp_path / "used").iterdir()] == ["notes"]


def fill_and_thin_out():
    from hermes_state import SessionDB

    store = SessionDB()
    for name in ("kept", "gone"):
        store.create_session(name, "cli")
        for number in range(20):
            store.append_message(name, "user", f"{name} {number} " * 2000)
    store.delete_session("gone")
    store.close()


@pytest.mark.hermes
def test_real_hermes_optimises_and_the_freed_space_is_real(hermes, run, monkeypatch):
    hermes.run(fill_and_thin_out)
    for name, value in hermes.environment().items():
        monkeypatch.setenv(name, value)

    def on_disk():
        return sum(path.stat().st_size for path in hermes.home.glob("state.db*") if path.suffix != ".db-shm")

    before = on_disk()
    result = run("--home", hermes.home, "--hermes", hermes.python, "store", "optimize", "--json").json
    command = "optimize-storage --yes" if is_newer_hermes() else "optimize"
    assert result["command"] == f"hermes sessions {command}" and result["after"]["messages"] == 20
    assert result["freed_bytes"] == before - on_disk() > 100_000


def work_and_log_in():
    from hermes_cli import auth
    from hermes_cli.config import load_config
    from hermes_state import SessionDB

    SessionDB().create_session("worker", "cli")
    with auth._auth_store_lock():
        auth._save_auth_store({"providers": {"mine": {"state": "refreshed"}}})
    return load_config()["model"]["default"]


@pytest.mark.hermes
def test_real_hermes_in_a_worker_home_shares_logins_but_not_the_store(hermes, home, run, tmp_path):
    home.chat().turn("hi")
    home.file("auth.json", "{}")
    home.file("skills/a/SKILL.md", "A")
    worker = tmp_path / "worker"
    assert run("--home", home.path, "store", "isolate", worker).code == 0
    assert hermes.at(worker).run(work_and_log_in) == "big"
    assert (home.path / "auth.lock").exists() and (worker / "auth.lock").is_symlink()
    assert "refreshed" in (home.path / "auth.json").read_text() and (worker / "auth.json").is_symlink()
    assert (worker / "skills/a/SKILL.md").read_text() == "A" and worker.stat().st_mode & 0o777 == 0o700
    for folder, is_worker in ((worker, True), (home.path, False)):
        with closing(sqlite3.connect(folder / "state.db")) as store:
            assert [name == "worker" for (name,) in store.execute("SELECT id FROM sessions")] == [is_worker]
