"""Drives the app with seeded keys, clicks, pastes and resizes."""

from textual import events
from textual.geometry import Size

from hermes_tui.engine.errors import WorkbenchError
from tests.faults.hostile import DRIVES_A_TERMINAL, NAME, SECRET_PART
from tests.support.ui import screen_text, settle

SIZES = ((120, 36), (120, 36), (80, 24), (50, 14), (200, 60), (20, 6), (4, 2))
COMMON = ("enter", "enter", "escape", "escape", "tab", "down", "down", "up", "end", "pagedown", "space", "backspace")
_QUITS = {"ctrl+c", "ctrl+q", "ctrl+z"}


def fence_in(monkeypatch, folder):
    """No key can reach the network, an editor, Hermes, or a path outside `folder`."""

    def refuse(*args, **kwargs):
        raise WorkbenchError("Not in a test.")

    monkeypatch.setenv("HERMES_TUI_DEBUG", "1")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("hermes_tui.ui.prompt.pane.fetch_vocabulary", refuse)
    monkeypatch.setattr("hermes_tui.ui.memory.batch_editor.read_text_file", refuse)
    monkeypatch.setattr("hermes_tui.ui.memory.editor._run_editor", lambda text, name: text)
    monkeypatch.setattr("hermes_tui.ui.app.WorkbenchApp.action_leave", lambda app: None)
    monkeypatch.setattr("subprocess.Popen.__init__", refuse)
    monkeypatch.setattr("socket.socket.connect", refuse)


def send_keys(app, *keys):
    """All at once, as a terminal does with keys typed ahead."""
    for key in keys:
        event = events.Key(key, key if len(key) == 1 else " " if key == "space" else None)
        event.set_sender(app)
        app.post_message(event)


def check_screen(app):
    text = screen_text(app)
    assert not set(text) & set(DRIVES_A_TERMINAL), text
    assert SECRET_PART not in text, text
    text.encode()


async def play(pilot, random, steps, trail):
    """Never presses `v`, so a secret on the screen is a leak. `trail` collects the moves."""
    app = pilot.app
    for _ in range(steps):
        move, (width, height) = random.random(), app.size
        if move < 0.05:
            trail.append(size := Size(*random.choice(SIZES)))
            app._driver._size = size
            app.post_message(events.Resize(size, size))
        elif move < 0.13:
            trail.append(spot := (random.randrange(width), random.randrange(height)))
            await pilot.click(offset=spot, times=random.choice((1, 2)))
        elif move < 0.15:
            trail.append("paste")
            app.post_message(events.Paste(NAME))
        else:
            bound = sorted(set(app.screen.active_bindings) - _QUITS - {"v", "ctrl+p", "colon"})
            keys = [random.choice(random.choice((bound or COMMON, COMMON))) for _ in range(random.choice((1, 1, 4)))]
            trail.append(" ".join(keys))
            send_keys(app, *keys)
        await (settle(pilot) if random.random() < 0.5 else pilot.pause(0))
        check_screen(app)
    await settle(pilot)
