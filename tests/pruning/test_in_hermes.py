"""Pruning on arrival inside real Hermes."""

import json
import re
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

from hermes_tui.engine.pruning.arrival import pruned_id
from hermes_tui.ledger.originals import each_original
from hermes_tui.ledger.savings import read_savings
from tests.support.plugin import compress, deferred, install_plugin, plugin_warnings, prose, slash
from tests.support.scripted_model import call

LOG = "".join(
    f"10:00:{n % 60:02} " + ("ERROR batch 250 rejected\n" if n == 250 else f"INFO posted batch {n} to the ledger\n")
    for n in range(450)
)


def cat():
    return call("terminal", command="cat worker.log")


def last_result(model):
    return next(m["content"] for m in reversed(model.turns[-1].body["messages"]) if m["role"] == "tool")


def ask(agent, model, step):
    agent.say("Go on.", step, "Done.")
    return last_result(model)


def fetch(name, **more):
    return deferred("workbench", action="original", id=name, **more)


def ask_as_child(session_id, copied, name):
    """A branch starts with copies of its parent's rows, and a subagent with none."""
    import harness_agent
    from hermes_plugins.hermes_tui.plugin import entry
    from tools.registry import registry

    parent = harness_agent.current.agent
    store = entry.loaded.conversations.get(session_id).store = parent._session_db
    store.create_session(session_id, "cli", parent_session_id=parent.session_id)
    for content in copied:
        store.append_message(session_id, "tool", content, tool_call_id="call_1")
    return registry.dispatch("workbench", {"action": "original", "id": name}, session_id=session_id)


def test_a_result_is_cut_counted_and_given_back(hermes, model):
    ledger = install_plugin(hermes, prune=True, prune_keep_requests=100)
    (hermes.project / "worker.log").write_text(LOG)
    with hermes.agent(model) as agent:
        sent = ask(agent, model, cat())
        name = pruned_id(sent)
        assert "batch 250 rejected" in sent and "batch 400 " not in sent and json.loads(sent)["exit_code"] == 0

        first = json.loads(ask(agent, model, fetch(name)))["result"]
        page, offset = re.fullmatch(r"(?s)(.*)\n\[[\d,]+ more characters: offset=(\d+)\]", first).groups()
        assert page + json.loads(ask(agent, model, fetch(name, offset=int(offset))))["result"] == LOG.strip()
        assert "401: 10:00:40 INFO posted batch 400" in ask(agent, model, fetch(name, text="BATCH 400"))

        script = "from hermes_tools import terminal\nprint(len(terminal('cat worker.log')['output']))"
        assert str(len(LOG.strip())) in ask(agent, model, call("execute_code", code=script))

        (saving,) = read_savings(ledger)
        (original,) = each_original(ledger)
        assert saving.sent_at and saving.project == str(hermes.project) and saving.subject == "cat worker.log"
        assert original.shown == sent and saving.chars == {"fold_logs": len(original.text) - len(sent)}
        for line in ("/workbench status", "/hmc stats", "/hmc analytics"):
            assert f"~{saving.tokens:,} tokens kept out by 1 cut" in agent.run(slash, line)
        assert "1 pruned" in agent.run(slash, "/workbench context")
        assert "batch 400" not in agent.run(slash, f"/workbench original {name} 400", False)

        assert "batch 100 " in agent.run(ask_as_child, "branch", [sent], name)
        assert "has no original" in agent.run(ask_as_child, "subagent", [], name)

        assert "is on" in agent.run(slash, "/hmc manual on")
        assert "batch 400 " in ask(agent, model, cat())
        assert "is off" in ask(agent, model, deferred("workbench", action="manual", text="off"))
        assert pruned_id(ask(agent, model, call("terminal", command="tail -n 400 worker.log")))
        assert "batch 400 " in ask(agent, model, cat()), "asked for again, it comes whole"

        # Hermes would have sent only a preview of this one, so the cut is no great saving.
        assert "batch 250 rejected" in ask(agent, model, call("terminal", command="cat worker.log worker.log"))
        assert read_savings(ledger)[-1].tokens < 500 < saving.tokens

    bodies = [turn.body["messages"] for turn in model.turns]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(bodies))
    assert not plugin_warnings(hermes)


@pytest.mark.slow
def test_originals_follow_their_conversation_alone(hermes, model):
    ledger = install_plugin(hermes, prune=True)
    (hermes.project / "worker.log").write_text(LOG)
    hidden = {"tools": {"tool_search": {"enabled": "on"}}, "compression": {"in_place": False, "protect_last_n": 2}}
    with hermes.agent(model, config=hidden) as agent:
        name = pruned_id(ask(agent, model, cat()))
        for turn in range(6):
            began = agent.say(f"Note {turn}.", prose(14_000))["session_id"]
        agent.run(compress)
        rotated = agent.say("Carry on.", "Yes.")["session_id"]
    assert rotated != began

    bridged = call("tool_call", name="workbench", arguments={"action": "original", "id": name})
    with hermes.agent(model, config=hidden, session_id=rotated) as restarted:
        assert "batch 100 " in ask(restarted, model, bridged)
        assert "workbench" not in [tool["function"]["name"] for tool in model.turns[-1].body["tools"]]

    with closing(sqlite3.connect(hermes.home / "state.db")) as db, db:
        db.execute("DELETE FROM messages")
        db.execute("DELETE FROM sessions WHERE id = ?", (began,))
    with hermes.agent(model, config=hidden) as stranger:
        assert "has no original" in ask(stranger, model, bridged)
    assert not list(each_original(ledger))
    assert [saving.subject for saving in read_savings(ledger)] == [""]
    assert not plugin_warnings(hermes)


def test_nothing_is_cut_that_could_not_be_got_back(hermes, model):
    ledger = install_plugin(hermes, prune=True)
    (hermes.project / "worker.log").write_text(LOG)
    with hermes.agent(model) as agent:
        agent.say("Hello.", "Hello.")
        with ledger.writing():
            assert "batch 400 " in ask(agent, model, cat())
        agent.run(drop_our_tool)
        assert "batch 400 " in ask(agent, model, cat())
    assert not read_savings(ledger)


def drop_our_tool():
    import harness_agent

    agent = harness_agent.current.agent
    agent.tools = [tool for tool in agent.tools if tool["function"]["name"] != "workbench"]
    agent.disabled_toolsets = ["workbench"]
