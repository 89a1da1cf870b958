import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual.app import App

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.ui.background import Background
from hermes_tui.ui.graphics import bar, chart
from hermes_tui.ui.text import fit, highlighted, styled
from hermes_tui.ui.theme import DARK, style_sheets
from hermes_tui.ui.widgets.row_list import Column, RowList
from hermes_tui.ui.widgets.text_view import TextView
from tests.support.ui import press, screen_text, settle, wait_until


class Host(App):
    def __init__(self, widget):
        super().__init__(css_path=style_sheets()[0])
        self.register_theme(DARK)
        self.theme = DARK.name
        self.widget = widget
        self.opened = []

    def compose(self):
        yield self.widget

    def on_row_list_opened(self, event):
        self.opened.append(event.row)


def test_stored_text_is_never_markup_or_an_escape():
    assert styled("[/b] \x1b[2J \ud800 \u202e").plain == r"[/b] \x1b[2J \ud800 \u202e"


def test_a_highlight_follows_its_text_past_spelled_out_controls():
    content = highlighted("\x1bab", [(2, 3)])
    assert [content.plain[span.start : span.end] for span in content.spans] == ["b"]


@given(st.text("ab 中\n\t\x1b[]é"), st.integers(1, 12), st.booleans())
def test_fit_gives_exactly_the_width(text, width, right):
    assert fit(styled(text), width, right=right).cell_length == width


def test_a_bar_is_clamped_and_shows_its_marker():
    assert bar(10, 100, [(1, "")], marker=75).plain == "▆▁▁▁▁▁▁┃▁▁"
    assert bar(4, 100, [(297, "")]).plain == "▆▆▆▆"


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=200), st.integers(7, 90), st.integers(2, 9))
def test_a_chart_fills_its_box_exactly(values, width, height):
    rows = chart(values, width, height, limit=5000, marks={0: "1", len(values) - 1: "12"}).plain.split("\n")
    assert [len(row) for row in rows] == [width] * height


async def test_a_long_list_draws_only_visible_rows():
    drawn = set()
    rows = RowList([Column("n")], lambda n: drawn.add(n) or [str(n)])
    async with Host(rows).run_test(size=(30, 10)) as pilot:
        rows.show(range(1_000_000))
        await press(pilot, "j", "G", "k", "enter")
        assert pilot.app.opened == [999_998]
        assert "999999" in screen_text(pilot.app)
    assert len(drawn) < 30


async def test_the_cursor_keeps_its_row_and_the_mouse_selects_then_opens():
    rows = RowList([Column("name")], lambda name: [name], key=str)
    async with Host(rows).run_test(size=(30, 10)) as pilot:
        rows.show(["a", "b"])
        await pilot.click(rows, offset=(3, 2))
        rows.show(["new", "a", "b"])
        assert (rows.selected, pilot.app.opened) == ("b", [])
        await pilot.click(rows, offset=(3, 3))
        await settle(pilot)
        assert pilot.app.opened == ["b"]


@pytest.mark.parametrize("filler", ["word " * 10 + "\n", "中"], ids=["lines", "one line"])
async def test_huge_text_scrolls_to_an_offset_and_to_its_end(filler):
    half = filler * (2_000_000 // len(filler))
    view = TextView()
    async with Host(view).run_test(size=(40, 10)) as pilot:
        view.show(f"{half} needle {half} finish", at=len(half) + 1)
        await wait_until(pilot, "needle")
        await press(pilot, "G")
        assert "finish" in screen_text(pilot.app)


async def test_a_late_result_is_dropped_and_a_failure_is_named():
    results, release = [], threading.Event()

    def fail():
        raise WorkbenchError("It broke.")

    async with Host(TextView()).run_test() as pilot:
        background = Background(pilot.app.widget)
        background.load("rows", lambda: release.wait() and "old", results.append)
        await pilot.pause()
        background.load("rows", lambda: "new", results.append)
        release.set()
        await settle(pilot)
        background.load("rows", fail, results.append, lambda error: results.append(error.message))
        await settle(pilot)
    assert results == ["new", "It broke."]
