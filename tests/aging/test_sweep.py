import json
import random
from dataclasses import replace

import pytest

from hermes_tui.engine.conversation.messages import Message, ToolCall, message_from_dict
from hermes_tui.engine.plugin_settings import PluginSettings
from hermes_tui.engine.pruning.aging.completed import BackgroundSummary, ContextBudget, digest_of, work_to_summarize
from hermes_tui.engine.pruning.aging.sweep import sweep
from hermes_tui.engine.pruning.arrival import original_id, prune, pruned_id
from hermes_tui.engine.pruning.request import tool_behind
from hermes_tui.engine.pruning.wrapping import unwrap

from ..support.shared import shared_path
from .talk import STRATEGIES_ONLY, Talk, log, source

STUB = {"status": "unchanged", "dedup": True, "content_returned": False}


def swept(messages, settings=STRATEGIES_ONLY):
    texts = {change.result.position: change.text for change in sweep(messages, settings)}
    return [replace(message, text=texts.get(at, message.text)) for at, message in enumerate(messages)]


@pytest.fixture
def talk():
    return Talk()


def test_old_source_becomes_an_outline_with_its_way_back(talk):
    read, printed = talk.read("a.py", source()), talk.run("cd src && cat b.py", source("other"))
    talk.run("cat c.py; pytest", source("third"))
    talk.read("notes.md", log())
    changes = talk.changes()
    assert talk.strategies() == {read: "outline", printed: "outline"}
    content = json.loads(changes[read].text)["content"]
    assert content.startswith('1|import os\n3|def total_0(rows):\n4|    """Add up part 0."""\n    …\n18|def')
    assert pruned_id(changes[read].text) == original_id(talk.messages[read].text)
    assert prune("read_file", {}, changes[read].text).result == changes[read].text


def test_a_read_is_superseded_only_by_one_that_covers_it(talk):
    part, other_part = talk.read("a.txt", log(lines=200), 20, 40), talk.read("a.txt", log(lines=200), 90, 40)
    talk.read("./a.txt", log("new", 200), 1, 100)
    talk.tool("read_file", {"content": "", "error": "File not found"}, path="a.txt")
    assert talk.strategies() == {part: "superseded_read"}
    talk.tool("write_file", {"bytes_written": 3}, path="a.txt", content="new")
    assert talk.strategies()[other_part] == "superseded_read"


def test_one_name_in_two_folders_is_two_files(talk):
    talk.read("README", log("first"))
    talk.run("cd ../other && ls", "README")
    talk.read("README", log("second"))
    assert talk.changes() == {}


@pytest.mark.parametrize("stub", [STUB, {"error": "BLOCKED", "already_read": 3}])
@pytest.mark.parametrize("path", ["shop/a.py", "/srv/shop/a.py"])
def test_a_read_stays_whole_while_a_stub_points_to_it(talk, stub, path):
    kept = talk.read("shop/a.py", source())
    talk.tool("read_file", stub, path=path)
    talk.read("shop/a.py", source("changed"))
    assert kept not in talk.changes()


def test_a_result_named_by_a_later_message_stays(talk):
    at = talk.read("a.py", source())
    talk.messages.append(Message("assistant", f"See {talk.messages[at].tool_call_id}."))
    assert talk.changes() == {}


def test_the_newest_copy_stays(talk):
    first, second, _ = (talk.run("ls", log(), trailer="\n\n[Hint: see AGENTS.md]") for _ in range(3))
    assert talk.strategies() == {first: "duplicate", second: "duplicate"}
    assert talk.changes()[first].text.endswith("[Hint: see AGENTS.md]")


def test_near_copies_keep_the_lines_that_were_their_own(talk):
    timed = talk.run("make", f"{log()}\n12:00:01 built in 1.52s")
    talk.run("make all", f"{log()}\n12:07:44 built in 2.01s")
    counted = talk.run("report", f"{log('row')}\nbalance 1234567")
    talk.run("report", f"{log('row')}\nbalance 7654321")
    assert talk.strategies() == {timed: "near_duplicate", counted: "near_duplicate"}
    assert json.loads(talk.changes()[counted].text)["output"] == "balance 1234567"


@pytest.mark.parametrize(("ending", "code"), [("", 1), ("\nFAILED test_total", 0)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_is_never_merged_with_a_success(talk, ending, code, order):
    for output, exit_code in [(log() + ending, code), (log(), 0)][::order]:
        talk.run("pytest | cat", output, exit_code)
    assert talk.changes(prune_old_errors=False) == {}


def test_a_repeated_failure_still_reads_as_one(talk):
    first, _ = (talk.run("pytest | cat", f"{log()}\nFAILED test_total\n{log('row')}") for _ in range(2))
    assert "FAILED test_total" in talk.changes()[first].text


def test_an_error_is_purged_once_old_or_put_right(talk):
    old = talk.run("pytest", f"{log()}\nModuleNotFoundError: labelkit\n{log('row')}", 4)
    bare = talk.tool("search_files", {"error": f"{log()}\nError: bad pattern"}, pattern="(")
    talk.turns(3)
    assert talk.changes() == {}
    talk.run("pytest", "1 passed")
    assert talk.strategies() == {old: "old_error"}
    talk.turns()
    changes = talk.changes()
    purged = json.loads(changes[old].text)
    assert (purged["exit_code"], purged["output"].split("\n")[0]) == (4, "ModuleNotFoundError: labelkit")
    assert json.loads(changes[bare].text)["error"] == "Error: bad pattern"


def test_what_is_never_touched(talk):
    for _ in range(2):
        talk.tool("skill_view", {"content": log()}, name="release")
        talk.tool("patch", {"success": False, "error": log()}, path="a.py")
        talk.tool("tool_call", {"result": log()}, name="workbench")
        talk.tool("mine", {"result": log()})
        talk.run("ls", log(), trailer="\n[OUT-OF-BAND USER MESSAGE — from the user]\nStop.")
    talk.turns(9)
    assert talk.changes(prune_protected_tools=("mine",)) == {}


def test_recent_and_unseen_results_stay(talk):
    old, _ = talk.read("a.py", source()), talk.read("b.py", source())
    assert list(talk.changes(prune_keep_requests=2)) == [old]
    assert [change.result.position for change in sweep(talk.messages, STRATEGIES_ONLY)] == [old]


def random_talk(seed):
    pick, talk = random.Random(seed), Talk()
    for _ in range(40):
        path, word = pick.choice(["a.py", "b.py", "c.txt"]), pick.choice(["batch", "row"])
        ending = pick.choice(["", "\nin 1.5s", "\nin 2.5s", "\ntotal 7", "\nERROR lost"])
        step = pick.randrange(7)
        if step < 2:
            talk.read(path, source(word, 5), pick.choice([1, 1, 20]), pick.choice([500, 40]))
        elif step < 5:
            talk.run(word, log(word) + ending, pick.choice([0, 0, 1]))
        elif step == 5:
            talk.tool("read_file", STUB, path=path) if pick.random() < 0.3 else talk.tool("mcp", log(word) + ending)
        else:
            talk.turns()
    return talk


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("settings", [STRATEGIES_ONLY, PluginSettings()], ids=["strategies", "masks"])
def test_only_results_change_and_failures_stay_failures(seed, settings):
    before = random_talk(seed).messages
    after = swept(before, settings)
    assert after != before
    for old, new in zip(before, after, strict=True):
        assert old == new or (old.role == "tool" and len(new.text) < len(old.text))
        was, now = unwrap(old.text), unwrap(new.text)
        assert (was.failed, was.exit_code, was.fields is None) == (now.failed, now.exit_code, now.fields is None)
        assert was.fields is None or ("ERROR lost" in old.text) == ("ERROR lost" in new.text)


@pytest.mark.parametrize("strategy", ["outline", "superseded_read", "duplicate", "near_duplicate", "old_error"])
def test_each_strategy_has_a_setting(strategy):
    talks = [random_talk(seed) for seed in range(4)]
    assert any(strategy in talk.strategies().values() for talk in talks)
    assert not any(strategy in talk.strategies(**{f"prune_{strategy}s": False}).values() for talk in talks)


def test_work_is_summarized_unless_a_summary_is_ready():
    prose = Talk()
    for n in range(12):
        prose.read(f"{n}.md", log(f"row{n}", 350))
        prose.turns()
    room = ContextBudget(used=45_000, trigger=54_000, tail=10_800, enough=0.7)
    end = work_to_summarize(prose.messages, room)
    assert end > 40
    assert prose.messages[end].role == "user"
    ready = BackgroundSummary("s", 0, "small", end, 11, 0, digest_of(prose.messages[:end]), "## Goal\nTidy.")
    assert work_to_summarize(prose.messages, room, ready) == 0
    assert ready.fits(prose.messages)
    assert not ready.fits([*prose.messages[:4], *prose.messages[8:], *prose.messages[:8]])


def test_the_reported_transcript():
    path = shared_path("inputs/homes/15-pruning-transcript/messages.json")
    before = [*map(message_from_dict, json.loads(path.read_text())), *[Message("user", "Go on.")] * 5]
    after = swept(before)
    assert all(old == new for old, new in zip(before, after, strict=True) if old.tool_call_id != "call_7")


@pytest.mark.parametrize(
    ("arguments", "tool"),
    [
        ({"name": "workbench"}, "workbench"),
        ({"calls": [{"name": "mcp_query"}, {"name": "mcp_query"}]}, "mcp_query"),
        ({"calls": [{"name": "mcp_query"}, {"name": "session_search"}]}, "session_search"),
        ({"calls": []}, "tool_call"),
    ],
)
def test_the_tool_behind_tool_search_is_known_in_both_shapes(arguments, tool):
    assert tool_behind(ToolCall("1", "tool_call", json.dumps(arguments))) == tool
