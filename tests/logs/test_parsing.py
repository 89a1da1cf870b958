import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.conversation.logs import events as e
from hermes_tui.engine.conversation.logs.parser import parse_log
from hermes_tui.engine.conversation.logs.threads import Threads, infer_utc_offset

from .lines import REVIEW, T0, done, ended, record, request, started, turn

AT = (T0, "s1")
LOCKED = "Session DB append_message failed\nTraceback:\n  File x\nsqlite3.OperationalError: database is locked"
FALLBACK = "Auxiliary compression: timeout on x — falling back to main agent model m (m)"
NO_PROGRESS = "Compression made no progress (session=s1) — skipping boundary rewrite."
GAVE_UP = "Compression skipped — repeated compaction attempts did not restore healthy context."
CASES = {
    turn("it's \\ ü model=x", history=4): e.TurnStarted(*AT, "m", "p", "cli", 4, "it's \\ ü model=x"),
    request(3, 15866, 12894, 1.2): e.Request(*AT, 3, "m", "p", 15866, 20, 12894, 1.2),
    request(1, 900) + " write=5 id=r upstream=x": e.Request(*AT, 1, "m", "p", 900, 20, None, 1.0, 5),
    request(1, 0): e.Request(*AT, 1, "m", "p", None, 20, None, 1.0),
    "API call #2: model=m provider=p in=? out=? total=? usage=unavailable": e.Request(*AT, 2, "m", "p"),
    "API call failed (attempt 1/3) error_type=X summary=HTTP 429": e.RequestFailed(*AT, "HTTP 429"),
    "tool read_file completed (0.09s, 11130 chars)": e.ToolFinished(*AT, "read_file", 0.09, 11130),
    "Tool x returned error (0.03s): database is locked\n2": e.ToolFinished(
        *AT, "x", 0.03, None, "database is locked\n2"
    ),
    "Turn ended with pending tool result. " + ended(): e.TurnEnded(*AT, "text_response(finish_reason=stop)", 2, 90),
    "Preflight compression: ~67,818 tokens >= 64,000 threshold (model m, ctx 128,000)": e.CompactionTriggered(
        *AT, 67818, 64000, 128000
    ),
    "Pre-API compression: ~5 request tokens >= 4 threshold (context=unknown, attempt=1/3)": e.CompactionTriggered(
        *AT, 5, 4
    ),
    started(): e.CompactionStarted(*AT, 53, 56365, "m"),
    "context compression started: session=s1 messages=9 tokens=~unknown model=m focus='a b'": e.CompactionStarted(
        *AT, 9, None, "m", "a b"
    ),
    done("s2"): e.CompactionDone(*AT, 53, 17, 25600, "s2"),
    "context compression done: session=s1 messages=67->10 tokens=~16,795": e.CompactionDone(*AT, 67, 10, 16795, "s1"),
    NO_PROGRESS: e.CompactionSkipped(*AT, "no_progress", NO_PROGRESS),
    GAVE_UP: e.CompactionSkipped(*AT, "gave_up", GAVE_UP),
    "Failed to generate context summary: 400. Further summary attempts paused.": e.SummaryFailed(*AT, "400"),
    "Auxiliary compression: using auto (a/b) at http://127.0.0.1/v1": e.SummarizerChosen(*AT, "auto", "a/b"),
    FALLBACK: e.SummarizerFellBack(*AT, FALLBACK, "m", "timeout"),
    'micro compaction telemetry: {"session_id":"s9"}': e.CompactionTelemetry(T0, "s9", {"session_id": "s9"}, True),
    "warm_compaction: path=warm reason=accepted elapsed_s=16.8 prompt_tokens=7 cached_tokens=None": e.WarmCompaction(
        *AT, "warm", "accepted", 16.8, 7
    ),
    LOCKED: e.StoreLocked(*AT, LOCKED),
    "tool terminal failed (0.03s): logged again as an error": None,
    "context compression attempt telemetry: {cut off": None,
    "OpenAI client created": None,
}


@pytest.mark.parametrize(("message", "event"), CASES.items())
def test_each_form(message, event):
    assert parse_log(record(message, level="WARNING")) == ([event] if event else [])


def test_windows_line_endings_and_an_impossible_date():
    text = record(request(1, 5)).replace("-03-", "-13-") + record(request(2, 6))
    assert [event.input_tokens for event in parse_log(text.replace("\n", "\r\n"))] == [6]


@given(st.text(max_size=80))
def test_any_preview_comes_back(text):
    assert parse_log(record(turn(text)))[0].preview == text


@given(st.sampled_from(list(CASES)), st.integers(0, 120), st.text(max_size=30))
def test_a_damaged_record_leaves_its_neighbours_alone(message, cut, junk):
    text = record(request(1, 5)) + record(message[:cut] + junk + message[cut + 3 :], 1) + record(request(2, 6), 2)
    events = Threads().place(parse_log(text))
    assert (events[0].input_tokens, events[-1].input_tokens) == (5, 6)


def placed(*records):
    return Threads().place(parse_log("".join(records)))


def test_an_untagged_failure_belongs_to_the_compaction_under_way():
    failure = record("Failed to generate context summary: no", 2, None)
    assert placed(record(started("a"), 0, None), record(request(1, 5), 1, "b"), failure)[-1].session_id == "a"


def test_after_a_rotation_the_stale_tag_means_the_heir():
    events = placed(record(started()), record(done("s2"), 1), record(request(7, 5), 2))
    assert [event.session_id for event in events] == ["s1", "s1", "s2"]


def test_a_review_is_told_from_the_turn_that_overlaps_it():
    script = [
        (turn(), False),
        (request(1, 100), False),
        (ended(), False),
        (turn(REVIEW), True),
        (request(1, 900), True),
        ("tool memory completed (0.01s, 9 chars)", True),
        (turn("next"), False),
        (request(2, 120), False),
        (request(2, 950, seconds=3), True),
        (ended(limit=16), True),
        (request(3, 130), False),
    ]
    events = placed(*(record(message, at) for at, (message, _) in enumerate(script)))
    assert [event.background for event in events] == [background for _, background in script]


def test_a_compaction_within_a_review_is_the_reviews_own():
    review = [turn(REVIEW), request(1, 900), started(), done(), request(2, 300), ended(limit=16)]
    script = [turn(), request(1, 100), ended(), *review, started(), done()]
    events = placed(*(record(message, at) for at, message in enumerate(script)))
    assert [event.background for event in events] == [False] * 3 + [True] * 6 + [False] * 2


def test_a_review_cut_short_by_a_restart_takes_no_later_requests():
    events = placed(record(turn(REVIEW)), record(turn(), 30), record(request(1, 5), 31), record(request(2, 6), 33))
    assert [event.background for event in events] == [True, False, False, False]


@given(st.integers(-48, 56), st.lists(st.integers(0, 9000), min_size=3, max_size=9, unique=True))
def test_the_zone_is_the_shift_that_lines_up_log_and_store(quarters, moments):
    stored, zone = [T0 + moment for moment in moments], quarters * 900
    assert infer_utc_offset([time + zone - 0.03 for time in stored], stored, ours=0) == (zone or None)
