from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.conversation import markers
from hermes_tui.engine.conversation.markers import SUMMARY_END, SUMMARY_OPENING, Summary, own_text, split_summary
from hermes_tui.engine.conversation.messages import Message

MARKS = (
    SUMMARY_OPENING,
    SUMMARY_END,
    markers.MERGED_OPENING,
    markers.MERGED_DIVIDER,
    "[CONTEXT SUMMARY]:",
    "\n",
    "\r\n",
)
prose = st.text(min_size=1).map(str.strip).filter(bool)


@given(body=prose, carrier=st.none() | prose)
def test_any_summary_comes_back_from_its_wrapping(body, carrier):
    text = f"{SUMMARY_OPENING} preamble\n{body}\n\n{SUMMARY_END}"
    if carrier is not None:
        text = f"{markers.MERGED_OPENING}\n{carrier}\n\n{markers.MERGED_DIVIDER}\n\n{text}"
    assert split_summary(text) == Summary(body, carrier)


@given(st.lists(st.sampled_from(MARKS) | st.text(max_size=5), max_size=12).map("".join))
def test_markers_in_any_order_invent_no_text(text):
    summary = split_summary(text)
    assert own_text(Message("user", text)) in text
    assert summary is None or summary.body in text
