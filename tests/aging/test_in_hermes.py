"""Masks in real Hermes: what is sent, what is stored, and what comes back."""

import hashlib
import json
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

from hermes_tui.engine.compaction.warm import Mode
from hermes_tui.engine.cost.steps import steps_of
from hermes_tui.engine.pruning.aging.wire import SentContext
from hermes_tui.engine.pruning.arrival import pruned_id
from hermes_tui.ledger.masks import read_masks
from hermes_tui.ledger.savings import read_savings
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.conversations import read_conversation
from hermes_tui.workbench.history.explore import history_of
from hermes_tui.workbench.limits import context_limits
from hermes_tui.workbench.plugin.records import masks_of
from hermes_tui.workbench.prompt.sources import PromptQuestion, PromptSources
from tests.support.hermes import slow_but_first

from ..plugin.support import review_in_the_background, tool_reply
from ..support.hermes import Hermes
from ..support.plugin import deferred, install_plugin, plugin_warnings, prose, slash
from ..support.scripted_model import Refusal, ScriptedModel, call
from .talk import log, source


def results(request, mode=Mode.CHAT):
    return [message.text for message in SentContext(mode, request.body).messages if message.role == "tool"]


def breaks(requests, mode=Mode.CHAT):
    """The numbers of the requests that do not start with the whole of the one before."""
    sent = [SentContext(mode, request.body).messages for request in requests]
    return [number for number, (old, new) in enumerate(pairwise(sent), 1) if new[: len(old)] != old]


def read_notes(agent, hermes, name="notes.md", lines=300):
    (hermes.project / name).write_text(log(name, lines))
    return agent.say(f"Read {name}.", call("read_file", path=name), prose(12_000))


def chat(agent, turns):
    return [agent.say("Go on.", f"Step {number} is done.") for number in range(turns)][-1]


def let_the_cache_expire(ledger):
    with closing(sqlite3.connect(ledger.path)) as db, db:
        db.execute("UPDATE cache_meters SET meter = json_set(meter, '$.sent_at', 1.0)")


@pytest.mark.parametrize("mode", slow_but_first(Mode))
def test_a_cold_cache_is_masked_and_the_prefix_then_holds(hermes, model, run, mode):
    ledger, options = install_plugin(hermes, prune=True), {"api_mode": str(mode)}
    with hermes.agent(model, **options) as agent:
        read_notes(agent, hermes)
        session_id = chat(agent, 4)["session_id"]
    (whole,) = results(model.turns[-1], mode)
    assert pruned_id(whole) is None

    let_the_cache_expire(ledger)
    cold = len(model.turns)
    with hermes.agent(model, session_id=session_id, **options) as agent:
        chat(agent, 2)
        assert "Masks kept ~" in agent.run(slash, "/workbench status")
        assert "1 pruned" in agent.run(slash, "/workbench context")
        agent.run(review_in_the_background)
        review = model.requests.pop()
    (masked,) = results(model.turns[cold], mode)
    assert results(review, mode) == [masked] and "masked, 300 lines; lines=N-M gets a part" in masked

    with hermes.agent(model, session_id=session_id, **options) as agent:
        asked = deferred("workbench", action="original", id=pruned_id(masked), lines="120-121")
        back = agent.say("Get it back.", asked, "Here.")
    assert tool_reply(back)["result"] == "120|posted notes.md 119 to the ledger\n121|posted notes.md 120 to the ledger"
    assert whole in [row["content"] for row in back["messages"]]
    assert breaks(model.turns, mode) == [cold]

    (saving,) = run("--home", hermes.home, "savings", "--json").json["largest"]
    shown = run("--home", hermes.home, "savings", "show", saving["id"], "--json").json
    assert run("--home", hermes.home, "savings", "--replay", "--json").json["replay"]["aging_tokens"] == 0
    assert (shown["before"], shown["after"], saving["chars"]) == (whole, masked, len(whole) - len(masked))
    assert run("--home", hermes.home, "history", "--json").json["compactions"] == []
    for number in (cold, cold + 1, len(model.turns)):
        rows = run("--home", hermes.home, "history", "context", "--request", number, "--json").json["messages"]
        assert [row["text"] for row in rows if row["role"] == "tool"] == results(model.turns[number - 1], mode)
        assert [row["text"] for row in rows if row["masked"]] == [masked] * (number > cold)
    (found,) = run("--home", hermes.home, "history", "search", "posted notes.md 250", "--json").json["matches"]
    assert (found["masked"], found["in_context"]) == (True, False)
    history = history_of(bench := open_workbench(hermes.home), read_conversation(bench, session_id))
    assert [at for at, request in enumerate(history.record.requests) if request.freed_tokens] == [cold]
    (row,) = (row for row in history.browser.rows(cold) if row.note == "masked")
    assert (row.original.text, row.message.text) == (whole, masked)
    steps = steps_of(history.conversation, history.record, masks_of(bench, [session_id]))
    assert [piece.tokens for piece in steps[cold].added if piece.cause == "results:read_file"] == [row.tokens]
    weighed = PromptSources(bench, PromptQuestion(quick=True)).messages
    assert [each.text for each in weighed if each.role == "tool"] == results(model.turns[-1], mode)
    live = run("--home", hermes.home, "monitor", "--once", "--json").json
    assert [each["tokens"] for each in live["largest"] if each["row_id"] == row.message.row_id] in ([], [row.tokens])
    trigger = context_limits(bench, history.conversation.sessions[-1]).trigger
    assert trigger.tokens == live["trigger_tokens"] < context_limits(bench).trigger_tokens - row.masked_tokens / 2
    assert "the plugin's masks keep" in trigger.reason
    with closing(sqlite3.connect(ledger.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert not plugin_warnings(hermes)


@pytest.mark.slow
def test_manual_mode_waits_for_a_sweep_and_an_agent_without_the_tool_sees_everything(hermes, model):
    ledger = install_plugin(hermes, prune=True, prune_keep_requests=1, prune_patience=0)
    with hermes.agent(model) as agent:
        agent.say("Hello.")
        agent.run(slash, "/workbench manual on")
        assert agent.run(slash, "/workbench sweep").startswith("Nothing to sweep")
        (hermes.project / "notes.md").write_text(log(lines=400))
        agent.say("Read.", call("read_file", path="notes.md"), "Read.")
        chat(agent, 4)
        assert read_savings(ledger) == []
        assert "mask: 1" in agent.run(slash, "/workbench sweep")
        session_id = chat(agent, 1)["session_id"]
        name = pruned_id(results(model.turns[-1])[0])
        assert agent.run(slash, f"/workbench original {name} 7-7") == "7|posted batch 6 to the ledger"
        assert "run from 1 to 400" in agent.run(slash, f"/workbench original {name} 900-901")
    with hermes.agent(model, session_id=session_id, enabled_toolsets=["file"]) as agent:
        chat(agent, 1)
    assert pruned_id(results(model.turns[-1])[0]) is None
    assert not plugin_warnings(hermes)


def test_a_placeholder_for_an_old_edit_is_never_written(hermes, model):
    install_plugin(hermes, prune=True, prune_edit_arguments=True, prune_keep_requests=1, prune_patience=0)
    with hermes.agent(model) as agent:
        agent.say("Write.", call("write_file", path="a.py", content=source()), "Written.")
        agent.run(slash, "/workbench sweep")
        chat(agent, 1)
        (sent,) = (
            each for message in SentContext(Mode.CHAT, model.turns[-1].body).messages for each in message.tool_calls
        )
        placeholder = sent.parsed_arguments()["content"]
        refused = agent.say("Copy it.", call("write_file", path="b.py", content=placeholder), "Oh.")
        assert "placeholder" in refused["messages"][-2]["content"]
        asked = deferred("workbench", action="original", id=placeholder[-12:-2], text="def total_3")
        assert "def total_3(rows):" in tool_reply(agent.say("Get it back.", asked, "Here."))["result"]
    assert not (hermes.project / "b.py").exists()
    assert not plugin_warnings(hermes)


def add_bound_thinking():
    """Has Hermes send what it would to Anthropic: each reply opens with the block that the model gave it."""
    import harness_agent

    agent = harness_agent.current.agent
    build = agent._build_api_kwargs

    def with_thinking(*args, **options):
        request = build(*args, **options)
        for number, item in enumerate(item for item in request["messages"] if item["role"] == "assistant"):
            item["content"] = [{"type": "thinking", "thinking": "", "signature": f"s{number}"}, *item["content"]]
        return {**request, "model": "claude-opus-5-5"}

    agent._build_api_kwargs = with_thinking


class BindingModel(ScriptedModel):
    """Refuses a thinking block if anything before it differs from the request that it answered."""

    def __init__(self):
        super().__init__()
        self.prefixes, self.refused = {}, 0

    def answer(self, body):
        request, reply = super().answer(body)
        items, seen = body["messages"], hashlib.sha256()
        for item in items:
            blocks = item["content"] if isinstance(item["content"], list) else [{"text": item["content"]}]
            if (seal := blocks[0].get("signature")) and self.prefixes[seal] != seen.hexdigest():
                self.refused += 1
                return request, Refusal(400, "The block is bound to a different conversation.")
            seen.update(json.dumps([[b.get(k) for k in ("text", "content", "signature")] for b in blocks]).encode())
        self.prefixes[f"s{sum(item['role'] == 'assistant' for item in items)}"] = seen.hexdigest()
        return request, reply


@pytest.mark.slow
def test_bound_thinking_is_dropped_with_a_pass_and_never_in_mid_turn(hermes):
    install_plugin(hermes, prune=True, prune_keep_requests=1, prune_patience=0)
    (hermes.project / "notes.md").write_text(log(lines=400))
    with BindingModel() as model:
        with hermes.agent(model, api_mode="anthropic_messages") as agent:
            agent.run(add_bound_thinking)
            sweep = deferred("workbench", action="sweep")
            agent.say("Read.", call("read_file", path="notes.md"), call("terminal", command="true"), sweep, "Read.")
            assert not any(map(pruned_id, results(model.turns[-1], Mode.ANTHROPIC)))
            session_id = chat(agent, 2)["session_id"]
        with hermes.agent(model, api_mode="anthropic_messages", session_id=session_id) as agent:
            agent.run(add_bound_thinking)
            chat(agent, 1)
    last = model.turns[-1]
    blocks = [item["content"][0] for item in last.body["messages"] if item["role"] == "assistant"]
    assert [block.get("signature") for block in blocks] == [None] * 4 + ["s4", "s5"]
    assert pruned_id(results(last, Mode.ANTHROPIC)[0]) and model.refused == 0
    assert not plugin_warnings(hermes)


@pytest.mark.slow
@pytest.mark.parametrize("in_place", [True, False])
def test_hermes_compacts_when_it_would_have_and_originals_outlive_that(tmp_path, hermes, in_place):
    def turns_until_compacted(hermes):
        with ScriptedModel() as model, hermes.agent(model, config={"compression": {"in_place": in_place}}) as agent:
            for number in range(30):
                if "CONTEXT COMPACTION" in json.dumps(read_notes(agent, hermes, f"{number}.md")["messages"]):
                    break
                agent.run(slash, "/workbench sweep")
            chat(agent, 1)
            names = [pruned_id(text) for request in model.turns for text in results(request)]
            back = [agent.run(slash, f"/workbench original {name} 2-2") for name in filter(None, names[:20])]
        return number, back, sum(request.prompt_tokens for request in model.turns)

    stock, _, stock_tokens = turns_until_compacted(Hermes(tmp_path / "stock"))
    ledger = install_plugin(hermes, prune=True, prune_keep_requests=2)
    ours, back, tokens = turns_until_compacted(hermes)
    assert abs(ours - stock) <= 1 and tokens < stock_tokens
    assert back[0] == "2|posted 0.md 1 to the ledger"
    assert read_masks(ledger, [read_savings(ledger)[0].session_id])
    assert not plugin_warnings(hermes)
