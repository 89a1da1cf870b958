"""Background summaries in real Hermes."""

import json

import pytest

from hermes_tui.ledger.audits import read_audits

from ..support.plugin import install_plugin, plugin_warnings, prose, slash
from ..support.scripted_model import Refusal, ScriptedModel

RULE = "Never run migrations against the tenant-7 database."
HANDOFF = (
    "## Goal\nTidy the tally service.\n## User instructions\nNone.\n## Current state\nNotes were read.\n"
    "## Key facts\nNone.\n## Next step\nGo on."
)


def statuses(run, home):
    return [entry["status"] for entry in run("--home", home, "history", "--json").json["compactions"]]


def finish_background():
    import harness_agent
    from hermes_plugins.hermes_tui.plugin.aging.background import SummaryState
    from hermes_plugins.hermes_tui.plugin.entry import loaded

    if thread := loaded.conversations.get(harness_agent.current.agent.session_id).state(SummaryState).thread:
        thread.join()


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


@pytest.mark.slow
def test_a_background_summary_outlives_a_restart_and_is_guarded(hermes, model, run):
    ledger = install_plugin(hermes, prune=True, guard=True, prune_background_summaries=True, prune_background_at=0.7)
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
    install_plugin(hermes, prune=True, prune_background_summaries=True, prune_background_at=0.7)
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
