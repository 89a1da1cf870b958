"""Kept originals: the cap, and what History makes of them."""

import json
import random
from dataclasses import replace

import pytest

from hermes_tui.engine.errors import RefusedError
from hermes_tui.engine.pruning.arrival import prune
from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.originals import each_original, keep_original, read_original
from hermes_tui.ledger.savings import Saving, add_saving, confirm_savings, read_savings
from hermes_tui.ui.history.items import Items
from hermes_tui.workbench.conversations import read_conversation
from hermes_tui.workbench.history.explore import ConversationHistory
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

SAVING = Saving(
    "s1", "call_1", "a", 1.0, "/shop", "terminal", "ls \ud800", "arrival", {"fold_logs": 90, "truncate": 10}, 25
)


def test_the_oldest_are_evicted_and_leave_a_mark(tmp_path):
    ledger, noise = Ledger(tmp_path), random.Random(1).randbytes(1000).hex() + "\ud800"
    with ledger.writing() as db:
        for time, name in enumerate("abc"):
            keep_original(db, replace(SAVING, original_id=name, time=time), noise, "cut", 2700)
        with pytest.raises(RefusedError):
            keep_original(db, replace(SAVING, original_id="d"), noise, "cut", 500)
    assert [(o.id, o.text) for o in each_original(ledger)] == [("c", noise), ("b", noise), ("a", None)]
    assert read_original(ledger, ["another"], "c") is None


def test_a_cut_is_counted_once(tmp_path):
    ledger = Ledger(tmp_path)
    for now in (5.0, 6.0):
        with ledger.writing() as db:
            add_saving(db, SAVING)
        confirm_savings(ledger, [SAVING], now)
    (saving,) = read_savings(ledger)
    assert (saving.sent_at, saving.tokens_by_strategy) == (5.0, {"fold_logs": 23, "truncate": 2})


@pytest.fixture
def home(tmp_path):
    """Two pruned logs, of which the older has been evicted, and then a compaction."""
    home = HomeBuilder(tmp_path)
    chat = home.chat("Batches").filler(2).user("Read the logs.")
    for time, name in enumerate(("old", "new")):
        log = "\n".join(f"INFO posted {name} batch {n} to the ledger" for n in range(300))
        result = json.dumps({"output": log, "exit_code": 0})
        pruned = prune("terminal", {"command": f"cat {name}.log"}, result)
        chat.tool("terminal", pruned.result, command=f"cat {name}.log")
        with Ledger(home.path).writing() as db:
            saving = replace(SAVING, session_id=chat.id, original_id=pruned.original_id, time=time)
            keep_original(db, saving, result, pruned.result, 1500)
    chat.assistant("Read.").filler(3).compact("Logs were read.")
    return home


def test_search_reads_originals_and_says_how_many_are_gone(run, home):
    def search(text):
        return run("--home", home.path, "--read-only", "history", "search", text, "--json").json

    found = search("NEW batch 150")
    assert found["evicted_originals"] == 1
    assert [(m["text"], m["pruned"], m["in_context"]) for m in found["matches"]] == [
        ("INFO posted new batch 150 to the ledger", True, False)
    ]
    assert [match["pruned"] for match in search("new batch 299")["matches"]] == [False]
    assert search("old batch 150")["matches"] == []


def test_a_damaged_ledger_does_not_stop_the_search(run, home):
    Ledger(home.path).path.write_text("not a database" * 100)
    outcome = run("--home", home.path, "history", "search", "Read the logs", "--json")
    assert len(outcome.json["matches"]) == 1 and "were not searched" in outcome.err


def test_history_shows_the_original_beside_the_cut(home):
    conversation = read_conversation(home.workbench(), next(each_original(Ledger(home.path))).session_id)
    items = Items(ConversationHistory(home.workbench(), conversation), conversation.compactions[0], False).messages(
        by_fate=False
    )
    old, new = (detail for item in items if "runed" in (detail := item.detail()).title or "pruning" in detail.title)
    assert "ORIGINAL EVICTED" in old.title
    assert "batch 150" in new.text and "batch 150" not in new.now_seen


async def test_the_search_screen_marks_both(home):
    app = make_app(home.path, now=home.now, pane="History")
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "slash", *"w batch 150", "enter")
        await wait_until(pilot, lambda: "1 evicted original not searched" in screen_text(app))
        assert "PRUNED" in screen_text(app)
