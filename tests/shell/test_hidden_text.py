import asyncio

from textual.app import App

from hermes_tui.ui.widgets.text_view import TextView
from tests.support.ui import wait_until


def test_text_given_while_hidden_is_drawn_once_shown():
    async def run():
        view = TextView("old line\n" * 2000)
        async with App().run_test() as pilot:
            await pilot.app.mount(view)
            await wait_until(pilot, "old line")
            view.display = False
            await wait_until(pilot, lambda: not view.size.width)
            view.show("new line\n" * 2000)
            # The first paint comes before the view hears of its size, and may reach a part not yet wrapped.
            assert "old" not in view.render_line(0).text + view.render_line(1000).text
            view.display = True
            await wait_until(pilot, "new line")

    asyncio.run(run())
