"""Which conversation has the screen, and the list of all the others."""

from dataclasses import replace

import pytest

from hermes_tui.workbench.live.monitor import Monitor
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, wait_until

from .conftest import lose_a_rule
from .test_monitor import watch


def shown(monitor):
    return monitor.look().reading.conversation.session_id


def slash_new(home, chat):
    """As Hermes does it: the new session has no folder, and no row."""
    chat.wait(5).end("new_session")
    new = home.chat(at=chat.time + 0.01, platform=chat.setup.platform)
    home.sql("UPDATE sessions SET cwd = NULL WHERE id = ?", new.id)
    return new


def slash_resume(home, left, resumed):
    left.wait(5).end("resumed_other")
    home.sql("UPDATE sessions SET ended_at = NULL, end_reason = NULL WHERE id = ?", resumed.id)


def busy_home(home):
    for run in (1, 2):
        job = home.chat(f"stock-feed {run}", id=f"cron_ab12_20260528_10000{run}", platform="cron", priced=True)
        job.turn("Fetch.", tokens=100_000).end("cron_complete")
    lose_a_rule(HomeBuilder(home.path / "profiles/work").chat("Family", at=home.now - 400, platform="telegram"))
    chat = home.chat("Quota", priced=True).turn("Hello.", tokens=68_000).user("Delegate.")
    return chat, chat.delegate("Refunds").user("Look.").tool("read_file", tokens=19_000, path="a.py")


def test_each_row_has_its_fill_activity_spend_and_alerts(home, run):
    _, helper = busy_home(home)
    monitor = watch(home)
    snapshot = monitor.look()
    rows = {row.conversation.title: row for row in snapshot.running}
    assert [(title, row.state) for title, row in rows.items()] == [
        ("Quota", "working"),
        ("Refunds", "working"),
        ("Family", "idle"),
        ("stock-feed 2", "done"),
    ]
    assert (rows["Quota"].fill, rows["Refunds"].fill) == ("68k/128k", "19k/128k")
    assert rows["Refunds"].doing(snapshot.time) == "waiting for the model 1s"
    assert rows["stock-feed 2"].cost_usd == pytest.approx(0.3, abs=0.01)
    assert [title for title, row in rows.items() if "rule" in "".join(row.alerts)] == ["Family"]
    assert rows["stock-feed 2"].alerts == ()
    quiet = Monitor(replace(home.workbench(), now=lambda: home.now + 180)).look()
    assert [row.doing(quiet.time) for row in quiet.running[1:3]] == ["idle 3m: model", "idle 10m"]
    helper.assistant("Found.", tokens=21_000)
    row = next(row for row in monitor.look().running if row.conversation.title == "Refunds")
    assert (row.fill, row.state) == ("21k/128k", "done")


@pytest.mark.parametrize("command", [("monitor", "--once"), ("prompt",)], ids=" ".join)
def test_no_amount_of_unattended_work_takes_the_screen(home, run, command):
    busy = home.chat("Delegating").user("Delegate.")
    chat = home.chat("Mine").turn("Hello.")
    monitor = watch(home)
    with home.transaction():
        busy.wait(200).delegate().filler(2)
        for _ in range(35):
            home.chat(platform="cron").filler(3, chars=10)
    assert run("--home", home.path, *command, "--json").json["session_id"] == shown(monitor) == chat.id


def test_only_the_choice_of_conversations_leaves_out_a_jobs_earlier_runs(home):
    runs = [
        home.chat(id=f"cron_ab12_20260528_10000{n}", platform="cron", at=home.now + 1).turn("Fetch.").id
        for n in range(2)
    ]
    chat = home.chat(at=home.now + 1).turn("Hello.")
    monitor = watch(home)
    assert {each.session_id for each in monitor.look().others} == set(runs)
    assert [each.session_id for each in monitor.conversations()] == [chat.id, runs[1]]


def test_a_cron_run_has_the_screen_only_until_there_is_a_chat(home):
    job = home.chat(platform="cron").user("Fetch.")
    monitor = watch(home)
    assert shown(monitor) == job.id
    chat = home.chat(at=job.time + 1).user("Hello.")
    assert shown(monitor) == chat.id


def test_new_and_resume_are_followed_before_any_message(home, run):
    first = home.chat().turn("Hello.", tokens=30_000)
    monitor = watch(home)
    second = slash_new(home, first)
    assert shown(monitor) == second.id
    assert run("--home", home.path, "monitor", "--line").out.startswith("none/128k")
    second.turn("Afresh.")
    monitor.poll()
    slash_resume(home, second, first)
    assert shown(monitor) == shown(watch(home)) == first.id
    assert monitor.look().reading.context.value == 30_000


def test_a_source_or_a_folder_is_followed_through_new_and_resume(home, run, tmp_path):
    def followed(*options):
        return run("--home", home.path, "monitor", "--once", "--json", *options).json["session_id"]

    here = tmp_path.resolve() / "shop"
    first, phone = home.chat(cwd=str(here / "src")).turn("Hi."), home.chat(platform="telegram").turn("Hi.")
    second = slash_new(home, first)
    with home.transaction():
        for _ in range(31):
            last = home.chat(cwd=f"{here}-other").filler(4, chars=10)
    assert (followed(), followed("--source", "telegram"), followed("--cwd", here)) == (last.id, phone.id, second.id)
    slash_resume(home, second.wait(9000).turn("Afresh."), first)
    assert followed("--cwd", here) == first.id
    assert followed("--source", "discord") is None


@pytest.mark.parametrize("size", [(120, 36), (50, 14)])
async def test_enter_follows_a_row_and_lets_go_of_it(home, size, monkeypatch):
    monkeypatch.setattr("hermes_tui.workbench.live.monitor._LONGEST_WAIT_S", 0)
    busy_home(home)
    app = make_app(home.path, now=home.now + 4, solo=True)
    async with app.run_test(size=size) as pilot:
        await wait_until(pilot, lambda: app.pane.snapshot and app.pane.snapshot.running)
        await press(pilot, "asterisk")
        assert "stock-feed" in screen_text(app)
        await press(pilot, "j", "enter")
        await wait_until(pilot, "19k of 128k")
        await press(pilot, "asterisk", *["j"] * (size[1] < 20), "enter")
        await wait_until(pilot, "68k of 128k")
        assert not app.pane.snapshot.held
