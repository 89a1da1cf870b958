"""Passes and background summaries in real Hermes."""

import json
import os
import shutil
from itertools import pairwise

import pytest

from hermes_tui.engine.pruning.arrival import pruned_id
from hermes_tui.ledger.audits import read_audits
from hermes_tui.ledger.savings import read_savings

from ..support.hermes import Hermes
from ..support.plugin import deferred, install_plugin, plugin_warnings, prose, slash
from ..support.recorder import record
from ..support.scripted_model import Refusal, ScriptedModel, call
from .talk import source

SEEDS = os.environ.get("HERMES_TUI_TEST_SEEDS", "1").split()
RULE = "Never run migrations against the tenant-7 database."
HANDOFF = (
    "## Goal\nTidy the tally service.\n## User instructions\nNone.\n## Current state\nNotes were read.\n"
    "## Key facts\nNone.\n## Next step\nGo on."
)


def statuses(run, home):
    return [entry["status"] for entry in run("--home", home, "history", "--json").json["compactions"]]


def summary_calls(recording):
    return sum(not request["turn"] for request in recording.requests)


def finish_background():
    import harness_agent
    from hermes_plugins.hermes_tui.plugin.aging.background import SummaryState
    from hermes_plugins.hermes_tui.plugin.entry import loaded

    if thread := loaded.conversations.get(harness_agent.current.agent.session_id).state(SummaryState).thread:
        thread.join()


@pytest.mark.parametrize("seed", map(int, SEEDS))
@pytest.mark.slow
def test_a_long_run_needs_half_the_summaries_and_keeps_its_cache(tmp_path, hermes, run, seed):
    stock = record(Hermes(tmp_path / "stock"), seed=seed, turns=24)
    ledger = install_plugin(hermes, prune=True)
    ours = record(hermes, seed=seed, turns=24)
    assert 2 * summary_calls(ours) <= summary_calls(stock)
    turns = [request for request in ours.requests if request["turn"]]
    breaks = sum(later["cached_tokens"] < earlier["prompt_tokens"] for earlier, later in pairwise(turns))
    aged = [saving for saving in read_savings(ledger) if saving.stage == "age"]
    assert aged
    assert all(saving.sent_at for saving in aged)
    shutil.rmtree(hermes.home / "hermes-tui")
    found = statuses(run, hermes.home)
    assert (found[0], found.count("ok"), len(found)) == ("pruned", summary_calls(ours), breaks)
    assert not plugin_warnings(hermes)


def read_a_module(agent, path):
    path.write_text(source(f"long_{path.stem}" * 20, 33))
    return agent.say(f"Read {path.name}.", call("read_file", path=str(path)), prose(12_000))


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.slow
def test_sweeps_in_manual_mode_are_known_for_passes(hermes, model, run, in_place):
    ledger = install_plugin(hermes, prune=True, guard=True)
    config = {"compression": {"in_place": in_place, "protect_last_n": 1, "target_ratio": 0.1, "tail_mode": "legacy"}}
    with hermes.agent(model, config=config) as agent:
        agent.say("Hello.")
        agent.run(slash, "/workbench manual on")
        assert agent.run(slash, "/workbench sweep").startswith("Nothing to sweep")
        assert "changed" in agent.run(slash, "/workbench sweep", known=False)
        assert "off: no auxiliary model" in agent.run(slash, "/workbench index")
        read_a_module(agent, hermes.project / "a.py")
        swept = agent.say("Sweep.", deferred("workbench", action="sweep"), "Swept.")["messages"]
        read_a_module(agent, hermes.project / "b.py")
        assert "1 outline" in agent.run(slash, "/workbench sweep")
        session_id = read_a_module(agent, hermes.project / "c.py")["session_id"]
    # A gateway reloads the history for every message, and the copies then keep their old times.
    with hermes.agent(model, session_id=session_id) as agent:
        assert "1 outline" in agent.run(slash, "/workbench sweep")
        name = pruned_id(next(row["content"] for row in swept if row["role"] == "tool"))
        back = agent.say("Get it back.", deferred("workbench", action="original", id=name), "Here.")["messages"]
    assert "value += rows[9] * 9" in back[-2]["content"]
    assert len(model.turns) == len(model.requests)
    audits = read_audits(ledger)
    assert [(audit.path, audit.reason, audit.status) for audit in audits] == [("aging", "sweep", "pruned")] * 3
    assert "outline" in {message.reason for message in audits[0].messages}
    shutil.rmtree(hermes.home / "hermes-tui")
    assert statuses(run, hermes.home) == ["pruned"] * 3
    assert run("--home", hermes.home, "monitor", "--once", "--json").json["alerts"] == []
    assert not plugin_warnings(hermes)


def talk_until_compacted(agent, until=lambda: False):
    """Prose, which no pass can shorten."""
    agent.say(f"Hello. {RULE}")
    for number in range(20):
        messages = agent.say(f"Tell me part {number}.", f"Part {number}. {prose(16_500)}")["messages"]
        agent.run(finish_background)
        if until() or any("CONTEXT COMPACTION" in row["content"] for row in messages):
            return messages
    raise AssertionError("never compacted")


def auxiliary(server):
    route = {"provider": "custom", "model": "small", "base_url": server.url, "api_key": "local"}
    return {"auxiliary": {"compression": {**route, "context_length": 64_000}}}


def test_a_background_summary_outlives_a_restart_and_is_guarded(hermes, model, run):
    ledger = install_plugin(hermes, prune=True, guard=True, prune_background_at=0.7)
    with ScriptedModel(HANDOFF) as small:
        with hermes.agent(model, config=auxiliary(small)) as agent:
            talk_until_compacted(agent, until=lambda: small.requests)
            assert "ready: Tidy the tally service." in agent.run(slash, "/workbench index")
            session_id = agent.say("Wait.")["session_id"]
        with hermes.agent(model, session_id=session_id) as agent:
            messages = talk_until_compacted(agent)
            assert "used: Tidy" in agent.run(slash, "/workbench index")
            assert agent.run(slash, "/workbench index 1") == HANDOFF
    assert (len(small.requests), len(model.requests)) == (1, len(model.turns))
    assert HANDOFF in messages[0]["content"]
    assert RULE in json.dumps(model.turns[-1].body)
    assert [(audit.path, audit.status) for audit in read_audits(ledger)] == [("background", "ok")]
    assert statuses(run, hermes.home) == ["ok"]
    assert not plugin_warnings(hermes)


@pytest.mark.slow
def test_a_failing_auxiliary_model_never_hands_over_to_the_main_one(hermes, model):
    install_plugin(hermes, prune=True, prune_background_at=0.7)
    with ScriptedModel(Refusal(402, "out of credits")) as small, hermes.agent(model, config=auxiliary(small)) as agent:
        talk_until_compacted(agent, until=lambda: small.requests)
        assert "auxiliary model failed" in agent.run(slash, "/workbench status")
        agent.run(_name_the_main_model)
        assert "off: the auxiliary model is the main one" in agent.run(slash, "/workbench index")
    assert (len(small.requests), len(model.requests)) == (1, len(model.turns))


def _name_the_main_model():
    from hermes_cli.config import load_config, save_config

    config = load_config()
    config["auxiliary"]["compression"] = {"provider": "auto", "model": "scripted"}
    save_config(config)
