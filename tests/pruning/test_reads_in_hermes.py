"""A read that we shorten can be made again, and Hermes' overwrite guard does not count it."""

import json

import pytest

from hermes_tui.engine.pruning.arrival import pruned_id
from hermes_tui.ledger.audits import read_audits
from tests.aging.talk import source
from tests.aging.test_background import HANDOFF, auxiliary, talk_until_compacted
from tests.plugin.support import open_chat, switch_to
from tests.plugin.test_changed_hermes import change_hermes
from tests.savings.support import log
from tests.support.hermes import is_newer_hermes
from tests.support.plugin import compress, deferred, install_plugin, plugin_warnings, prose, slash
from tests.support.scripted_model import ScriptedModel, call

ALLOWLIST = "".join(f"10.{n * 7 % 41}.{n * 37 % 251}.0/24\n" for n in range(70))
BODY = "value += rows[9] * 9"


def keep_one_task():
    """As the CLI or a gateway does with a persistent sandbox. Otherwise Hermes may forget its reads at each turn."""
    import functools

    import harness_agent

    agent = harness_agent.current.agent
    agent.run_conversation = functools.partial(agent.run_conversation, task_id=agent.session_id)
    agent._cleanup_task_resources = lambda *_: None


def read(path, **more):
    return call("read_file", path=str(path), **more)


def results(chat, *steps):
    messages = chat.say("Go on.", *steps, "Done.")["messages"]
    return [message["content"] for message in messages if message["role"] == "tool"][-len(steps) :]


def is_plain_text(result, wanted):
    """Hermes puts a loop warning in the JSON, or after it."""
    fields = json.loads(result)
    return wanted in fields["content"] and not fields.keys() & {"pruned", "_warning"}


def guard_objects(chat, path):
    """Newer builds refuse the overwrite. 0.19.0 only ever warns of one."""
    before = path.read_text()
    fields = json.loads(
        results(chat, call("write_file", path=str(path), content="# all new\n"))[0].partition("\n\n")[0]
    )
    if is_newer_hermes():
        assert (path.read_text() == before) is bool(fields.get("stale_write_blocked"))
        return bool(fields.get("stale_write_blocked"))
    return "partial view" in fields.get("_warning", "")


def modules(hermes, names):
    paths = [hermes.project / f"{name}.py" for name in names]
    for path in paths:
        path.write_text(source(f"long_{path.stem}" * 8, 12))
    return paths


def test_on_arrival_and_with_age_beside_another_conversation(hermes, model):
    ledger = install_plugin(hermes, prune=True, prune_keep_requests=3, prune_patience=0)
    allowlist, first_log, second_log = (hermes.project / name for name in ("allowlist.txt", "a.log", "b.log"))
    allowlist.write_text(ALLOWLIST)
    first_log.write_text(log())
    second_log.write_text(log("queued"))
    blind, again, peeked, twice, shared, filler = modules(
        hermes, ["blind", "again", "peeked", "twice", "shared", "filler"]
    )
    filler.write_text(source("long_filler" * 20, 33))
    with hermes.agent(model) as agent:
        other = open_chat(agent.process, model, name="other")
        other.run(keep_one_task)
        results(other, read(shared))
        chat = open_chat(agent.process, model)
        chat.run(keep_one_task)

        (shown,) = results(chat, read("allowlist.txt"))
        assert all(is_plain_text(shown, line) for line in ALLOWLIST.split())
        assert not guard_objects(chat, allowlist)

        cut, _, whole = results(chat, read("a.log"), read("b.log"), read("b.log"))
        assert pruned_id(cut) and is_plain_text(whole, "queued batch 100 ")
        assert guard_objects(chat, first_log)
        assert not guard_objects(chat, second_log)

        chat.run(slash, "/workbench manual on")
        # All in one turn, where the loop guard counts too, and with the shell elsewhere by the time of the pass.
        *_, swept, reread, superseded, _ = results(
            chat,
            *(read("blind.py"), read(again), read(peeked), read(twice, limit=90), read(shared)),
            *(call("terminal", command="mkdir sub && cd sub"), read(filler), read(twice)),
            *(deferred("workbench", action="sweep"), read(again), read(twice, limit=90), read(peeked, limit=1)),
        )
        assert "superseded" in swept and is_plain_text(reread, BODY) and is_plain_text(superseded, BODY)
        assert guard_objects(chat, blind) and guard_objects(chat, peeked)
        assert not guard_objects(chat, again)

        chat.run(switch_to, "other")
        assert json.loads(results(other, read(shared))[0])["dedup"]
        assert not guard_objects(other, shared)
    assert read_audits(ledger) == []
    assert not plugin_warnings(hermes)


@pytest.mark.slow
def test_under_a_background_summary_and_after_a_restart(hermes, model):
    ledger = install_plugin(hermes, prune=True, prune_background_summaries=True, prune_background_at=0.7)
    early, blind, again, worker = (hermes.project / name for name in ("early.txt", "blind.txt", "again.txt", "a.log"))
    for path in (early, blind, again):
        path.write_text(f"{path.name}\n{ALLOWLIST}")
    worker.write_text(log())
    with ScriptedModel(HANDOFF) as small:
        with hermes.agent(model, config=auxiliary(small)) as agent:
            session_id = agent.say("Read.", read(early), read(worker), "Read.")["session_id"]
        with hermes.agent(model, session_id=session_id) as agent:
            agent.run(keep_one_task)
            assert is_plain_text(results(agent, read(blind), read(again), read(worker))[-1], "batch 100 ")
            talk_until_compacted(agent)
            assert guard_objects(agent, early) and guard_objects(agent, blind)
            assert is_plain_text(results(agent, read(again))[0], "again.txt")
            assert not guard_objects(agent, again)
    assert [audit.path for audit in read_audits(ledger)] == ["background"]
    assert not plugin_warnings(hermes)


@pytest.mark.slow
def test_under_a_warm_summary(hermes, model):
    ledger = install_plugin(hermes, warm=True)
    (path := hermes.project / "allowlist.txt").write_text(ALLOWLIST)
    with hermes.agent(model) as agent:
        agent.run(keep_one_task)
        for _ in range(2):
            agent.say("Carry on.", prose(3000))
        results(agent, read(path))
        for _ in range(4):
            agent.say("Carry on.", prose(20_500))
        model.script(HANDOFF)
        assert "10.7.37.0" not in json.dumps(agent.run(compress))
        assert guard_objects(agent, path)
    assert [audit.path for audit in read_audits(ledger)] == ["warm"]


@pytest.mark.slow
def test_reads_stay_whole_in_a_hermes_that_cannot_be_told(hermes, model):
    install_plugin(hermes, prune=True, prune_keep_requests=3, prune_patience=0)
    change_hermes(hermes, "from tools import file_state\ndel file_state.record_read")
    (hermes.project / "a.log").write_text(log())
    with hermes.agent(model) as agent:
        *_, whole, cut = results(
            agent, *map(read, modules(hermes, "ab")), read("a.log"), call("terminal", command="cat a.log")
        )
        assert is_plain_text(whole, "batch 100 ") and pruned_id(cut)
        agent.say("Carry on.", prose(30_000))
        assert agent.run(slash, "/workbench sweep").startswith("Nothing to sweep")
        assert "record_read, so pruning leaves every file" in agent.run(slash, "/workbench status")
