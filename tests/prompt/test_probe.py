"""The runner, with small scripts on our own interpreter in place of Hermes."""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from hermes_tui.engine.conversation.sessions import Session
from hermes_tui.engine.errors import RefusedError, WorkbenchError
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.install import Install, NoHermesError, find_install
from hermes_tui.hermes.log import Log, failed_checks
from hermes_tui.hermes.probe import runner
from hermes_tui.hermes.probe.process import stop_probes
from hermes_tui.hermes.probe.runner import Probe, ProbeError

PRELUDE = "import os, socket, subprocess, sys, time\nfrom pathlib import Path\nhome = Path(os.environ['HERMES_HOME'])\n"


def write(path, text="", mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


@pytest.fixture
def probe(tmp_path):
    for name in ("config.yaml", "state.db", "skills/a/SKILL.md", "plugins/p/data.db"):
        write(tmp_path / "home" / name, "real: 1")
    return Probe(Install(Path(sys.executable)), Home(tmp_path / "home"))


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "SCRIPTS", tmp_path)
    return lambda *body: write(tmp_path / "job.py", PRELUDE + "\n    ".join(["def run(a):", *body])).stem


def test_the_mirror_has_no_store_and_writes_do_not_come_through(probe, script):
    job = script(
        "print('noise'); (home / 'skills/a/SKILL.md').write_text('changed')",
        "return [(home / 'config.yaml').read_text(), [p.name for p in home.rglob('*.db')], str(home)]",
    )
    assert probe.run(job, config_text="other: 2") == ["other: 2", [], str(probe.home.path)]
    assert (probe.home.path / "skills/a/SKILL.md").read_text() == "real: 1"


@pytest.mark.parametrize("change", ["write_text('x')", "unlink()", "rename(home / 'x')"])
def test_a_real_path_cannot_be_changed(probe, script, change):
    with pytest.raises(ProbeError, match="only to a scratch folder"):
        probe.run(script(f"Path(a['path']).{change}"), {"path": str(probe.home.config_file)})
    assert probe.home.config_file.read_text() == "real: 1"


def test_connections_need_the_opt_in(probe, script):
    job = script("socket.create_connection(('127.0.0.1', a['port'])).close()", "return 'reached'")
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments = {"port": server.getsockname()[1]}
        for offline in (probe.run, probe.run_on_real_home):
            with pytest.raises(ProbeError, match="offline"):
                offline(job, arguments)
        assert probe.run_online(job, arguments) == "reached"


def test_a_refreshed_login_reaches_the_real_home(probe, script):
    login = write(probe.home.path / "auth.json", "old")
    job = script("(home / 'auth.json').write_text('new')")
    replace(probe, read_only=True).run_online(job)
    assert login.read_text() == "old"
    replace(probe, home=Home(write(probe.home.path / "profiles/p/SOUL.md").parent)).run_online(job)
    assert login.read_text() == "old"
    probe.run_online(job)
    assert login.read_text() == "new"


def test_the_real_home_is_refused_when_read_only(probe, script):
    job = script("(home / 'made').touch()")
    with pytest.raises(RefusedError):
        replace(probe, read_only=True).run_on_real_home(job)
    probe.run_on_real_home(job)
    assert (probe.home.path / "made").exists()


def test_children_are_ended_and_time_is_limited(probe, script):
    start = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], start_new_session=True)"
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        child = psutil.Process(probe.run(script(f"return {start}.pid")))
        child.wait(0.5)
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if "import time; time.sleep(600)" in (p.info["cmdline"] or ())
    ]
    with pytest.raises(ProbeError, match="did not answer within"):
        replace(probe, seconds=0.2).run(script("time.sleep(600)"))


def test_quitting_ends_a_probe_and_removes_its_mirror(probe, script, tmp_path):
    os.mkfifo(signal := tmp_path / "started")
    job = script("Path(a['signal']).write_text(os.getcwd())", "time.sleep(600)")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(probe.run_online, job, {"signal": str(signal)})
        scratch = Path(signal.read_text())
        stop_probes()
        assert not scratch.exists() and isinstance(running.exception(), ProbeError)


def test_answers_are_cached_until_an_input_changes(probe, script):
    job = script("return time.time_ns()")
    first = probe.run(job)
    runner._this_run.clear()
    assert probe.run(job) == first
    write(probe.home.path / "skills/b/SKILL.md", "new")
    second = probe.run(job)
    assert first != second != probe.run(job, refresh=True)


def test_secrets_and_read_only_keep_the_cache_off_the_disk(probe, script):
    write(probe.home.path / ".env", "SHOP_TOKEN=plainwordsonly\nHERMES_HOME=/elsewhere\n")
    assert "HERMES_HOME" not in probe.run(script("return (home / '.env').read_text().replace('=', ' ')"))
    probe.run(script("return {'memory': 'The key is sk-proj-Zq81mXv04LbT7wKe92RdHs65'}"))
    replace(probe, read_only=True).run(script("return 1"))
    assert not probe.home.our_folder.exists()


def test_hermes_is_found_by_command_python_folder_wrapper_or_path(tmp_path, monkeypatch):
    home, python = Home(tmp_path / "home"), write(tmp_path / "my agent/venv/bin/python")
    command = write(python.with_name("hermes"), f'#!/bin/sh\n\'\'\'exec\' "{python}" "$0" "$@"\n')
    wrapper = write(tmp_path / "bin/hermes", f'#!/usr/bin/env bash\nunset PYTHONPATH\nexec "{command}" "$@"\n')
    for named in (python, command, wrapper, tmp_path / "my agent", tmp_path / "my agent/venv"):
        assert find_install(home, named).python == python
    with pytest.raises(WorkbenchError, match="is not Hermes"):
        find_install(home, write(tmp_path / "notes.txt"))
    monkeypatch.setattr("hermes_tui.hermes.install._SYSTEM_FOLDERS", ())
    with pytest.raises(NoHermesError):
        find_install(home)
    installed = write(home.path / "hermes-agent/.venv/bin/python")
    assert find_install(home).python == installed
    monkeypatch.setenv("PATH", str(wrapper.parent))
    assert find_install(home) == Install(python, wrapper)


def test_a_managed_launcher_is_asked_for_its_paths(tmp_path):
    argv = json.dumps([sys.executable, "-m", "site"])
    launcher = write(tmp_path / "hermes", f"#!/bin/sh\n# hermes_bootstrap\necho '{argv}'\n")
    found = find_install(Home(tmp_path), launcher)
    assert found.python == Path(sys.executable) and str(Path(psutil.__file__).parents[1]) in found.import_paths


def test_failed_checks_belong_to_the_conversation_that_follows_them(tmp_path):
    said = ["check_fn old returned False", "conversation turn: session=a ", "check_fn cron returned False;"]
    said += ["conversation turn: session=b ", "check_fn later returned False", "conversation turn: session=b "]
    log = write(tmp_path / "agent.log", "".join(f"2026-01-01 00:00:0{n},000 INFO x: {s}\n" for n, s in enumerate(said)))
    assert failed_checks(Log(log, 0), Session("b", started_at=1_767_225_603)) == {"cron"}
