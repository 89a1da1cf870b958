import pytest

from hermes_tui.engine.conversation import markers
from hermes_tui.engine.conversation.markers import MERGED_DIVIDER, SUMMARY_END, SUMMARY_OPENING, Summary
from hermes_tui.engine.conversation.messages import Message

OPEN, END = f"{SUMMARY_OPENING} Background only:\n", f"\n\n{SUMMARY_END} — answer below ---"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{OPEN}## Goal\nShip.{END}", Summary("## Goal\nShip.")),
        (f"{OPEN}Ship.", Summary("Ship.")),
        ("[CONTEXT SUMMARY]: Ship.", Summary("Ship.")),
        (f"{OPEN}Ship.{END}\n\nAnd now?", Summary("Ship.", trailer="And now?")),
        (f"[PRIOR CONTEXT — old]\nHello\n\n{MERGED_DIVIDER}\n\n{OPEN}Ship.{END}", Summary("Ship.", carrier="Hello")),
        (f"What does {SUMMARY_OPENING} mean?", None),
        (f"[PRIOR CONTEXT]\n{MERGED_DIVIDER} is a marker", None),
    ],
)
def test_splitting(text, expected):
    assert markers.split_summary(text) == expected


def test_a_summary_that_mentions_a_failure_has_not_failed():
    assert Summary("## Context\nSummary generation was unavailable, so this is a fallback.").failed
    assert Summary("## Goal\nRecovered from a deterministic fallback because…\n...[fallback summary truncated]").failed
    assert not Summary('The user asked why "Summary generation was unavailable" appears.').failed


def test_who_wrote_a_user_row():
    texts = ["Hello", f"{OPEN}Ship.{END}\n\nHello", f"{OPEN}Ship.{END}", "[Your active task list was preserved]"]
    assert [markers.is_from_user(Message("user", text)) for text in texts] == [True, True, False, False]
