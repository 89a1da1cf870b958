"""What a release stored opens whole, and its copy of the plugin can still write beside us."""

import json

import pytest
import yaml

from hermes_tui.ledger.audits import once_carried, read_audits
from hermes_tui.ledger.captures import captured_tools
from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.savings import read_manual, read_savings
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.live.seen import SeenAlerts
from tests.released import surface
from tests.support.plugin import compress, plugin_warnings, slash
from tests.support.scripted_model import call

RULE = "Never run migrations against the tenant-7 database."


@pytest.fixture(params=surface.RELEASES, ids=lambda release: release.name)
def home(request, tmp_path):
    surface.unpack(request.param, tmp_path / "released")
    return tmp_path / "released/used"


@pytest.fixture
def ask(run, home):
    def answer(*args):
        outcome = run("--home", home, *args, "--json")
        assert outcome.out, outcome.err
        return outcome.json

    return answer


def config_of(home):
    return yaml.safe_load((home / "config.yaml").read_text("utf-8"))


def test_memory_versions_dismissals_and_undo(ask, home):
    versions = [version for version in ask("memory", "log")["versions"] if version["target"] == "memory"]
    assert [(version["id"], version["chars"]) for version in versions] == [(3, 90), (2, 68), (1, 91)]
    assert "The café opens at 7." in [entry["text"] for entry in ask("memory", "lost")["entries"]]
    assert not any(entry["flags"] for entry in ask("memory", "show")["memory"]["entries"])
    assert ask("memory", "undo")["written"] and ask("memory", "undo")["written"]
    assert (home / "memories/MEMORY.md").read_text("utf-8").split("\n§\n") == [
        *("Deploys go through staging.", "Deploys go through staging!", "The café opens at 7.", "Uses uv."),
    ]


def test_config_changes_and_their_prediction(ask, home):
    assert ask("prompt")["last_cut"]["predicted_tokens"] > 0
    ask("prompt", "undo")
    assert "disabled" not in config_of(home)["skills"]
    ask("doctor", "undo")
    assert config_of(home)["compression"]["summary_model"] == "small"


def test_a_mnemosyne_change(ask):
    assert "Sam keeps bees [two hives]" in json.dumps(ask("memory", "mnemosyne", "undo"))


def test_the_ledger(ask, home):
    ledger = Ledger(home)
    audits = read_audits(ledger)
    assert [(audit.path, audit.status, len(audit.messages)) for audit in audits] == [
        ("aging", "pruned", 19),
        ("built-in", "ok", 28),
    ]
    assert once_carried(ledger, [RULE]) == [RULE]
    assert read_manual(ledger, [audits[0].session_id])
    assert "terminal" in json.dumps(captured_tools(ledger, audits[0].session_id))
    savings = ask("savings")
    assert savings["saved_tokens"] == 5165
    originals = json.dumps([ask("savings", "show", cut["id"]) for cut in savings["largest"]])
    assert "step 1500 ok" in originals and "value += rows[9] * 9" in originals


def test_the_marks_in_stored_history_need_no_ledger(ask, home):
    (home / "hermes-tui/ledger.db").unlink()
    compactions = {entry["id"]: entry["status"] for entry in ask("history")["compactions"]}
    assert compactions == {"c20": "pruned", "c51": "ok"}
    shown = ask("history", "show", "c51")
    assert RULE not in shown["summary"]
    assert RULE not in json.dumps(shown["missing"])


def test_checkpoints_and_seen_alerts(ask, home):
    listed = ask("checkpoint", "list")
    assert (len(listed["checkpoints"]), listed["unreadable"]) == (13, [])
    assert ask("checkpoint", "show", listed["checkpoints"][0]["id"])["current_task"] == "Read c.py."
    seen = SeenAlerts(open_workbench(home))
    seen.read()
    assert list(seen.ids) == ["an alert"]


def test_its_install_can_be_upgraded_and_removed(ask, home):
    status = ask("plugin", "status")
    assert status["installed"] and status["enabled"]
    ask("plugin", "install", "--guard")
    assert not ask("plugin", "status")["stale"]
    assert ask("plugin", "uninstall")["removed"]
    assert not (home / "plugins/hermes-tui").exists()
    assert "hermes-tui" not in json.dumps(config_of(home).get("context"))
    assert len(read_audits(Ledger(home))) == 2


@pytest.mark.slow
def test_its_plugin_still_writes_to_a_ledger_that_we_have_written(ask, home, hermes, model):
    with Ledger(home).writing():
        pass
    (home / "state.db").unlink()
    hermes = hermes.at(home)
    with hermes.agent(model) as agent:
        for number in range(8):
            agent.say(f"Tell me part {number}.", "And so on. " * 1500)
        agent.say("Build it.", call("terminal", command="seq -f 'unit %g ok' 1 3000"), "Built.")
        agent.run(compress)
    assert len(read_audits(Ledger(home))) == 3
    assert len(ask("savings")["largest"]) == 3
    assert not plugin_warnings(hermes)


def test_an_upgraded_plugin_gives_back_what_its_passes_cut(ask, home, hermes, model):
    ask("plugin", "enable")
    (aged,) = (saving for saving in read_savings(Ledger(home)) if saving.stage == "age")
    hermes = hermes.at(home)
    with hermes.agent(model, session_id=aged.session_id) as agent:
        agent.say("Go on.", "Done.")
        assert "value += rows[9] * 9" in agent.run(slash, f"/workbench original {aged.original_id} 1-40")
    assert not plugin_warnings(hermes)
