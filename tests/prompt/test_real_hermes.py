"""Predictions against the requests that the real `hermes` command sends."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from hermes_tui.engine.prompt.sections import split_prompt
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tokenizer import count_tokens
from tests.advisor.interpreters import fenced_python
from tests.support.hermes import Hermes, is_newer_hermes
from tests.support.installs import remove_name, source_install
from tests.support.scripted_model import ScriptedModel

pytestmark = pytest.mark.hermes


class Setting:
    def __init__(self, folder, model, vocabulary):
        self.hermes, self.model, self.vocabulary = Hermes(folder), model, vocabulary
        self.hermes.use_model(model)
        self.starts = folder / "starts"
        server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py")), str(self.starts)]}
        self.hermes.configure({"mcp_servers": {"team-wiki": server}, "mcp_discovery_timeout": 60})
        (self.hermes.project / "AGENTS.md").write_text("Run the tests.\n")
        for name in ("work/sql-review", "travel/trip-planner"):
            skill = self.hermes.home / "skills" / name / "SKILL.md"
            skill.parent.mkdir(parents=True)
            skill.write_text(f"---\nname: {skill.parent.name}\ndescription: Steps for {name}.\n---\nFollow them.\n")
        self.first = self.hello()

    def hello(self):
        done = self.hermes.cli("chat", "-Q", "-q", "hello")
        assert done.returncode == 0, done.stderr
        return self.model.turns[-1].body

    def tokens(self, body):
        bench = open_workbench(self.hermes.home, tokenizer_file=self.vocabulary)
        texts = [body["messages"][0]["content"], json.dumps(body["tools"], ensure_ascii=False)]
        return count_tokens(bench, texts).total.value


@pytest.fixture(scope="module")
def real(tmp_path_factory, vocabulary):
    with ScriptedModel() as model:
        yield Setting(tmp_path_factory.mktemp("real"), model, vocabulary)


@pytest.fixture
def prompt(real, run, monkeypatch):
    monkeypatch.setenv("HOME", str(real.hermes.folder))
    options = ["--home", real.hermes.home, "--hermes", real.hermes.python, "--tokenizer", real.vocabulary]
    return lambda *args: run(*options, "prompt", *args, "--json").json


def usable_tools(body):
    tools = {tool["function"]["name"]: tool["function"]["description"] for tool in body["tools"]}
    return {*tools, *re.findall(r"^- (\w+):", tools.get("tool_search", ""), re.MULTILINE)}


def files_of(home):
    found = (p for p in home.rglob("*") if "hermes-tui" not in p.parts and not p.name.startswith("state.db-"))
    return {path: path.read_bytes() if path.is_file() else None for path in found}


def test_the_probe_sees_what_hermes_sends_and_changes_nothing(real, prompt):
    before = files_of(real.hermes.home)
    report = prompt("--fresh", "--cwd", real.hermes.project)
    sent = {tool["name"] for tool in report["tools"] if tool["sent"]}
    assert sent == {tool["function"]["name"] for tool in real.first["tools"]}
    assert {tool["name"] for tool in report["tools"]} == usable_tools(real.first)
    # Newer builds word the skills section differently for a one-shot run, which `hello` is.
    sections = split_prompt(real.first["messages"][0]["content"])
    system = "".join(section.text for section in sections if section.bucket != "skills")
    weighed = sum(bucket["tokens"] for bucket in report["buckets"] if bucket["id"] != "skills")
    assert weighed == pytest.approx(real.tokens({**real.first, "messages": [{"content": system}]}), rel=0.01)
    assert [server["name"] for server in report["mcp_servers"]] == ["team-wiki"]
    idle = prompt("cut", "--toolset", report["not_sent"][0])
    assert (idle["saved_tokens"], idle["diff"]) == (0, "")
    assert files_of(real.hermes.home) == before


@pytest.mark.parametrize(
    "cuts",
    [
        ["--toolset", "memory,session_search,file,terminal"],
        pytest.param(["--skill", "trip-planner"], marks=pytest.mark.slow),
        pytest.param(["--mcp", "team-wiki", "--platform", "cli"], marks=pytest.mark.slow),
    ],
    ids=lambda cuts: cuts[0],
)
def test_a_cut_saves_what_it_promises_and_names_what_leaves(real, prompt, cuts):
    plan = prompt("cut", *cuts, "--apply")
    try:
        after = real.hello()
    finally:
        prompt("undo")
    actual = real.tokens(real.first) - real.tokens(after)
    assert actual > 0 and plan["saved_tokens"] == pytest.approx(actual, rel=0.03)
    assert set(plan["tools"]) == usable_tools(real.first) - usable_tools(after)
    assert plan["every_platform"] == (["trip-planner"] if "--skill" in cuts else [])


def test_read_only_starts_no_server(real, prompt):
    starts = real.starts.read_text()
    report = prompt("--read-only")
    assert real.starts.read_text() == starts
    if is_newer_hermes():
        assert [server["name"] for server in report["mcp_servers"]] == ["team-wiki"]
    else:
        assert "The MCP server team-wiki was not started, so its cost is unknown." in report["notes"]


@pytest.mark.slow
def test_a_name_that_hermes_has_moved_costs_one_figure(real, run, tmp_path):
    python = fenced_python(tmp_path / "python")
    remove_name(python, "tools.mcp_tool_discovery:register_mcp_servers", "tools.mcp_tool:register_mcp_servers")
    home = tmp_path / "home"
    home.mkdir()
    shutil.copy(real.hermes.home / "config.yaml", home)
    report = run("--home", home, "--hermes", python, "prompt", "--fresh", "--json").json
    assert "terminal" in [cut["name"] for cut in report["cuts"]] and not report["problems"]
    assert any("could not be asked about its MCP servers" in note for note in report["notes"])


def test_a_source_install_has_no_venv(hermes, model, run, monkeypatch):
    hermes.use_model(model)
    command = source_install(hermes)
    monkeypatch.setenv("HOME", str(hermes.folder))
    monkeypatch.setenv("PATH", f"{command.parent}:{os.environ['PATH']}")
    assert run("prompt", "cut", "--toolset", "delegation", "--json").json["confirmed"]
    assert run("plugin", "install", "--guard", "--json").json["verified"]


@pytest.mark.slow
def test_what_is_switched_back_on_is_sent_again_at_the_price_shown(real, prompt):
    prompt("cut", "--toolset", "file", "--skill", "trip-planner", "--mcp", "team-wiki", "--platform", "cli", "--apply")
    try:
        without = real.hello()
        plan = prompt("cut", "--restore", "file,trip-planner,team-wiki", "--apply")
        after = real.hello()
    finally:
        prompt("undo")
        prompt("undo")
    assert usable_tools(after) == usable_tools(real.first) and "trip-planner" in after["messages"][0]["content"]
    assert set(plan["gained_tools"]) == usable_tools(after) - usable_tools(without)
    assert plan["saved_tokens"] == pytest.approx(real.tokens(without) - real.tokens(after), rel=0.03)


@pytest.mark.slow
def test_a_tool_is_deferred_and_another_sent_in_full(real, prompt):
    if not is_newer_hermes():
        assert not [switch for switch in prompt()["switches"] if switch["kind"] == "tool"]
        return
    plan = prompt("cut", "--defer", "execute_code", "--restore", "session_search", "--apply")
    try:
        after = real.hello()
    finally:
        prompt("undo")
    before, sent = ({tool["function"]["name"] for tool in body["tools"]} for body in (real.first, after))
    assert (before - sent, sent - before) == ({"execute_code"}, {"session_search"})
    assert usable_tools(after) == usable_tools(real.first)
    assert plan["saved_tokens"] == pytest.approx(real.tokens(real.first) - real.tokens(after), abs=10)
