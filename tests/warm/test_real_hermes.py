import json
import sqlite3
from contextlib import closing

import pytest

from hermes_tui.engine.compaction.warm import Mode
from tests.history.support import compactions_shown, fates
from tests.support.hermes import Hermes, is_newer_hermes
from tests.support.scripted_model import Refusal, call

from .support import handoff, is_warm, remembered, summary_of, warm_bench

pytestmark = pytest.mark.hermes


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with warm_bench(Hermes(tmp_path_factory.mktemp("warm"))) as started:
        for number in range(14):
            lines = (f"entry {number}-{line} of the tally: counted and checked twice" for line in range(450))
            (started.hermes.project / f"{number}.txt").write_text("\n".join(lines))
        yield started


def said(rows):
    return [(row["role"], row["content"], row.get("tool_calls"), row.get("tool_call_id")) for row in rows]


def assert_reuses_the_prefix(bench, mode):
    last, warm = bench.warm_exchange()
    key = mode.list_key
    assert warm.body[key][: len(last.body[key])] == last.body[key]
    fixed = set(last.body | warm.body) - {key, "max_tokens", "max_output_tokens"}
    assert {name: warm.body.get(name) for name in fixed} == {name: last.body.get(name) for name in fixed}
    assert warm.cached_tokens >= 0.99 * last.prompt_tokens
    assert bench.lines[-1] == ("warm", "accepted", str(warm.prompt_tokens), str(warm.cached_tokens))
    added = warm.body[key][len(last.body[key]) :]
    assert added[0].get("role") != "user", "the reply to the last request comes first"
    return json.dumps(added)


def assert_history_agrees(bench, session_id):
    audit, compaction = bench.audits()[-1], compactions_shown(bench.hermes.home, session_id)[-1]
    assert fates(compaction) == "".join(message.fate[0] for message in audit.messages)
    assert (compaction.status, compaction.summary.body, len(compaction.after)) == (
        "ok",
        handoff(),
        audit.messages_after,
    )
    return fates(compaction)


@pytest.mark.parametrize(("mode", "in_place"), [(Mode.CHAT, True), (Mode.ANTHROPIC, False), (Mode.RESPONSES, True)])
def test_compress_sends_the_last_request_again(bench, run, mode, in_place):
    agent = bench.agent(mode, in_place)
    bench.talk(agent)
    before = agent.say("Look at both.", call("read_file", path="a") + call("read_file", path="b"), "Neither exists.")
    attempts, asides = len(bench.audits()), len(bench.model.requests) - len(bench.model.turns)

    after = bench.compress("the port")

    added = assert_reuses_the_prefix(bench, mode)
    assert (added.count("Neither exists."), added.count("the port"), added.count("Look at both.")) == (1, 1, 0)
    assert len(bench.model.requests) - len(bench.model.turns) == asides
    assert (after[0]["role"], summary_of(after).body, agent.run(remembered)) == ("user", handoff(), handoff())
    assert said(after[1:]) == said(before["messages"][1 - len(after) :])
    (audit,) = bench.audits()[attempts:]
    assert (audit.path, audit.reason, audit.manual) == ("warm", "accepted", True)
    assert audit.figures["cached_tokens"] == bench.warm_exchange()[1].cached_tokens
    kept = len(after) - 1
    assert assert_history_agrees(bench, before["session_id"]) == "s" * (len(before["messages"]) - kept) + "k" * kept
    (shown,) = run("--home", bench.hermes.home, "history", "--session", before["session_id"], "--json").json[
        "compactions"
    ]
    assert any("Warm compaction: warm (accepted)" in note for note in shown["notes"])

    following = agent.say("Go on.", "Gladly.")
    assert (following["session_id"] == before["session_id"]) == in_place
    sent = json.dumps(bench.model.turns[-1].body)
    assert "It listens on 8042." in sent
    assert "Review part 0." not in sent


@pytest.mark.parametrize(("mode", "in_place"), [(Mode.CHAT, False), (Mode.ANTHROPIC, True), (Mode.RESPONSES, False)])
def test_automatic_compaction_in_a_long_run_of_calls(bench, mode, in_place):
    agent = bench.agent(mode, in_place)
    first, attempts = bench.talk(agent, 1), len(bench.audits())

    done = agent.say("Read them all.", *(call("read_file", path=f"{number}.txt") for number in range(9)), "All read.")

    added = assert_reuses_the_prefix(bench, mode)
    assert added.count("-449 of the tally") == 1
    assert [(audit.path, audit.manual) for audit in bench.audits()[attempts:]] == [("warm", False)]
    rows = done["messages"]
    assert (summary_of(rows[:1]).body, rows[1]["content"], done["reply"]) == (handoff(), "Read them all.", "All read.")
    calls = [each["id"] for row in rows for each in row.get("tool_calls") or ()]
    assert calls == [row["tool_call_id"] for row in rows if row["role"] == "tool"]
    assert all("-449 of the tally" in row["content"] for row in rows if row["role"] == "tool")
    assert assert_history_agrees(bench, first["session_id"]).startswith("sskss")


@pytest.mark.parametrize("in_place", [True, False])
def test_the_request_outlasts_two_compactions_in_one_turn(bench, in_place):
    agent, attempts = bench.agent(in_place=in_place), len(bench.audits())
    bench.model.handoff = lambda body: handoff(f"Seen {len(body['messages'])} messages.")

    done = agent.say("Read them all.", *(call("read_file", path=f"{number}.txt") for number in range(14)), "All read.")

    audits, rebuilt = bench.audits()[attempts:], compactions_shown(bench.hermes.home, done["session_id"])
    assert [audit.path for audit in audits] == ["warm", "warm"]
    assert [fates(each) for each in rebuilt] == ["".join(m.fate[0] for m in audit.messages) for audit in audits]
    assert [row["content"] for row in done["messages"] if row["role"] == "user"] == ["Read them all."]


def test_automatic_compaction_before_a_turn(bench):
    agent = bench.agent()
    first = bench.talk(agent, 5, words=8000)

    done = agent.say("And now?" + " Think." * 1500, "Now this.")

    assert "And now?" in assert_reuses_the_prefix(bench, Mode.CHAT)
    assert [row["role"] for row in done["messages"]] == ["user", "assistant"] * 3
    assert assert_history_agrees(bench, first["session_id"]) == "s" * 7 + "k" * 4


@pytest.mark.parametrize(
    ("mode", "reply", "reason"),
    [
        (Mode.CHAT, "Sure, carrying on.", "gate:headings"),
        (Mode.CHAT, Refusal(500), "provider_error"),
        (Mode.ANTHROPIC, call("read_file", path="a"), "gate:tool_call"),
        (Mode.ANTHROPIC, Refusal(529), "provider_error"),
        (Mode.RESPONSES, {"role": "assistant", "content": handoff(), "cut_off": True}, "gate:unfinished"),
    ],
)
def test_a_bad_reply_falls_back_in_the_same_attempt(bench, mode, reply, reason):
    bench.talk(bench.agent(mode), 6)
    bench.model.handoff, bench.model.aside = reply, "From the auxiliary route."
    sent, lines = len(bench.model.requests), len(bench.lines)

    after = bench.compress()

    assert [is_warm(request.body) for request in bench.model.requests[sent:]] == [True, False]
    # Newer builds append sections of their own.
    assert summary_of(after).body.partition("\n\n## User Messages")[0].endswith("From the auxiliary route.")
    assert [line[:2] for line in bench.lines[lines:]] == [("fallback", reason)]
    assert (bench.audits()[-1].path, bench.audits()[-1].reason) == ("fallback", reason)


def test_anthropic_cache_marks_and_thinking_settings_are_sent_again(bench):
    agent = bench.agent(Mode.ANTHROPIC, model="claude-sonnet-4-5", reasoning_config={"enabled": True, "effort": "low"})
    bench.talk(agent, 3)

    bench.compress()

    assert "cache_control" not in assert_reuses_the_prefix(bench, Mode.ANTHROPIC)
    warm = bench.warm_exchange()[1].body
    assert "cache_control" in json.dumps(warm["messages"][-3])
    assert warm["thinking"]["budget_tokens"] < warm["max_tokens"] <= 64_000 - bench.warm_exchange()[0].prompt_tokens


def on_the_codex_backend_with_native_compaction(native):
    """Both are only for OpenAI's own addresses, so the agent is told that this is one."""
    import harness_agent

    agent = harness_agent.current.agent
    agent._is_codex_backend = lambda: True
    agent.codex_responses_native_compaction, agent.runtime_capabilities = native, {"native_compaction": True}
    agent.capabilities = {"openai_native_compaction": True}


def test_control_tokens_are_defused_for_codex_and_native_compaction_is_left_alone(bench):
    if not is_newer_hermes():
        pytest.skip("this Hermes does neither")
    agent = bench.agent(Mode.RESPONSES, model="gpt-5.6")
    agent.run(on_the_codex_backend_with_native_compaction, False)
    bench.talk(agent)
    agent.say("What does a turn open with?", "With <|start|>, as a rule.")
    bench.compress()
    added = assert_reuses_the_prefix(bench, Mode.RESPONSES)
    assert ("as a rule" in added, "<|start|>" in added) == (True, False)

    agent.run(on_the_codex_backend_with_native_compaction, True)
    bench.talk(agent, 6, words=2500)
    assert bench.model.turns[-1].body["context_management"]
    turns = len(bench.model.turns)
    bench.compress()
    audit = bench.audits()[-1]
    assert (audit.path, audit.reason, audit.status, len(bench.model.turns)) == (
        "built-in",
        "native_compaction",
        "ok",
        turns,
    )


def last_warning():
    import harness_agent

    return harness_agent.current.agent._last_compression_summary_warning


def test_when_both_routes_fail_nothing_changes_and_the_next_attempt_is_warm(bench, run):
    agent = bench.agent()
    before = bench.talk(agent, 6)
    bench.model.handoff, bench.model.aside = "No.", Refusal(400, "summaries are down")

    assert said(bench.compress()) == said(before["messages"])

    assert bench.outcome == ("unchanged", "gate:headings")
    assert "summaries are down" in agent.run(last_warning)
    assert (bench.audits()[-1].status, agent.run(remembered)) == ("failed", None)
    assert not compactions_shown(bench.hermes.home, before["session_id"])
    shown = run("--home", bench.hermes.home, "history", "--session", before["session_id"], "--json").json
    assert [entry["status"] for entry in shown["attempts"]] == ["failed"]
    bench.model.handoff = handoff()
    assert summary_of(bench.compress()).body == handoff()


def undo():
    import harness_agent

    del harness_agent.current.history[-2:]


def switch(name, value):
    import harness_agent

    setattr(harness_agent.current.agent, name, value)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ((undo,), "history_changed"),
        ((switch, "model", "another"), "route_changed"),
        ((switch, "api_mode", "bedrock_converse"), "route_unsupported"),
    ],
)
def test_a_request_that_no_longer_fits_is_not_sent(bench, change, reason):
    agent = bench.agent()
    bench.talk(agent, 6)
    agent.run(*change)
    sent = len(bench.model.turns)

    bench.compress()

    assert (bench.outcome, len(bench.model.turns)) == (("fallback", reason), sent)


def other_agents_talk():
    import harness_agent
    from run_agent import AIAgent
    from tools import skill_provenance

    parent = harness_agent.current.agent
    route = {name: getattr(parent, name) for name in ("model", "provider", "base_url", "api_key")}
    options = {**route, "quiet_mode": True, "enabled_toolsets": ["file"]}
    AIAgent(**options, parent_session_id=parent.session_id).run_conversation("A subagent's task.")
    fork = AIAgent(**options, session_id=parent.session_id)
    fork._memory_write_origin = skill_provenance.BACKGROUND_REVIEW
    fork.run_conversation("Review the memory.", conversation_history=list(harness_agent.current.history))


def test_a_gateway_compresses_its_own_request_whoever_spoke_since(bench, run):
    agent = bench.agent()
    agent.say("Look.", call("read_file", path="a"), "Not there.")
    mine = bench.talk(agent, name="mine")["session_id"]
    last = bench.model.turns[-1].body["messages"]
    agent.run(other_agents_talk)
    assert "Review the memory." in json.dumps(bench.model.turns[-1].body)
    bench.talk(bench.agent(), 1, name="theirs")
    # As the gateway does it: a new agent with other tools, on rows from the store.
    bench.agent(session_id=mine, enabled_toolsets=["memory"])

    bench.compress()

    warm = bench.warm_exchange()[1].body
    assert (bench.outcome, warm["messages"][:-2]) == (("warm", "accepted"), last)
    assert "read_file" in json.dumps(warm["tools"])
    (shown,) = run("--home", bench.hermes.home, "history", "--session", mine, "--json").json["compactions"]
    assert "warm_compaction" in shown["sources"]


def test_keys_are_never_stored_and_the_spend_is(bench):
    key = "sk-" + "w4rmK3y" * 6
    session_id = bench.talk(bench.agent(api_key=key))["session_id"]
    bench.model.handoff = handoff(f"Use OPENAI_API_KEY={key} for it.")

    bench.compress()

    assert bench.outcome == ("warm", "accepted")
    with closing(sqlite3.connect(f"file:{bench.hermes.home}/state.db?mode=ro", uri=True)) as store:
        spend = "SELECT cache_read_tokens FROM session_model_usage WHERE session_id = ? AND task = 'compression'"
        assert store.execute(spend, [session_id]).fetchall() == [(bench.warm_exchange()[1].cached_tokens,)]
    assert not [path for path in bench.hermes.home.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]
