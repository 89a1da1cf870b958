import json
import sys
from contextlib import asynccontextmanager, nullcontext

import pytest
from textual import events
from textual.widgets import TextArea

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.engine.secrets.masking import Words
from hermes_tui.ui import send
from hermes_tui.ui.memory import pane as pane_module
from hermes_tui.workbench.memory.rewrite import Rewrite
from hermes_tui.workbench.own_model import Destination
from tests.support.shared import AWKWARD_HOMES, awkward_home
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .support import FACTS, SECRET, MemoryHome, add, batch, patch, remove, swap

NOW = 1_780_000_000
MESSY = (
    "The shop project uses Python 3.12 and runs its tests with uv.",
    "Staging runs Debian 11 and is reached through a bastion.",
    "The checkout code freeze lasts until 2025-03-02.",
    "Invoice numbers have no gaps, by law.",
    "Shop project uses Python 3.12, tests with uv.",
    "Staging runs Debian 12 and is reached through a bastion.",
    f"The deploy token is {SECRET}",
)


@asynccontextmanager
async def opened(home, size=(120, 36), **options):
    async with make_app(home.path, now=NOW, pane="Memory", **options).run_test(size=size) as pilot:
        await settle(pilot)
        yield pilot


async def type_over(pilot, text):
    pilot.app.screen.query_one(TextArea).text = text
    await settle(pilot)


def said(pilot):
    return " ".join(f"{note.title} {note.message}" for note in pilot.app._notifications)


async def test_six_keys_drop_a_duplicate_a_stale_note_and_one_side_of_a_conflict(home):
    home.put(*MESSY)
    async with opened(home) as pilot:
        await pilot.press("3", "d", "d", "d", "w")
        assert home.entries() == MESSY
        await press(pilot, "enter")
        assert home.entries() == (MESSY[0], MESSY[3], MESSY[5], MESSY[6])
        assert "old copy" in said(pilot) and not pilot.app.pane.unsaved
    async with opened(home) as pilot:
        await press(pilot, "u", "enter")
    assert home.entries() == MESSY


async def test_a_write_by_hermes_is_kept_and_the_diff_is_shown_again(home):
    async with opened(home) as pilot:
        await press(pilot, "d", "w")
        home.put("From Hermes.", *FACTS)
        await press(pilot, "enter")
        await wait_until(pilot, "wrote to memory meanwhile")
        assert len(home.entries()) == 4
        await press(pilot, "enter")
        assert home.entries() == ("From Hermes.", *FACTS[1:])
        selected = pilot.app.pane.entries.selected
        home.put("Later still.", *home.entries())
        await wait_until(pilot, "Later still.")
        assert pilot.app.pane.entries.selected == selected


async def test_editing_counts_as_i_type_and_refuses_only_growth(tmp_path):
    home = MemoryHome(tmp_path, *FACTS, memory_char_limit=50)
    async with opened(home) as pilot:
        await press(pilot, "e", "x")
        assert f"{len(FACTS[0]) + 1} chars" in screen_text(pilot.app)
        await press(pilot, "enter")
        assert "Cut 1 character" in said(pilot)
        await type_over(pilot, "Kiln: Fridays.")
        await press(pilot, "enter", "w", "enter")
    assert home.entries() == ("Kiln: Fridays.", *FACTS[1:])


async def test_reorder_move_merge_and_split(home):
    async with opened(home) as pilot:
        await press(pilot, "J", "j", "greater_than_sign", "g", "m", "enter", "enter", "w", "enter")
        assert home.entries() == (f"{FACTS[1]}\n{FACTS[0]}",)
        assert home.entries("USER.md") == ("Prefers metric units.", FACTS[2])
        await press(pilot, "g", "S", "enter", "w", "enter")
    assert home.entries() == (FACTS[1], FACTS[0])


async def test_staged_edits_are_taken_back_one_by_one_or_all_at_once(home):
    async with opened(home) as pilot:
        await press(pilot, "d", "d", "d", "u")
        assert pilot.app.pane.unsaved == 2
        await press(pilot, "U")
        assert pilot.app.pane.unsaved == 0
        await press(pilot, "u")
        assert pilot.app.pane.unsaved == 2


async def test_the_outside_editor_gets_no_secret_and_its_text_is_staged(home, monkeypatch):
    home.put(MESSY[6])
    edit = "import sys, pathlib; p = pathlib.Path(sys.argv[1]); t = p.read_text(); assert 'aB3' not in t; "
    edit += "p.write_text(t.replace('is', 'was'))"
    monkeypatch.setenv("EDITOR", f'{sys.executable} -c "{edit}"')
    async with opened(home) as pilot:
        monkeypatch.setattr(pilot.app, "suspend", nullcontext)
        await press(pilot, "E", "enter", "w")
        assert SECRET[8:20] not in screen_text(pilot.app)
        await press(pilot, "enter", "v")
        assert SECRET in screen_text(pilot.app)
    assert home.entries() == (f"The deploy token was {SECRET}",)


async def test_a_dismissal_survives_a_restart(home):
    home.put(MESSY[1], MESSY[5])
    async with opened(home) as pilot:
        assert "conflict?" in screen_text(pilot.app)
        await press(pilot, "i")
    async with opened(home) as pilot:
        assert "conflict?" not in screen_text(pilot.app)


async def test_a_pasted_batch_is_checked_corrected_staged_and_exported(home):
    async with opened(home) as pilot:
        pilot.app.post_message(events.Paste(batch(remove("THE KILN"), add("Cone 6 only."))))
        await wait_until(pilot, "FAILS")
        await press(pilot, "ctrl+s")
        assert not pilot.app.pane.unsaved
        await press(pilot, "ctrl+f", "ctrl+s", "x")
        assert json.loads(pilot.app.clipboard)["operations"] == [remove(FACTS[0]), add("Cone 6 only.")]
        await press(pilot, "escape", "w", "enter")
    assert home.entries() == (*FACTS[1:], "Cone 6 only.")


async def test_an_export_copies_a_secret_only_once_it_is_revealed(home):
    async with opened(home) as pilot:
        pilot.app.post_message(events.Paste(batch(add(MESSY[6]))))
        await wait_until(pilot, "verdict")
        await press(pilot, "ctrl+s", "x")
        assert "Not copied" in screen_text(pilot.app) and not pilot.app.clipboard
        await press(pilot, "y")
        assert json.loads(pilot.app.clipboard)["operations"] == [add("The deploy token is ghp_[credential withheld]")]
        await press(pilot, "escape", "v", "x")
        assert SECRET in pilot.app.clipboard


async def test_an_edited_pending_write_is_approved_by_writing_it(home):
    home.pend("ab12", {"action": "batch", "target": "memory", "operations": [add(MESSY[6])]})
    async with opened(home) as pilot:
        await press(pilot, "A")
        assert SECRET[8:20] not in screen_text(pilot.app)
        await press(pilot, "e", "ctrl+s", "w", "enter")
        assert "approval" not in screen_text(pilot.app)
    assert home.entries() == (*FACTS, MESSY[6])


async def test_a_pending_patch_keeps_its_pin_in_the_editor(home):
    home.put("No kiln on Fridays in May.", *FACTS)
    home.pend("ab12", {"target": "memory", **patch("Fridays", "Mondays"), "matched_entry": FACTS[0]})
    async with opened(home) as pilot:
        await press(pilot, "A", "e", "ctrl+s", "w", "enter")
    assert home.entries() == ("No kiln on Fridays in May.", "The kiln is fired on Mondays.", *FACTS[1:])


async def test_the_editor_rewrites_a_batch_in_the_form_that_hermes_takes(home):
    home.builder.chat("Recent").user("Tidy.").tool("memory", '{"patched_entry_before": "a"}', **patch("a", "b"))
    async with opened(home) as pilot:
        pilot.app.post_message(events.Paste(batch(swap("kiln", "No kiln."))))
        await wait_until(pilot, "has no replace")
        await press(pilot, "ctrl+f")
        await wait_until(pilot, "Rewrites the whole entry")
        await press(pilot, "ctrl+s", "x")
        assert json.loads(pilot.app.clipboard)["operations"] == [patch(FACTS[0], "No kiln.")]


async def test_an_unreadable_file_is_shown_locked_until_repaired(home):
    home.file().write_bytes("用户喜欢简短的回答。\n§\n数据库每晚备份。".encode("gbk"))
    async with opened(home) as pilot:
        await press(pilot, "d")
        assert "unreadable" in screen_text(pilot.app) and "数据库" in screen_text(pilot.app)
        assert not pilot.app.pane.unsaved
        await press(pilot, "R", "enter")
    assert home.entries() == ("用户喜欢简短的回答。", "数据库每晚备份。")


async def test_a_lost_entry_and_a_whole_version_are_restored(home):
    async with opened(home) as pilot:
        home.put(FACTS[0])
        await wait_until(pilot, "2 entries")
        await press(pilot, "V", "tab", "enter", "w", "enter")
        assert home.entries() == FACTS[:2]
        await press(pilot, "V", "G", "enter", "enter")
    assert home.entries() == FACTS


async def test_a_pin_takes_one_enter_and_writes_nothing_else(home):
    async with opened(home) as pilot:
        await press(pilot, "d")
        pilot.app.pin(Words("Never fire above cone 6"))
        await settle(pilot)
        await press(pilot, "full_stop", "enter")
        assert home.entries() == (*FACTS, "Never fire above cone 6.")
        assert pilot.app.pane.unsaved == 1


async def test_a_pin_that_does_not_fit_opens_cleanup(tmp_path):
    home = MemoryHome(tmp_path, FACTS[0], MESSY[2], memory_char_limit=85)
    async with opened(home) as pilot:
        pilot.app.pin(Words("Never fire above cone 6."))
        await settle(pilot)
        await press(pilot, "enter")
        assert "make room" in said(pilot) and len(home.entries()) == 2
        await press(pilot, "d", "w", "enter")
    assert home.entries() == (FACTS[0], "Never fire above cone 6.")


async def test_a_rewrite_cannot_be_agreed_to_without_a_destination(home, monkeypatch):
    def no_model(workbench):
        raise WorkbenchError("Hermes has no model to ask.")

    monkeypatch.setattr(send, "find_destination", no_model)
    async with opened(home) as pilot:
        await press(pilot, "W", "enter")
        assert "no model to ask" in screen_text(pilot.app) and "enter send" not in screen_text(pilot.app)


async def test_a_rewrite_is_sent_only_once_agreed_and_arrives_staged(home, monkeypatch):
    sent = []

    def rewrite(bench, target, entries, limit, agreed):
        sent.append(agreed.host)
        return Rewrite(("Kiln: Fridays.", *entries[1:]), ())

    monkeypatch.setattr(send, "find_destination", lambda bench: Destination("custom", "m", "localhost"))
    monkeypatch.setattr(pane_module, "request_rewrite", rewrite)
    async with opened(home) as pilot:
        await press(pilot, "W")
        assert "localhost" in screen_text(pilot.app) and not sent
        await press(pilot, "enter")
        assert (sent, pilot.app.pane.unsaved > 0, home.entries()) == (["localhost"], True, FACTS)
        assert "+ Kiln: Fridays." in screen_text(pilot.app)


async def test_read_only_stages_but_writes_nothing(home):
    before = home.snapshot()
    async with opened(home, read_only=True) as pilot:
        await press(pilot, "d", "w", "enter")
        assert "--read-only" in said(pilot) and pilot.app.pane.unsaved == 1
    assert home.snapshot() == before


async def test_on_a_small_screen_the_evidence_is_behind_enter_and_its_keys_work(home):
    home.put(MESSY[1], MESSY[5])
    async with opened(home, size=(50, 14)) as pilot:
        await press(pilot, "enter")
        assert "drop other" in screen_text(pilot.app)
        await press(pilot, "D", "w", "enter")
    assert home.entries() == (MESSY[1],)


@pytest.mark.parametrize("name", AWKWARD_HOMES)
async def test_every_awkward_home_opens(name, tmp_path):
    async with make_app(awkward_home(name, tmp_path), pane="Memory").run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        assert "USER.md" in screen_text(pilot.app) and "\x1b" not in screen_text(pilot.app) and not said(pilot)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=["120x36", "50x14"])
def test_snapshot(home, snap_compare, size):
    async def stage_two(pilot):
        await settle(pilot)
        await press(pilot, "d", "d")

    home.put(*MESSY)
    assert snap_compare(make_app(home.path, now=NOW, pane="Memory"), run_before=stage_two, terminal_size=size)


async def test_a_copy_is_word_for_word_but_for_a_credential(home):
    home.put(f"The wifi password is Tulip-4471x, and the deploy token is {SECRET}")
    async with opened(home) as pilot:
        await press(pilot, "y")
        assert (
            pilot.app.clipboard == "The wifi password is Tulip-4471x, and the deploy token is ghp_[credential withheld]"
        )


async def test_a_damaged_stand_in_is_not_written_in_place_of_the_secret(home):
    home.put(MESSY[6])
    async with opened(home) as pilot:
        await press(pilot, "e", "backspace", "enter")
        assert "stands for nothing" in said(pilot) and not pilot.app.pane.unsaved


async def test_dropping_a_secret_offers_to_forget_it_and_only_y_agrees(home):
    home.put(MESSY[6], *FACTS)
    kept = home.path / "hermes-tui/memory.db"
    async with opened(home) as pilot:
        await press(pilot, "d", "w", "enter")
        await wait_until(pilot, "Will be erased from")
        assert "cannot be undone" in screen_text(pilot.app) and SECRET[8:20] not in screen_text(pilot.app)
        await press(pilot, "enter", "escape")
        assert SECRET.encode() in kept.read_bytes() and "u undoes it" in said(pilot)
        await press(pilot, "V", "tab", "F")
        await wait_until(pilot, "Will be erased from")
        await press(pilot, "F")
        await wait_until(pilot, "No lost entry was found")
        assert SECRET[4:].encode() not in kept.read_bytes()
        await press(pilot, "escape", "F")
        await wait_until(pilot, "MEMORY.md: dropped")
        await press(pilot, "F")
    assert len(home.entries()) == 2 and sum(fact.encode() in kept.read_bytes() for fact in FACTS) == 2
