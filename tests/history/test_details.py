from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.words.details import details_in, rank_details


def test_a_bare_file_name_does_not_lead():
    messages = [Message("user", "Review stock.py for ticket OPS-1234"), Message("tool", "KeyError: no tenant")]
    assert [detail.text for detail in rank_details(messages)] == ["OPS-1234", "KeyError: no tenant", "stock.py"]


def test_a_diff_names_its_file_once():
    assert list(details_in("--- a/src/cart.py\n+++ b/src/cart.py\n")) == ["src/cart.py"]
