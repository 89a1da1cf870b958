"""Predictions against the requests that the real `hermes` command sends."""

import json
import sys
from pathlib import Path

import pytest

from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tokenizer import count_tokens
from tests.support.hermes import Hermes
from tests.support.scripted_model import ScriptedModel

pytestmark = pytest.mark.hermes


class Setting:
    def __init__(self, folder, model, vocabulary):
        self.hermes, self.model, self.vocabulary = Hermes(folder), model, vocabulary
        self.hermes.use_model(model)
        server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]}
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


def files_of(home):
    found = (p for p in home.rglob("*") if "hermes-tui" not in p.parts and not p.name.startswith("state.db-"))
    return {path: path.read_bytes() if path.is_file() else None for path in found}


def test_the_probe_sees_what_hermes_sends_and_changes_nothing(real, prompt):
    before = files_of(real.hermes.home)
    report = prompt("--fresh", "--cwd", real.hermes.project)
    assert {tool["name"] for tool in report["tools"]} == {tool["function"]["name"] for tool in real.first["tools"]}
    assert report["total_tokens"] == pytest.approx(real.tokens(real.first), rel=0.01)
    assert [server["name"] for server in report["mcp_servers"]] == ["team-wiki"]
    assert "web" in report["not_sent"]
    idle = prompt("cut", "--toolset", "web")
    assert (idle["saved_tokens"], idle["diff"]) == (0, "")
    assert files_of(real.hermes.home) == before


@pytest.mark.parametrize(
    "cuts",
    [["--toolset", "memory,session_search,file"], ["--skill", "trip-planner"], ["--mcp", "team-wiki"]],
    ids=lambda cuts: cuts[0],
)
def test_a_cut_saves_what_it_promises(real, prompt, cuts):
    predicted = prompt("cut", *cuts, "--apply")["saved_tokens"]
    try:
        actual = real.tokens(real.first) - real.tokens(real.hello())
    finally:
        prompt("undo")
    assert actual > 0 and predicted == pytest.approx(actual, rel=0.03)
