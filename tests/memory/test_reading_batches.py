import json

import pytest

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.engine.memory.batch import Batch, Operation
from hermes_tui.engine.memory.format import Target
from hermes_tui.workbench.memory.proposals import parse_batch, text_of

from .support import batch, swap

JSON = batch(swap("café, ]", "Señor §1"), target="user")
YAML = "target: user\noperations:\n  - action: replace\n    old_text: café, ]\n    content: Señor §1\n"
WANTED = Batch(Target.USER, (Operation("replace", "Señor §1", "café, ]"),))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", [JSON, YAML])
def test_files_are_read_however_they_were_saved(text, encoding):
    assert parse_batch(text_of(text.replace("\n", "\r\n").encode(encoding), "b")) == WANTED


@pytest.mark.parametrize(
    "text",
    [
        f"Here is my plan:\n\n```json\n{JSON}\n```\nShall I go on?",
        f"```yaml\n{YAML}```",
        f"Here is my plan: {JSON} Shall I go on?",
        JSON.replace("}]", "},],"),
        f"[{JSON}]",
        json.dumps(JSON),
        json.dumps({"name": "memory", "arguments": JSON}),
        json.dumps({"name": "tool_call", "arguments": {"calls": [{"name": "memory", "arguments": JSON}]}}),
        json.dumps({"type": "function", "function": {"name": "memory", "arguments": JSON}}),
        json.dumps({"id": "1a", "action": "batch", "payload": {"action": "batch", **json.loads(JSON)}}),
        json.dumps([{"target": "user", **swap("café, ]", "Señor §1")}]),
        YAML.replace("  ", "\t"),
        YAML.replace("  ", "\u00a0\u00a0").replace(": ", ":\u00a0"),
        repr(json.loads(JSON)),
        "".join(f"    {line}\n" for line in YAML.splitlines()),
    ],
)
def test_a_batch_is_found_however_it_was_wrapped(text):
    assert parse_batch(text) == WANTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("just words", "no `operations`"),
        (JSON[:-9], "line 1"),
        (f"{JSON}\n{JSON}", "more than one"),
        (f"```\n{JSON}\n```\n```\n{JSON}\n```", "2 batches"),
        (JSON.replace('"user"', '"profile"'), "'profile'"),
        (JSON.replace('"target"', '"Target"'), "'Target'"),
        (JSON.replace('"operations"', "“operations”"), "curly quotes"),
        ('{"operations": {"action": "add"}}', "must be a list"),
        ("[" * 50_000, "nest"),
        ("operations:\n- action: add\n  content: Fixed PR #212 today", "line 3"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_known_is_refused_with_its_cause(text, cause):
    with pytest.raises(WorkbenchError, match=cause):
        parse_batch(text)


def test_a_legacy_encoding_is_not_guessed():
    with pytest.raises(WorkbenchError, match=r"not UTF-8 \(line 4\)"):
        text_of(YAML.encode("cp1252"), "b")


def test_a_value_that_yaml_reads_as_a_number_asks_for_quotes():
    assert "quotes" in parse_batch("- {action: remove, old_text: 3.10}").operations[0].malformed
