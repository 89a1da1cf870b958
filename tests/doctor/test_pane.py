import pytest

from hermes_tui.engine.doctor.store import StoreFacts
from tests.doctor.conftest import MODEL
from tests.doctor.test_store import fake_hermes, ran
from tests.support.ui import make_app, press, screen_text, settle, wait_until

FAULTY = MODEL + 'agent:\n  disabled_toolsets: \'["browser", "tts"]\'  # too costly\n'


def open_doctor(home, **options):
    return make_app(home.path, now=home.now + 60, pane="Doctor", **options)


@pytest.mark.parametrize(("size", "keys"), [((120, 36), ["w"]), ((120, 36), ["enter"]), ((50, 14), ["enter", "enter"])])
async def test_a_fix_is_reviewed_written_and_undone_after_a_restart(home, size, keys):
    home.config(FAULTY)
    async with (app := open_doctor(home)).run_test(size=size) as pilot:
        await settle(pilot)
        await press(pilot, *keys)
        await wait_until(pilot, "- browser")
        assert home.workbench().config().text == FAULTY
        await press(pilot, "enter")
        assert home.workbench().config().get("agent.disabled_toolsets") == ["browser", "tts"]
        assert app.pane.report.verdict == "Not fully checked"
    async with (app := open_doctor(home)).run_test(size=size) as pilot:
        await settle(pilot)
        await press(pilot, "u", "enter")
        assert home.workbench().config().text == FAULTY and app.pane.report.verdict == "1 warning"


async def test_read_only_refuses_the_fix(home):
    home.config(FAULTY)
    async with open_doctor(home, read_only=True).run_test(size=(120, 36), notifications=True) as pilot:
        await settle(pilot)
        await press(pilot, "w", "enter")
        await wait_until(pilot, "Nothing was written")
    assert home.workbench().config().text == FAULTY and not (home.path / "hermes-tui").exists()


async def test_a_context_past_its_window_gives_a_handoff(home):
    home.chat("[/red] \x1b[31m", model="big").turn("Never touch the vendor folder.", tokens=210_000)
    async with (app := open_doctor(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        assert "[/red] \\x1b[31m" in screen_text(app)
        await press(pilot, "enter")
        await wait_until(pilot, "Never touch the vendor folder.")


@pytest.mark.parametrize("pane", ["History", "Memory"])
async def test_a_finding_leads_to_the_pane_that_explains_it(home, pane):
    if pane == "History":
        home.chat().filler(6).compact("", failure="quota exceeded")
    else:
        home.memory("Joined\u200dtext")
    async with (app := open_doctor(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        await wait_until(pilot, lambda: type(app.pane).__name__ == f"{pane}Pane")


async def test_optimize_waits_for_enter_and_shows_progress(home, tmp_path):
    home.chat().turn("hi")
    async with open_doctor(home, hermes_path=fake_hermes(tmp_path)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "G", "enter")
        await wait_until(pilot, "optimize-storage")
        assert ran(home) is None
        await press(pilot, "enter")
        await wait_until(pilot, "rebuilding 50%")
        await wait_until(pilot, "still holds 1 session and 2 messages")


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=["120x36", "50x14"])
def test_snapshot(home, snap_compare, monkeypatch, size):
    # The size of a store depends on the SQLite that wrote it.
    facts = StoreFacts(48_000_000, 0, 2_000_000, 30_000_000, False, 22, 1, 40, 10**10)
    monkeypatch.setattr("hermes_tui.workbench.doctor.store.store_facts", lambda _: facts)
    home.config(FAULTY + "auxiliary: {compression: {model: small, context_length: 128000}}\n")
    chat = home.chat("Billing export", model="big", window=200_000, id="20260101_090000_aaaaaa").filler(6)
    chat.compact("", failure="quota exceeded")
    chat.turn("Carry on.", tokens=210_000)
    assert snap_compare(open_doctor(home), run_before=settle, terminal_size=size)
