"""Real Hermes, through its plugin loader."""

import json
import threading
from contextlib import contextmanager, suppress
from datetime import datetime

import pytest

from hermes_tui.ledger.checkpoints.folder import CheckpointFolder
from tests.support.hermes import HermesError, is_newer_hermes
from tests.support.plugin import compress, deferred, install_plugin, plugin_warnings, prose, slash
from tests.support.scripted_model import ScriptedModel, call

KEY = "sk-ant-api03-" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2" * 2
PLAN = [
    {"id": "1", "content": "Write the parser", "status": "completed"},
    {"id": "2", "content": "Document it", "status": "pending"},
    {"id": "3", "content": "Mend the test", "status": "in_progress"},
]


def written(hermes):
    return [json.loads(path.read_text()) for path in sorted(CheckpointFolder(hermes.home).saved.iterdir())]


def active(hermes):
    return dict(line.split("=", 1) for line in CheckpointFolder(hermes.home).active_session.read_text().splitlines())


def drain():
    """For `agent.run`: waits for the writing thread."""
    from hermes_plugins.hermes_tui.plugin import entry

    entry.loaded.actions["checkpoint"].run.__self__._submit(int).result()


@contextmanager
def in_mid_turn(agent, prompt, *replies):
    """The model goes silent after these replies, and Hermes is killed when the block ends."""
    reached, over = threading.Event(), threading.Event()

    def stall(body):
        reached.set()
        over.wait(120)
        return "Too late."

    def talk():
        with suppress(HermesError):
            agent.say(prompt, *replies, stall)

    thread = threading.Thread(target=talk)
    thread.start()
    try:
        assert reached.wait(120)
        yield
    finally:
        agent.process.child.kill()
        agent.process.child.wait()
        over.set()
        thread.join()


@pytest.mark.slow
def test_a_killed_hermes_leaves_work_to_resume(hermes, model, run):
    install_plugin(hermes, checkpoints=True)
    parser, notes = hermes.project / "parser.py", hermes.project / "notes.txt"
    steps = (
        deferred("todo_list" if is_newer_hermes() else "todo", todos=PLAN),
        call("write_file", path="parser.py", content="x = 1\n"),
        call("terminal", command="echo draft > notes.txt"),
        call("terminal", command=f"echo 'ValueError: bad key {KEY}'; exit 3"),
    )

    def checkpoint(*args):
        return run("--home", hermes.home, "checkpoint", *args)

    with hermes.agent(model) as first, ScriptedModel() as other_model, hermes.agent(other_model) as other:
        with in_mid_turn(first, f"Build the CSV parser with {KEY}", *steps):
            other_id = other.say("What is the capital of Peru?", "Lima.")["session_id"]
            other.run(drain)
            assert (checkpoint("check").code, checkpoint("check").out) == (0, "")
            assert (active(hermes)["STATUS"], active(hermes)["CURRENT_TASK"][:13]) == ("active", "Build the CSV")
        (saved,) = (each for each in written(hermes) if each["session_id"] != other_id)
        assert datetime.fromisoformat(saved["timestamp"]).tzinfo
        assert saved["tool_count"] == 4
        assert saved["state"]["files_modified"] == [str(parser), str(notes)]
        assert saved["state"]["pending_work"] == ["Mend the test", "Document it"]
        assert saved["state"]["decisions_made"] == ["Done: Write the parser"]
        assert "exit 3, ValueError: bad key" in saved["state"]["errors_encountered"][0]
        assert not any(KEY in path.read_text() for path in (hermes.home / "memory").rglob("*") if path.is_file())

        result = checkpoint("check", "--json")
        assert (result.code, [work["session_id"] for work in result.json["abandoned"]]) == (1, [saved["session_id"]])
        parser.write_text("x = 2\n")
        resumed = checkpoint("resume", "--json").json
        assert [file["change"] for file in resumed["files"]] == ["changed", "unchanged"]

        other.say(resumed["brief"], "On it.")
        other.run(drain)
        assert checkpoint("check").code == 0
        assert written(hermes)[-1]["current_task"].startswith("Build the CSV parser")

    with hermes.agent(model, session_id=saved["session_id"]) as again:
        again.say("go on", call("terminal", command="true"), "Shall I document it?")
        again.run(drain)
    last = written(hermes)[-1]
    assert (last["tool_count"], last["current_task"]) == (5, saved["current_task"])
    assert checkpoint("show", "--json").json["status"] == "waiting"
    assert (checkpoint("check").code, active(hermes)["STATUS"]) == (0, "completed")
    assert not plugin_warnings(hermes)


def as_background_review(prompt):
    import harness_agent

    agent = harness_agent.current.agent
    agent._memory_write_origin = "background_review"
    agent.run_conversation(prompt, conversation_history=list(harness_agent.current.history))
    agent._memory_write_origin = "assistant_tool"


def delegate(goal):
    import harness_agent
    from tools.delegate_tool import delegate_task

    return delegate_task(goal=goal, parent_agent=harness_agent.current.agent)


def test_every_occasion_for_a_checkpoint(hermes, model, run):
    install_plugin(hermes, checkpoints=True, tool=True, checkpoint_every=2, checkpoint_keep=0)
    hermes.configure({"compression": {"in_place": False, "protect_last_n": 2}})
    script = "from hermes_tools import write_file\nwrite_file('by_script.txt', 'x')"
    model.aside = "A summary."
    with hermes.agent(model) as agent:
        first = agent.say("Tidy the reports", call("execute_code", code=script), call("terminal", command="ls"), "Ok")
        model.script(call("write_file", path="by_subagent.txt", content="x"), "Written.")
        agent.run(delegate, "Write the file")
        for number in range(4):
            agent.say(f"Read part {number}.", prose(40_000))
        agent.run(compress)
        second = agent.say(
            "Now ship the reports", deferred("workbench", action="checkpoint", text="Use tar"), "Shipped."
        )
        assert agent.run(slash, "/workbench checkpoint before lunch").startswith("Saved checkpoint")
        assert "nothing was shown or changed" in agent.run(slash, "/workbench checkpoint", known=False)
        model.script(call("terminal", command="ls"), call("terminal", command="pwd"), "Nothing to save.")
        agent.run(as_background_review, "Review the conversation")
        agent.run(drain)
        found = written(hermes)
        reasons = [each["hermes-tui"]["reason"] for each in found]
        assert reasons == ["interval", *["end"] * 5, "compaction", "agent", "end", "user"]
        assert second["session_id"] != first["session_id"] == found[-1]["hermes-tui"]["origin_id"]
        assert (found[-1]["session_id"], found[-1]["tool_count"]) == (second["session_id"], 3)
        assert found[-1]["state"]["files_modified"] == [
            str(hermes.project / f"by_{who}.txt") for who in ("script", "subagent")
        ]
        assert found[-1]["state"]["decisions_made"] == ["Note: Use tar", "Note: before lunch"]
        assert (active(hermes)["SESSION_ID"], active(hermes)["STATUS"]) == (second["session_id"], "completed")
        assert sum(len(log.read_text().splitlines()) for log in CheckpointFolder(hermes.home).daily.iterdir()) == len(
            found
        )
        assert run("--home", hermes.home, "checkpoint", "check").code == 0
        assert not plugin_warnings(hermes)

        (hermes.home / "memory").rename(hermes.home / "moved")
        (hermes.home / "memory").write_text("A file in the folder's way must not fail a turn.")
        assert agent.say("List the files", call("terminal", command="ls"), "Done.")["reply"] == "Done."
        assert "could not be written" in agent.run(slash, "/workbench checkpoint")
        assert "passed over a checkpoint" in plugin_warnings(hermes)[0]
