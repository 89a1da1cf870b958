"""The pruner. corpus.jsonl holds real results on an invented project; its must-keep strings are model-labelled."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.plugin_settings import PluginSettings
from hermes_tui.engine.pruning.arrival import original_id, prune, pruned_id
from hermes_tui.engine.pruning.model import Strategy
from hermes_tui.engine.pruning.signals import has_error
from hermes_tui.engine.pruning.wrapping import unwrap
from tests.support.shared import shared_path

NAMES = [a + b + c for a in "bdgklmnp" for b in ("al", "eri", "oni", "usk", "ama") for c in "hjqvwxyz"]
PASSES = [f"tests/test_shop.py::test_{name}_error PASSED [ 50%]" for name in NAMES[:80]]
LOG = [f"10:{n // 60:02}:{n % 60:02} INFO posted batch {n} in {20 + n * 7 % 30} ms" for n in range(300)]
CODE = [line for n in range(100) for line in (f"def total_{n}(rows):", f"    return sum(rows) + {n}")]
ROWS = [{"id": n, "state": "frozen" if n == 70 else "open", "error": None} for n in range(1500)]
TABLE = [f"{name:20} Running {n % 9} {'.' * 30}" for n, name in enumerate(NAMES)]
HUGE_TABLE = TABLE * 3


def terminal(lines, code=0):
    return json.dumps({"output": "\n".join(lines), "exit_code": code, "error": None})


def shown(lines, command="./run", code=0):
    return unwrap(prune("terminal", {"command": command}, terminal(lines, code)).result).text


def among(lines, *odd):
    return [*lines[: len(lines) // 2], *odd, *lines[len(lines) // 2 :]]


@pytest.mark.parametrize("shared", [False, True])
def test_a_quarter_is_saved_and_nothing_needed_is_lost(run, shared):
    path = shared_path("inputs/tool-outputs.jsonl") if shared else Path(__file__).with_name("corpus.jsonl")
    printed = run("prune", path).out
    before, after = ([json.loads(line) for line in text.splitlines()] for text in (path.read_text("utf-8"), printed))
    for old, new in zip(before, after, strict=True):
        assert new | {"result": old["result"]} == old
        assert [needed for needed in old["must_keep"] if needed not in new["result"] + unwrap(new["result"]).text] == []
        assert json.loads(new["result"]).get("exit_code") == json.loads(old["result"]).get("exit_code")
    assert sum(len(new["result"]) for new in after) <= sum(len(old["result"]) for old in before) * 0.75
    assert run("prune", "-", stdin=printed).out == printed


def test_the_reported_transcript():
    messages = json.loads(shared_path("inputs/homes/15-pruning-transcript/messages.json").read_text())
    calls = {call["id"]: call["function"] for message in messages for call in message.get("tool_calls", ())}
    results = {message["tool_call_id"]: message["content"] for message in messages if message["role"] == "tool"}
    pruned = {n: prune(call["name"], json.loads(call["arguments"]), results[n]).result for n, call in calls.items()}
    assert [name for name in results if pruned[name] != results[name]] == ["call_2", "call_7"]
    assert {line for line in unwrap(results["call_2"]).text.splitlines() if "PASSED" not in line} <= set(
        unwrap(pruned["call_2"]).text.splitlines()
    )
    assert unwrap(pruned["call_7"]).text == "150 passed in 2.10s"


def test_a_success_is_one_line_only_if_code_and_output_agree():
    assert shown([*PASSES, "=== 80 passed in 1.2s ==="]) == "80 passed in 1.2s"
    assert "PASSED" in shown([*PASSES, "=== 80 passed in 1.2s ==="], code=3)
    for odd in ("tests/test_tax.py::test_vat FAILED", "coverage is 41%", "UserWarning: slow"):
        assert odd in shown([*among(PASSES, odd), "=== 80 passed in 1.2s ==="])


@pytest.mark.parametrize(
    "odd",
    [
        "10:02:30 INFO switching to the replica",
        "10:02:30 INFO posted batch 150 in 9000 ms",
        "10:02:30 INFO posted batch 150 in -25 ms",
        "10:02:30 错误：连接被拒绝",
    ],
)
def test_an_unusual_line_stays(odd):
    text = shown(among(LOG, odd))
    assert odd in text and text.count("\n") < 30


def test_a_hole_in_a_sequence_stays():
    assert "step 139 ok\nstep 141 ok\n[…" in shown([f"step {n} ok" for n in range(1000) if n != 140], "make test")


def test_every_error_and_warning_outlasts_truncation():
    faults = [f"{level}: unit {n} is stale" for n in range(60) for level in ("error", "warning")]
    faults += [f"shop/tax.py:{n}:5: F841 Local variable is never used" for n in range(20)]
    text = shown(among(HUGE_TABLE, *faults, f"{'billing':20} Evicted 1 {'.' * 30}"))
    assert all(line in text for line in (*faults, "billing", TABLE[0], TABLE[-1])) and "lines]" in text


def test_each_failure_keeps_its_values():
    failures = [line for n in range(12) for line in (f"  ● adds {n}", "", f"    Received: {n * 111}", "", *LOG[:30])]
    text = shown(failures, code=1)
    assert all(f"Received: {n * 111}" in text for n in range(12))


def test_a_huge_line_keeps_its_errors():
    text = shown(["a=1;" * 50_000 + "Error: quota reached;" + "b=2;" * 50_000])
    assert "Error: quota reached" in text and len(text) < 6000


@pytest.mark.parametrize("indent", [None, 2])
def test_huge_json_stays_json(indent):
    document = {"rows": ROWS, "by_id": {f"k{row['id']}": row for row in ROWS}, "next": "abc"}
    folded = json.loads(shown([json.dumps(document, indent=indent)]))
    assert ROWS[70] in folded["rows"] and folded["by_id"]["k70"] == ROWS[70] and folded["next"] == "abc"
    assert len(folded["rows"]) < 150


@pytest.mark.parametrize("result", [ROWS, {"text": "150 rows", "rows": ROWS}, {"result": json.dumps(ROWS)}])
def test_another_tools_huge_json_is_cut_and_says_where_the_rest_is(result):
    pruned = prune("mcp__shop__list", {}, json.dumps(result))
    assert type(json.loads(pruned.result)) is type(result) and "frozen" in pruned.result
    assert pruned_id(pruned.result) == original_id(json.dumps(result))


def test_kept_lines_keep_their_numbers():
    content = "\n".join(f"{n}|{line}" for n, line in enumerate(among(LOG, "disk full"), 1))
    pruned = prune("read_file", {"path": "worker.log"}, json.dumps({"content": content, "total_lines": 301}))
    assert pruned.saved and "\n151|disk full\n" in unwrap(pruned.result).text


@pytest.mark.parametrize(
    ("tool", "args", "lines"),
    [
        ("read_file", {"path": "table.sql"}, LOG),
        ("read_file", {"path": "Makefile"}, LOG),
        ("read_file", {"path": "package.json"}, [json.dumps(ROWS)]),
        ("read_file", {"path": "worker.log", "offset": 100, "limit": 150}, LOG),
        ("terminal", {"command": "cd src && sed -n '1,300p' 'main.zig' 2>/dev/null"}, LOG),
        ("terminal", {"command": "git show HEAD:notes.md"}, LOG),
        ("terminal", {"command": "find . -name '*.py' | xargs cat"}, CODE),
        ("terminal", {"command": "grep -n -A200 total shop.py"}, LOG),
        ("terminal", {"command": "tail -n 50 worker.log"}, LOG),
        ("terminal", {"command": "./print-source"}, CODE),
        *((tool, {}, LOG) for tool in ("write_file", "patch", "skill_view", "workbench")),
    ],
)
def test_what_was_asked_for_is_left_whole(tool, args, lines):
    assert not prune(tool, args, terminal(lines)).saved


@pytest.mark.parametrize(
    ("strategy", "command", "lines"),
    [
        (Strategy.SHORT_CIRCUIT, "pytest", [*PASSES, "80 passed in 1.2s"]),
        (Strategy.FOLD_LOGS, "./run", LOG[:200]),
        (Strategy.TRUNCATE, "./run", [json.dumps(ROWS)]),
        (Strategy.TRUNCATE, "./run", HUGE_TABLE),
    ],
)
def test_each_strategy_has_a_switch(strategy, command, lines):
    call, off = ("terminal", {"command": command}, terminal(lines)), {f"prune_{strategy}": False}
    assert list(prune(*call).saved) == [strategy]
    assert strategy not in prune(*call, replace(PluginSettings(), **off)).saved
    assert not prune(*call, PluginSettings(prune_protected_tools=("terminal",))).saved


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *((line, True) for line in ("KeyError: 'x'", "not ok 3 - adds", "10 failed", "errors=01", "npm ERR! 404")),
        *((line, False) for line in ("0 failed", "# fail 0", '{"error": null}', "stderr", "t.py::test_error PASSED")),
    ],
)
def test_what_counts_as_an_error(line, expected):
    assert has_error(f"first\n{line}\nlast") is expected


PIECES = st.sampled_from(
    [*LOG[:3], PASSES[0], "", "  x", "ERROR 1", "\r5%", "\ud800", "İ…", "a.c:1:2: x", "@@ -1", "["]
)


@given(st.lists(st.tuples(PIECES | st.text(max_size=30), st.integers(1, 150)), max_size=8), st.booleans())
def test_any_text_stays_valid_and_is_pruned_once(runs, wrapped):
    lines = [line for line, times in runs for _ in range(times)]
    result = terminal(lines, 7) + "\n\n[a hint]" if wrapped else "\n".join(lines)
    pruned = prune("terminal", {"command": "make"}, result)
    assert sum(pruned.saved.values()) == len(result) - len(pruned.result)
    assert prune("terminal", {"command": "make"}, pruned.result).result == pruned.result
    assert ("ERROR 1" in pruned.result) == ("ERROR 1" in result)
    if wrapped:
        assert json.loads(pruned.result.removesuffix("\n\n[a hint]").encode())["exit_code"] == 7


def test_the_command_reads_files_as_people_save_them(run, tmp_path):
    line = json.dumps({"tool": "terminal", "args": '{"command": "./run"}', "result": json.loads(terminal(LOG))})
    (path := tmp_path / "calls.jsonl").write_bytes(f"```json\r\n{line}\r\n\r\n```\r\n".encode("utf-16"))
    outcome = run("prune", path)
    assert "pruned" in outcome.json["result"] and outcome.err.startswith("Cut 1 of 1 result,")
    assert json.loads(run("prune", path, "--json").err)["cut"] == 1


@pytest.mark.parametrize(("line", "problem"), [("{", "is not JSON"), ("[]", "is not an object"), ("{}", "has no tool")])
def test_the_command_names_a_bad_line(run, line, problem):
    outcome = run("prune", "-", stdin=f'{{"tool": "x", "result": ""}}\n{line}\n')
    assert (outcome.code, outcome.out) == (2, "") and f"line 2 {problem}" in outcome.err


def test_only_what_is_too_large_loses_its_middle():
    assert not prune("terminal", {"command": "kubectl get pods"}, terminal(TABLE)).saved
    assert len(shown(HUGE_TABLE, "kubectl get pods")) < 12_000
    diff = ["--- a/tax.py", "+++ b/tax.py", "@@ -1 +1 @@", *(f"+{row}" for row in HUGE_TABLE)]
    for tool, args, lines in [
        ("terminal", {"command": "git diff"}, diff),
        ("terminal", {"command": "cat NOTES.md"}, HUGE_TABLE),
        ("terminal", {"command": "./print-source"}, CODE * 15),
        ("read_file", {"path": "pods.csv"}, HUGE_TABLE),
    ]:
        assert not prune(tool, args, terminal(lines)).saved
