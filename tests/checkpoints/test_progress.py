import json

import pytest

from hermes_tui.engine.checkpoints.model import Checkpoint
from hermes_tui.engine.checkpoints.progress import after_call, after_request, paths_named
from hermes_tui.engine.conversation.messages import Message

START = Checkpoint(0, "s", 0, "Build the parser", folder="/p")


def after(*calls):
    state = START
    for tool, arguments, result in calls:
        state = after_call(state, tool, arguments, result if isinstance(result, str) else json.dumps(result))
    return state


def test_only_writes_that_worked_count():
    state = after(
        ("write_file", {"path": "a.py"}, {"bytes_written": 1}),
        ("patch", {"path": "b.py"}, {"success": False, "error": "No match\nDid you mean"}),
        ("patch", {"mode": "patch"}, {"success": True, "files_modified": ["/p/c.py"], "files_deleted": ["d.py"]}),
        ("read_file", {"path": "e.py"}, {"content": "error"}),
    )
    assert state.files_modified == ("/p/a.py", "/p/c.py", "/p/d.py")
    assert state.errors_encountered == ("patch `b.py`: No match",)


def test_a_failure_is_listed_once_and_marked_when_mended():
    failed = json.dumps({"output": "FAILED test_a\n1 failed in 2s", "exit_code": 1})
    state = after(
        ("terminal", {"command": "pytest"}, failed),
        ("terminal", {"command": "pytest"}, failed + "\n\n[Tool loop warning]"),
        ("terminal", {"command": "grep x y"}, {"exit_code": 1, "exit_code_meaning": "No matches found (not an error)"}),
        ("terminal", {"command": "pytest"}, {"output": "ok", "exit_code": 0, "error": None}),
    )
    assert state.errors_encountered == ("terminal `pytest`: exit 1, FAILED test_a (later succeeded)",)


def test_decisions_come_from_answers_commits_memory_and_the_list():
    state = after(
        ("clarify", {}, {"question": "Tabs?", "user_response": "No"}),
        ("terminal", {"command": "git commit"}, {"output": "[main 1a2b3c4] Add it\n 1 file", "exit_code": 0}),
        ("memory", {"action": "add", "content": "Uses uv"}, {"success": True}),
        ("todo", {}, {"todos": [{"content": "A", "status": "completed"}, {"content": "B", "status": "cancelled"}]}),
        ("todo", {}, {"todos": [{"content": "A", "status": "pending"}]}),
    )
    assert state.decisions_made == (
        "Asked: Tabs? Answer: No",
        "Committed: Add it",
        "Saved to memory: Uses uv",
        "Dropped: B",
    )
    assert state.pending_work == ("A",)


@pytest.mark.parametrize(
    "words", ["continue", "keep going", "Fix it", "OK, go ahead!", "yes please do it", "[SYSTEM: a job finished]"]
)
def test_a_nudge_is_no_new_task(words):
    assert after_request(START, Message("user", words)).current_task == "Build the parser"


@pytest.mark.parametrize("words", ["Now write the docs", "修复登录页面的错误", "Deploy to staging"])
def test_a_request_is(words):
    assert after_request(START, Message("user", words)).current_task == words


def test_a_commands_words_follow_its_cd():
    paths, folder = paths_named("cd src && sed -i s/a/b/ 'my file.py' >../log", "/p")
    assert {"/p/src/my file.py", "/p/log"} <= set(paths)
    assert folder == "/p/src"


def test_a_failure_that_hermes_explains_is_still_a_failure():
    result = {"output": "", "exit_code": 6, "exit_code_meaning": "Could not resolve host"}
    assert after(("terminal", {"command": "curl x"}, result)).errors_encountered == ("terminal `curl x`: exit 6",)
