import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_tui.engine.checkpoints.model import STATE_KEYS, WRITER, Checkpoint, Turn, checkpoint_bytes, shared_fields
from hermes_tui.engine.checkpoints.reading import read_active_session, read_checkpoint, read_time
from hermes_tui.engine.errors import WorkbenchError

TIME = 1777162500.0
SAMPLE = {
    "timestamp": "2026-04-26T02:15:00+02:00",
    "session_id": "s1",
    "tool_count": 5,
    "current_task": "Prüfe http://example.com/a, ]",
    "state": {"files_modified": ["/a"], "decisions_made": [], "pending_work": ["x", "y"], "errors_encountered": []},
    "memory_snapshot": "brief",
}
TEXT = json.dumps(SAMPLE, indent=2, ensure_ascii=False)
EXPECTED = Checkpoint(TIME, "s1", 5, SAMPLE["current_task"], ("/a",), (), ("x", "y"), (), "brief", id="c")
TODOS = [{"content": "x"}, {"content": "z", "status": "completed"}, {"content": "y", "status": "pending"}]
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def read(raw):
    return read_checkpoint(raw if isinstance(raw, bytes) else raw.encode(), "c", 1e9)


@pytest.mark.parametrize(
    "raw",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        TEXT.replace("\n", "\r\n"),
        f"Here it is:\n```json\n{TEXT}\n```\n",
        f"// saved by hand\n{TEXT[:-2]}, /* end */\n}}",
        repr(SAMPLE),
        json.dumps([SAMPLE]),
        json.dumps(TEXT),
        TEXT.replace("tool_count", "toolCount").replace("pending_work", "Pending Work"),
        json.dumps(SAMPLE | {"tool_count": "5", "timestamp": TIME * 1000, "extra": 1}),
        json.dumps(SAMPLE | SAMPLE["state"] | {"state": None}),
        json.dumps(SAMPLE | {"state": {"files_modified": "/a", "pending_work": TODOS, "decisions_made": None}}),
    ],
    ids=range(15),
)
def test_the_ways_in_which_others_write_it(raw):
    assert read(raw) == EXPECTED


def test_one_in_a_code_page_opens_and_says_what_it_lost():
    found = read(TEXT.encode("cp1252"))
    assert (found.current_task[:5], found.pending_work) == ("Pr\ufffdfe", ("x", "y"))
    assert "not UTF-8" in found.notes[0]


@pytest.mark.parametrize("text", ["2026-04-26T00:15:00Z", "2026-04-26 00:15:00 UTC", "2026-04-26 02:15:00 +0200", TIME])
def test_times(text):
    assert read_time(text) == TIME


def test_an_ambiguous_date_is_not_guessed():
    found = read(json.dumps(SAMPLE | {"timestamp": "01/02/2026 10:00", "tool_count": "many"}))
    assert (found.time, found.tool_count) == (1e9, None)
    assert "01/02/2026" in found.notes[0]


@pytest.mark.parametrize(
    ("raw", "cause"), [("", "empty"), (TEXT[:60], "line 3"), ('{"a": 1}', "no current_task"), ("[{}, {}]", "list of 2")]
)
def test_a_refusal_names_its_cause(raw, cause):
    with pytest.raises(WorkbenchError, match=cause):
        read(raw)


def test_active_session_as_a_shell_script_writes_it():
    raw = 'export SESSION_ID="s1"\r\n# STATUS=completed\r\nCURRENT_TASK=a=b: c\r\nSTATUS = Active\r\n'.encode("utf-16")
    found = read_active_session(raw, TIME)
    assert (found.session_id, found.current_task, found.turn, found.time) == ("s1", "a=b: c", Turn.WORKING, TIME)


words = st.text(st.characters(exclude_categories=["Cs"]) | st.just("\udc80"), min_size=1).map(str.strip).filter(bool)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*STATE_KEYS, "path", "turn"]), inner),
    max_leaves=6,
)


@quick
@given(words, st.lists(words, max_size=3).map(tuple), st.sampled_from(Turn))
def test_what_we_write_reads_back(task, items, turn):
    ours = replace(EXPECTED, current_task=task, pending_work=items, turn=turn, writer=WRITER, started=TIME)
    assert read(checkpoint_bytes(ours)) == ours


@quick
@given(st.dictionaries(st.sampled_from([*SAMPLE, WRITER, "status"]), values))
def test_any_value_in_any_field_gives_a_checkpoint(changes):
    found = read(json.dumps(SAMPLE | changes))
    assert all(isinstance(item, str) for items in shared_fields(found)["state"].values() for item in items)
    assert found.session_id == "s1" or "session_id" in changes


@quick
@given(st.integers(0, len(TEXT)), st.binary(max_size=20))
def test_damage_gives_a_checkpoint_or_a_plain_error(at, junk):
    with suppress(WorkbenchError):
        assert read(TEXT.encode()[:at] + junk + TEXT.encode()[at + len(junk) :]).id == "c"
