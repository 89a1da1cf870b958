import json

import pytest

from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.conversation.notes import gist_of_failure, take_notes


@pytest.mark.parametrize(
    ("output", "warning", "gist"),
    [
        ("no rule", "\n\n[Tool loop warning: count=2]", "no rule"),
        ("building\n" * 500 + "no rule", "", "no rule"),
        ("-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 16, "", "exit code 2"),
    ],
    ids=["repeated", "long", "cut-off key"],
)
def test_a_failure_is_noted_by_its_telling_line(output, warning, gist):
    [note] = take_notes([Message("tool", json.dumps({"output": output, "exit_code": 2}) + warning)])
    assert (note.failed, note.text) == (True, gist)


@pytest.mark.parametrize("rest", ['", "exit_co', "\\nand a second li", ""])
def test_a_failure_that_the_log_cut_short_is_not_shown_as_json(rest):
    assert gist_of_failure('{"output": "ls: no \\"x\\" here' + rest) == 'ls: no "x" here'
