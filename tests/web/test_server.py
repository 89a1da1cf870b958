"""Who gets the page, and how `serve` starts and stops."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest

from hermes_tui.web.server import MOST_STREAMS
from tests.savings.support import record


@contextmanager
def ask(server, path, method="GET", **headers):
    with closing(HTTPConnection(*server.server_address, timeout=60)) as connection:
        connection.request(method, path.format(token=server.token), headers=headers)
        with connection.getresponse() as response:
            yield response


def status(*args, **headers):
    with ask(*args, **headers) as response:
        return response.status


def states(stream, name):
    for line in stream:
        if line == f"event: {name}\n".encode():
            yield json.loads(stream.readline().removeprefix(b"data: "))


def test_only_the_token_and_a_local_host_name_open_it(server):
    assert server.server_address[0] == "127.0.0.1" and len(server.token) >= 32
    assert [status(server, "/{token}/", Host=host) for host in ("localhost:9000", "127.0.0.1")] == [200, 200]
    for host in ("other.example", "localhost.other.example", "localhost:1@other.example", ""):
        assert status(server, "/{token}/events", Host=host) == 403
    for path in ("/", "/events", "/page.js", "/messages/1", "/{token}x/", f"/{server.token[:-1]}/events"):
        assert status(server, path) == 403
    assert [status(server, path) for path in ("/{token}", "/{token}/../server.py")] == [302, 404]
    assert [status(server, "/{token}/messages/" + row) for row in ("1", "x", "9" * 30)] == [404] * 3
    assert status(server, "/{token}/", "POST") == 501


def test_streams_are_bounded_and_the_page_still_loads(server):
    with ExitStack() as stack:
        streams = [stack.enter_context(ask(server, "/{token}/events")) for _ in range(MOST_STREAMS + 1)]
        assert [stream.status for stream in streams] == [200] * MOST_STREAMS + [503]
        assert status(server, "/{token}/") == 200


def test_new_savings_are_streamed(home, server):
    record(home, "one", 100)
    with ask(server, "/{token}/events") as stream:
        news = states(stream, "savings")
        assert next(news)["saved_tokens"] == 100
        record(home, "one", 50)
        assert next(news)["saved_tokens"] == 150


def test_a_damaged_store_is_named(home, server):
    home.file("state.db", "rubbish" * 999)
    for sidecar in home.path.glob("state.db-*"):
        sidecar.unlink()
    for name in ("live", "savings"):
        with ask(server, "/{token}/events") as stream:
            assert "damaged" in next(states(stream, name))["problems"][0]


def test_a_port_in_use_is_one_clear_error(home, server, run):
    outcome = run("--home", home.path, "serve", "--port", server.server_address[1])
    assert outcome.code == 2 and "cannot be used" in outcome.err


@pytest.fixture
def start(home):
    started = []

    def start(*args):
        command = [sys.executable, "-m", "hermes_tui", "--home", home.path, "serve", "--json", *args]
        started.append(process := subprocess.Popen(command, stdout=subprocess.PIPE))
        return process, json.loads(process.stdout.readline())["url"]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_status_and_stop_go_by_the_lock(home, run, start, monkeypatch):
    def serve(*args):
        return run("--home", home.path, "serve", *args)

    killed, _ = start()
    killed.kill()
    killed.wait()
    assert serve("--status", "--json").json == {"running": False, "url": None}

    process, url = start()
    assert serve("--status").out.strip() == url
    monkeypatch.setattr("click.launch", (opened := []).append)
    assert serve("--status", "--open").code == 0 and opened == [url]
    assert (home.path / "hermes-tui" / "dashboard.url").stat().st_mode & 0o777 == 0o600
    assert serve("--only").code == 1 and serve("--status").out.strip() == url
    assert "has stopped" in serve("--stop").out and process.wait(60) == 0
    assert "not running" in serve("--stop").out


def test_read_only_writes_nothing(home, start):
    process, _ = start("--read-only")
    process.terminate()
    assert process.wait(60) == 0 and not (home.path / "hermes-tui").exists()
