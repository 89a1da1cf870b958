"""The window, size and activity after what a person does in Hermes. The log lines are as both builds write them."""

import json
from dataclasses import replace

import pytest

from hermes_tui.engine.tokens import Basis
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.limits import context_limits
from hermes_tui.workbench.live.monitor import Monitor
from hermes_tui.workbench.roster import newest_session
from tests.support.builders import HomeBuilder
from tests.support.scripted_model import call

from .test_monitor import lines, watch
from .test_running import slash_new, slash_resume

URL = "http://127.0.0.1:9/v1"
UNPINNED = {"model": {"default": "scripted", "provider": "custom", "base_url": URL}}
GUESS = f"Could not detect context length for model 'scripted' at {URL} — defaulting to 256,000 tokens (probe-down)."
SET_UP = f"OpenAI client created (agent_init, shared=True) provider=custom base_url={URL} model=scripted"


def window(home):
    return watch(home).look().reading.window_tokens


def switch(chat, before, after):
    message = f"Model switched in-place: {before} (custom) -> {after} (custom)"
    chat.store.log(chat.wait(2).time, None, "agent_runtime_helpers", message, "INFO")


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        ([f"Cached context length scripted@{URL} -> 64,000 tokens", SET_UP], 64_000),
        (["Cached context length scripted@http://elsewhere/v1 -> 64,000 tokens"], None),
        ([SET_UP, GUESS], 256_000),
        ([GUESS, "Using hardcoded context length 131,072 for model 'scripted' (custom endpoint)"], 131_072),
        ([GUESS, SET_UP], None),
        (["Model context warmed: scripted -> 64000 tokens (detected)", SET_UP], 64_000),
        (["Model context warmed: scripted -> 64000 tokens (config)"], None),
    ],
)
def test_the_window_that_hermes_logged_as_it_looked_it_up(home, logged, expected):
    chat = home.config(UNPINNED).chat()
    for line in logged:
        chat.log("model_metadata", line)
    chat.turn("Hello.")
    assert window(home) == expected


def test_a_window_outlasts_new_and_the_cache_that_held_it(home):
    listing = {URL: {"at": 1, "models": {"scripted": {"context_length": 64_000}}}}
    chat = home.config(UNPINNED).file("cache/endpoint_model_metadata.json", json.dumps(listing)).chat().turn("Hi.")
    assert window(home) == 64_000
    home.file("cache/endpoint_model_metadata.json", "{}")
    slash_new(home, chat)
    assert window(home) == 64_000


@pytest.mark.parametrize("schema", [22, 31])
def test_a_change_of_model_drops_the_pin_at_once(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat().turn("Hello.", tokens=56_000)
    monitor = watch(home)
    assert monitor.look().reading.window_tokens == 64_000
    switch(chat, "scripted", "wide")
    reading = monitor.look().reading
    assert (reading.conversation.model, reading.window_tokens) == ("wide", None)
    assert context_limits(home.workbench(), newest_session(home.workbench())).window is None
    home.file("context_length_cache.yaml", f"context_lengths:\n  wide@{URL}: 200000\n")
    assert window(home) == 200_000
    switch(chat, "wide", "scripted")
    assert window(home) == 64_000


@pytest.mark.parametrize(
    ("schema", "rebuilt", "expected"), [(22, True, 64_000), (22, False, 200_000), (31, True, 200_000)]
)
def test_up_to_0_19_an_agent_built_after_the_switch_takes_the_pin_again(tmp_path, schema, rebuilt, expected):
    home = HomeBuilder(tmp_path, schema).file("context_length_cache.yaml", f"context_lengths:\n  wide@{URL}: 200000\n")
    chat = home.chat().turn("Hello.")
    switch(chat, "scripted", "wide")
    monitor = watch(home)
    assert monitor.look().reading.window_tokens == 200_000
    if rebuilt:
        chat.log("run_agent", SET_UP.replace("scripted", "wide"))
    chat.setup = replace(chat.setup, model="wide")
    chat.turn("Again.").log("run_agent", SET_UP)
    assert monitor.look().reading.window_tokens == window(home) == expected


def test_up_to_0_19_the_chosen_model_outlasts_new_and_resume(home):
    first = home.chat().turn("Hello.")
    switch(first, "scripted", "wide")
    first.wait(1).end("new_session")
    second = home.chat(at=first.time, model="wide").turn("Hello.")
    assert window(home) is None
    other = home.chat().turn("Hello.").end()
    second.wait(900).turn("Again.")
    monitor = watch(home)
    slash_resume(home, second, other)
    shown = monitor.look().reading.conversation
    assert (shown.session_id, shown.model) == (other.id, "wide")


def test_later_builds_resume_with_the_stored_model_although_new_reset_it(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    first = home.chat(model="wide").turn("Hello.")
    switch(first.end("new_session"), "wide", "scripted")
    slash_resume(home, home.chat().turn("Afresh."), first)
    reading = watch(home).look().reading
    assert (reading.conversation.session_id, reading.conversation.model) == (first.id, "wide")


def test_a_commit_that_becomes_visible_after_its_write_is_read(home, monkeypatch):
    chat = home.chat().user("Hello.")
    monitor = watch(home)
    stamp = home.workbench().store.stamp()
    monkeypatch.setattr("hermes_tui.workbench.roster.Roster.stamp", lambda _: stamp)
    chat.assistant("Here.")
    assert lines(monitor)[-1] == ("agent", "Here.")


@pytest.mark.parametrize("schema", [22, 31])
def test_undo_takes_the_gauge_back_at_once(tmp_path, schema):
    chat = (home := HomeBuilder(tmp_path, schema)).chat().turn("One.", tokens=19_000)
    chat.user("Two.").tool("read_file", tokens=20_000, path="a.py").assistant("OK.", tokens=50_000)
    monitor = watch(home)
    chat.undo()
    size = monitor.look().reading.context
    assert (size.value, size.basis) == (pytest.approx(20_000, abs=20), Basis.ESTIMATED)
    for each in (monitor, watch(home)):
        assert [event.text for event in each.look().reading.feed if event.undone] == ["Two.", "a.py", "OK."]
    chat.turn("Three.", tokens=20_100)
    assert monitor.look().reading.context.basis is Basis.REPORTED


def test_undoing_a_turn_that_never_ended(home):
    home.chat().turn("One.").user("Two.").tool("ls", tokens=20_000).tool("ls", tokens=50_000).undo()
    assert watch(home).look().reading.context.value == pytest.approx(20_000, abs=20)


@pytest.mark.hermes
def test_a_local_endpoint_whose_window_hermes_never_records_is_asked_once(hermes, model, run):
    def shown(*options):
        return run("--home", hermes.home, "--hermes", hermes.python, "monitor", "--json", *options).json

    with hermes.agent(model, config={"model": {"context_length": None}}) as agent:
        agent.say("Hello.")
    assert shown()["window_tokens"] is None
    assert shown("--ask-window")["window_tokens"] == shown()["window_tokens"] == model.context_length


def _switch_model(url):
    import harness_agent

    harness_agent.current.agent.switch_model(
        "wide", "custom", api_key="local", base_url=url, api_mode="chat_completions"
    )


def _steer_soon(text):
    import threading

    import harness_agent

    agent = harness_agent.current.agent
    agent.tool_start_callback = lambda *_: threading.Thread(target=agent.steer, args=(text,)).start()


def _window():
    import harness_agent

    return harness_agent.current.agent.context_compressor.context_length


@pytest.mark.hermes
def test_real_hermes_after_a_mid_turn_message_and_a_change_of_model(hermes, model):
    (hermes.home / "context_length_cache.yaml").write_text(f"context_lengths:\n  wide@{model.url}: 200000\n")
    with hermes.agent(model) as agent:
        agent.run(_steer_soon, "Use uv.")
        agent.say("Run it.", call("terminal", command="sleep 0.5"), "Ran.")
        monitor = Monitor(open_workbench(hermes.home))
        assert monitor.look().reading.window_tokens == agent.run(_window) == 64_000
        model.context_length = 200_000
        agent.run(_switch_model, model.url)
        assert monitor.look().reading.window_tokens == agent.run(_window) == 200_000
        agent.say("Thanks.")
        reading = monitor.look().reading
    assert (reading.context.value, reading.window_tokens) == (model.turns[-1].prompt_tokens, 200_000)
    assert [event.text for event in reading.feed if event.kind == "message"] == ["Run it.", "Use uv.", "Thanks."]


def test_read_only_asks_no_endpoint(home, run):
    home.config(UNPINNED).chat().turn("Hello.")
    outcome = run("--home", home.path, "--read-only", "monitor", "--once", "--ask-window")
    assert (outcome.code, "--read-only" in outcome.err) == (2, True)


@pytest.mark.parametrize(("stored", "logged"), [(True, True), (True, False), (False, True)])
def test_the_feed_quotes_each_turn_after_an_undo_and_a_mid_turn_message(home, stored, logged):
    chat = home.chat().turn("Same.").undo().turn("Same.").user("Run it.").terminal("sleep 6", "")
    if logged:
        chat.log(
            "run_agent",
            f"Delivered /steer to agent after tool batch (7 chars){' as new user message' * stored}: Use uv.",
        )
    if stored:
        chat.raw("user", "[OUT-OF-BAND USER MESSAGE — from the user]\nUse uv.\n[/OUT-OF-BAND USER MESSAGE]")
    chat.assistant("Done.").turn("Thanks.")
    said = [line for line in lines(watch(home)) if line[0].startswith("you")]
    assert said == [*[("you", "Same.")] * 2, ("you", "Run it."), ("you, mid-turn", "Use uv."), ("you", "Thanks.")]


@pytest.mark.parametrize(
    ("config", "name", "arguments", "state"),
    [
        ({"memory": {"write_approval": True}}, "memory", {"action": "add", "content": "Tea."}, "approval"),
        ({}, "memory", {"action": "add", "content": "Tea."}, "tool"),
        ({}, "terminal", {"command": "rm -rf build"}, "maybe_approval"),
        ({"approvals": {"mode": "off"}}, "terminal", {"command": "rm -rf build"}, "tool"),
        ({}, "terminal", {"command": "pytest -x"}, "tool"),
        ({}, "clarify", {"question": "Tea?"}, "question"),
    ],
)
def test_waiting_for_the_person_is_not_running_a_tool(home, config, name, arguments, state):
    chat = home.config(config).chat().user("Go.").tool(name, **arguments)
    home.sql("DELETE FROM messages WHERE id = ?", chat.live[-1].id)
    assert watch(home).look().reading.activity.state == state
