"""The flat list of compactions, and search."""

import pytest

from hermes_tui.engine.secrets.masking import Words
from hermes_tui.engine.words.loss import reminder
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

RULE = "Always write the report to /srv/quota/out.csv from now on."
KEPT = "Never run migrations on shop-prod."
SECRET = "sk-" + "a1B2c3D4" * 4


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path).memory("Deploys need a review.")
    home.chat("Trip [/x]", platform="telegram").filler(3).compact(failure="refused")
    chat = home.chat("Quota reports", at=home.now + 3 * 86400, trigger=1200).filler(2).turn(KEPT).filler(5)
    chat.compact(f"## Rules\n- {KEPT}").turn(f"Review quota.py. {RULE}", "Noted.").filler(8)
    chat.compact(f"## Rules\n- {KEPT}\n## State\nReports are written as CSV.").filler(2)
    return home


def app_on(home, **options):
    return make_app(home.path, now=home.now + 1, pane="History", **options)


async def list_compactions(pilot):
    await settle(pilot)
    await press(pilot, "c")


async def test_missing_rules_come_first_and_clear_once_restated(home):
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await list_compactions(pilot)
        for text in ("▌rule?", "#2 not carried", "Reports are written as CSV.", "1 likely rule gone"):
            assert text in screen_text(pilot.app)
        await press(pilot, "y")
        assert pilot.app.clipboard == reminder([Words(RULE)]).exact
        await press(pilot, "enter")
        assert "Noted." in screen_text(pilot.app)
        await press(pilot, "escape")
        home.chats[-1].turn(pilot.app.clipboard)
        await wait_until(pilot, "▌rule? back")


async def test_tabs_and_a_trimmed_result_beside_its_original(home):
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await list_compactions(pilot)
        await press(pilot, "shift+tab")
        assert "+Reports are written as CSV." in screen_text(pilot.app)
        await press(pilot, "left_square_bracket", "shift+tab")
        assert KEPT in screen_text(pilot.app)
        await press(pilot, "shift+tab", "o")
        for text in ("▌trimmed", "What the screen showed", "adds up.", "What the model sees", "[read_file] read"):
            assert text in screen_text(pilot.app)


async def test_filters_export_and_opening_from_another_pane(home):
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await list_compactions(pilot)
        timeline = pilot.app.pane.view.timeline
        failed = timeline.rows[0]
        await press(pilot, "f", "j", "j", "enter")
        assert list(timeline.rows) == [failed]
        await press(pilot, "escape", "f", "G", "enter", *"today..", "enter")
        assert [entry.number for entry in timeline.rows] == [1, 2]
        await press(pilot, "escape", "s", "enter", "x")
        assert len(timeline.rows) == 2
        assert RULE in (home.path / f"hermes-tui/exports/compaction-{timeline.selected.id}.md").read_text()
        pilot.app.open_compaction(failed.id)
        await wait_until(pilot, lambda: timeline.selected == failed)


async def test_a_new_compaction_appears_without_moving_the_cursor(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(3)
    async with app_on(home, read_only=True).run_test(size=(50, 14)) as pilot:
        await list_compactions(pilot)
        await wait_until(pilot, "No conversation has been compacted")
        await press(pilot, "tab", "y", "p", "x", "f")
        timeline = pilot.app.pane.view.timeline
        for count in (1, 2):
            chat.filler(2).compact()
            await wait_until(pilot, lambda count=count: len(timeline.rows) == count)
        assert timeline.selected.number == 1
        await settle(pilot)
        await press(pilot, "x")
        assert "Not saved" in screen_text(pilot.app)
    assert not (tmp_path / "hermes-tui").exists()


async def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "state.db").write_text("not a database" * 99)
    async with make_app(tmp_path, pane="History").run_test(size=(200, 30)) as pilot:
        await wait_until(pilot, "is damaged")
        await press(pilot, "slash", "a", "enter")
        assert "is damaged" in screen_text(pilot.app)


async def test_a_filter_with_no_hit_leads_to_search_where_a_sentence_is_copied_and_pinned(home):
    async with make_app(home.path, now=home.now + 1, pane="Memory").run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "slash")
        await pilot.press(*"/srv/quota")
        await press(pilot, "enter")
        assert "cannot see it any more. No memory holds it. Compaction 2" in screen_text(pilot.app)
        await press(pilot, "y")
        assert pilot.app.clipboard == reminder([Words(RULE)]).exact
        await press(pilot, "p", "j", "enter", "enter")
        assert RULE in (home.path / "memories/MEMORY.md").read_text()


async def test_a_hit_leads_to_its_compaction_and_hides_secrets(home):
    home.chats[0].turn(f"\x1b[31m [/b] zebra {SECRET}").filler(2).compact()
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "slash")
        await pilot.press(*"zebra")
        await press(pilot, "enter")
        assert "\\x1b[31m [/b] zebra" in screen_text(pilot.app)
        assert SECRET not in screen_text(pilot.app)
        await press(pilot, "v")
        assert SECRET in screen_text(pilot.app)
        await press(pilot, "c")
        selected = pilot.app.pane.view.timeline.selected
        assert (selected.title, selected.number) == ("Trip [/x]", 2)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=str)
def test_the_look(snap_compare, home, size):
    assert snap_compare(app_on(home), run_before=list_compactions, terminal_size=size)
