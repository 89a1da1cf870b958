"""What users do around compactions, done to real Hermes. Its compressor is watched for the true fates."""

import threading
import time

import pytest

from hermes_tui.engine.words.instructions import find_instructions
from hermes_tui.engine.words.loss import check_loss
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.live.monitor import Monitor
from tests.support.builders import PIXEL
from tests.support.hermes import Hermes, is_newer_hermes
from tests.support.scripted_model import Refusal, ScriptedModel, call

from .support import check_contexts, compactions_shown, fates, true_fates

pytestmark = pytest.mark.hermes


def start(in_place, resume=None):
    import harness_agent

    old = harness_agent.current.agent
    options = {"enabled_toolsets": ["file", "todo", "delegation"]} | ({"session_id": resume} if resume else {})
    harness_agent.current = harness_agent.Conversation(old.base_url, "cli", options)
    agent = harness_agent.current.agent
    agent.compression_in_place = in_place
    agent.context_compressor.tail_token_budget = 300


def compress():
    """As /compress does."""
    import harness_agent

    chat = harness_agent.current
    was = chat.agent.session_id
    chat.history, _ = chat.agent._compress_context(chat.history, None, force=True)
    if chat.agent.session_id != was:
        chat.agent._flush_messages_to_session_db(chat.history, None)
    events, chat.compactions = chat.compactions, []
    return {"compactions": events, "session_id": chat.agent.session_id, "messages": chat.history}


def compact_after(results):
    """Once, after that many more rounds of tools."""
    import harness_agent

    chat = harness_agent.current
    engine, dispatch, done = chat.agent.context_compressor, chat.agent._execute_tool_calls, []

    def counted(*args, **kwargs):
        done.append(dispatch(*args, **kwargs))

    chat.agent._execute_tool_calls = counted
    engine.should_compress = lambda *_, **__: len(done) == results and not chat.compactions


def undo():
    import harness_agent

    chat = harness_agent.current
    store, session_id = chat.agent._session_db, chat.agent.session_id
    store.rewind_to_message(session_id, store.list_recent_user_messages(session_id, limit=1)[0]["id"])
    del chat.history[max(i for i, message in enumerate(chat.history) if message["role"] == "user") :]
    chat.agent._last_flushed_db_idx = len(chat.history)


def branch():
    import sys
    from types import SimpleNamespace
    from unittest.mock import Mock

    import harness_agent
    from hermes_cli.cli_commands_mixin import CLICommandsMixin

    sys.modules.setdefault("cli", Mock())
    chat = harness_agent.current
    shell = SimpleNamespace(
        conversation_history=chat.history,
        _session_db=chat.agent._session_db,
        session_id=chat.agent.session_id,
        agent=None,
        model="scripted",
        max_turns=90,
        reasoning_config=None,
        _transfer_session_yolo=Mock(),
    )
    CLICommandsMixin._handle_branch_command(shell, "/branch")
    return shell.session_id


class Chat:
    def __init__(self, agent, model, project, in_place):
        self.agent, self.model, self.project, self.in_place = agent, model, project, in_place
        self.truth, self.files, self.sent_before = [], 0, len(model.turns)
        self.open()

    def open(self, resume=None):
        self.agent.run(start, self.in_place, resume)

    def note(self, outcome):
        self.truth += outcome["compactions"]
        self.id, self.messages = outcome["session_id"], outcome["messages"]

    def say(self, prompt, *replies):
        self.note(self.agent.say(prompt, *replies or ["OK."]))

    def read(self, lines=40):
        self.files += 1
        path = self.project / f"{self.files}-{id(self)}.txt"
        path.write_text(f"line of {path.name}\n" * lines)
        return call("read_file", path=str(path))

    def work(self, turns):
        for _ in range(turns):
            self.say("continue", self.read(), "OK.")

    def compress(self):
        self.note(self.agent.run(compress))

    def check(self):
        found = compactions_shown(self.project.parent / ".hermes", self.id)
        assert self.truth
        assert [(c.session_id, fates(c)) for c in found] == [(e["session_id"], true_fates(e)) for e in self.truth]
        return found

    def check_requests(self):
        check_contexts(
            self.project.parent / ".hermes", self.id, [turn.body for turn in self.model.turns[self.sent_before :]]
        )


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    hermes = Hermes(tmp_path_factory.mktemp("user"))
    config = {"compression": {"protect_last_n": 4}, "model": {"supports_vision": True}}
    with ScriptedModel() as model, hermes.agent(model, config=config, enabled_toolsets=["file"]) as agent:
        yield agent, model, hermes.project


@pytest.fixture(params=[True, False], ids=["in-place", "rotated"])
def chat(running, request):
    return Chat(*running, request.param)


def test_undo_and_resuming_between_manual_compactions(chat):
    chat.work(4)
    chat.agent.run(undo)
    chat.work(1)
    chat.compress()
    chat.work(2)
    chat.agent.run(undo)
    chat.compress()
    chat.open(resume=chat.id)
    chat.work(2)
    chat.compress()
    assert len(chat.check()) == 3
    chat.check_requests()


def test_identical_messages_without_tools(chat):
    # Long enough for a summary to be shorter, or a newer Hermes would not store it.
    for _ in range(2):
        for _ in range(6):
            chat.say("continue", "OK. " * 1500)
        chat.compress()
    chat.say("continue", "OK. " * 1500)
    chat.check()
    chat.check_requests()


def test_each_request_held_the_turns_that_were_undone_only_later(chat):
    for word in ("one", "two", "three"):
        chat.say(word, chat.read(), "OK.")
    chat.agent.run(undo)
    chat.agent.run(undo)
    chat.say("four")
    chat.agent.run(undo)
    chat.say("five")
    chat.check_requests()


def test_images_long_arguments_and_a_task_list(chat):
    write = call("write_file", path=str(chat.project / f"{id(chat)}.txt"), content="words " * 200)
    chat.say([{"type": "text", "text": "What is this?"}, PIXEL], write, "A pixel.")
    tasks = {"todos": [{"id": "1", "content": "Look", "status": "pending"}]}
    deferred = call("tool_call", calls=[{"name": "todo_list", "arguments": tasks}])
    chat.say("Plan it.", deferred if is_newer_hermes() else call("todo", **tasks), "Planned.")
    chat.work(3)
    chat.say([{"type": "text", "text": "And this?"}, PIXEL], "Another.")
    chat.compress()
    # A newer Hermes no longer cuts a call's arguments.
    assert fates(chat.check()[0]).startswith("tkt" if is_newer_hermes() else "ttt")

    # Hermes joins the task list and the next request into one message, which the store holds as two.
    # A newer one does so only in place, and needs more turns before a compaction shrinks the context.
    chat.work(4 if is_newer_hermes() else 1)
    chat.compress()
    second = compactions_shown(chat.project.parent / ".hermes", chat.id)[1]
    true = true_fates(chat.truth[1])
    assert fates(second) == ("s" * chat.in_place + true if is_newer_hermes() else true[:-4] + "mm" + true[-3:])
    assert all(outcome.saved for outcome in second.outcomes)


def test_a_compaction_in_the_middle_of_one_long_turn(chat):
    """A newer Hermes states the request again after the summary, with a note that is not the user's."""
    if not is_newer_hermes():
        pytest.skip("this Hermes does not restate a request")
    chat.work(1)
    chat.agent.run(compact_after, 8)
    chat.say("Read them all. Never touch vendor/x_1.py.", *(chat.read(400) for _ in range(8)), "Done.")
    [found] = compactions_shown(chat.project.parent / ".hermes", chat.id)
    assert (len(found.outcomes), len(found.after)) == (len(chat.truth[0]["fates"]), chat.truth[0]["messages_after"])
    assert [(rule.text, rule.place) for rule in check_loss(found.before, found.after).rules] == [
        ("Never touch vendor/x_1.py.", "verbatim")
    ]
    assert [rule.text for rule in find_instructions(found.after)] == ["Never touch vendor/x_1.py."]


def test_a_slow_reply_after_a_manual_compaction_does_not_put_its_request_inside(chat):
    chat.work(4)
    chat.compress()
    chat.say("continue", lambda _: time.sleep(0.5) or "OK.")
    chat.check()


def test_a_quoted_summary_a_subagent_and_a_branch_are_not_compactions(chat):
    chat.work(3)
    # A newer Hermes runs the subagent in the background, where it could take a later turn's reply.
    answered = threading.Event()
    chat.say("Hand it over.", call("delegate_task", goal="Count the files."), "Four.", lambda _: answered.set() or "4.")
    assert answered.wait(60)
    chat.compress()
    summary = next(m["content"] for m in chat.messages if "[CONTEXT COMPACTION" in str(m["content"]))
    chat.work(1)
    chat.say(summary)
    chat.work(3)
    chat.compress()
    chat.check()

    chat.id, chat.truth = chat.agent.run(branch), []
    assert compactions_shown(chat.project.parent / ".hermes", chat.id) == ()
    chat.open(resume=chat.id)
    chat.work(3)
    chat.compress()
    chat.check()


@pytest.mark.parametrize("turns", [1, 5], ids=["nothing to summarize", "the summary fails"])
def test_live_stops_saying_compacting_when_a_manual_compaction_comes_to_nothing(running, monkeypatch, turns):
    chat = Chat(*running, True)
    chat.work(turns)
    monkeypatch.setattr(chat.model, "aside", Refusal())
    chat.compress()
    snapshot = Monitor(open_workbench(chat.project.parent / ".hermes"), chat.id).look()
    assert snapshot.reading.activity.state == "waiting"
    is_dropped = bool(compactions_shown(chat.project.parent / ".hermes", chat.id))
    advice = [alert.advice for alert in snapshot.alerts if alert.kind == "summary_failed"]
    assert ["Restate" in each for each in advice] == [is_dropped] * (turns > 1)
