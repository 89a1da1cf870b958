from dataclasses import replace

from hermes_tui.engine.checkpoints.model import WRITER, Checkpoint, Turn
from hermes_tui.ledger.checkpoints import writing
from hermes_tui.ledger.checkpoints.folder import CheckpointFolder
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, wait_until


async def test_live_flags_interrupted_work_and_opens_its_brief(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat("Parser", at=home.now - 300).user("Build it").terminal("ls", "a", 0)
    state = Checkpoint(home.now + 1, chat.id, 4, "Build [/it]", pending_work=("Mend the test",), writer=WRITER)
    writing.save(CheckpointFolder(home.path), replace(state, turn=Turn.WORKING, process="gone"))
    app = make_app(home.path, now=home.now, pane="Live")
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, lambda: "Work was interrupted" in screen_text(app))
        assert "4 calls, 1 pending" in screen_text(app)
        for key in ("enter", "C"):
            await press(pilot, key)
            await wait_until(pilot, lambda: "- Mend the test" in screen_text(app))
            await press(pilot, "escape")
        await press(pilot, "i")
        await wait_until(pilot, lambda: "Work was interrupted" not in screen_text(app))
