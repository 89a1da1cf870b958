from types import SimpleNamespace

from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.originals import keep_original
from hermes_tui.ledger.savings import Saving
from hermes_tui.plugin.conversations import RunningConversation
from hermes_tui.plugin.pruning.originals import original
from hermes_tui.plugin.runtime import ActionCall

ROW = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


def test_a_filter_cannot_pick_a_row_out_of_a_private_key(tmp_path):
    plugin = SimpleNamespace(ledger=Ledger(tmp_path))
    text = f"-----BEGIN PRIVATE KEY-----\n{ROW}\n-----END PRIVATE KEY-----"
    with plugin.ledger.writing() as db:
        keep_original(db, Saving("s", "call", "abc", 1.0, "", "terminal", "", "arrival", {}, 0), text, "", 10_000)
    assert original(plugin, ActionCall(RunningConversation("s"), "abc MIIE")) == "No line has that text."
    assert ROW in original(plugin, ActionCall(RunningConversation("s"), "abc MIIE", from_agent=True))
