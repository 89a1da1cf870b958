import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from hermes_tui.engine.tokens import Basis, Tokens
from hermes_tui.workbench.prompt.sources import recent_conversations
from hermes_tui.workbench.tokenizer import fetch_vocabulary
from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .homes import CONFIG, PROMPT, TOOLS, shop


@pytest.fixture
def home(tmp_path):
    return shop(tmp_path / "home")[0]


def open_pane(home, **options):
    return make_app(home.path, now=home.now + 300, pane="Prompt", **options)


async def test_a_toolsets_schemas_are_laid_out_under_their_names(home):
    async with (app := open_pane(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        rows = app.screen.view.plain.splitlines()
        assert rows[1] == "{" and f'    "name": "{rows[0]}",' in rows


def test_a_busy_cron_job_does_not_crowd_the_chats_out_of_the_choice(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    home.chat("Billing").turn("Hello.")
    for run in range(210):
        home.chat(f"Feed {run}", platform="cron", id=f"cron_ab12_20260501_{run:06}", at=home.now + 60)
    assert [each.title for each in recent_conversations(home.workbench())] == ["Feed 209", "Billing"]


async def test_two_cuts_are_reviewed_written_and_taken_back(home):
    app, config = open_pane(home), home.path / "config.yaml"
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "space")
        pane = app.query_one("#parts")
        pane.move_to([row.part.name for row in pane.rows].index("team-wiki"))
        await press(pilot, "space")
        assert "With staged cuts" in screen_text(app) and "2 staged" in screen_text(app)
        await press(pilot, "w")
        assert "-    - delegation" in screen_text(app) and config.read_text() == CONFIG
        assert "team-wiki on every platform, not only cli" in screen_text(app)
        assert "loses delegate_task, mcp__team_wiki__find" in screen_text(app)
        await press(pilot, "enter")
        assert config.read_text() == CONFIG.replace("    - delegation\n", "") + "    enabled: false\n"
        await wait_until(pilot, "predicted saving")
        await press(pilot, "u", "enter")
        assert config.read_text() == CONFIG


async def test_an_open_review_takes_hermes_figure_when_it_comes(home):
    async with (app := open_pane(home)).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "space", "w")
        app.pane._summarize(replace(app.pane._plan()(), saved=Tokens(4321, Basis.COUNTED), confirmed=True))
        await wait_until(pilot, "Saves 4,321")


async def test_a_cut_has_its_price_where_hermes_has_one(home):
    home.chat("Priced", priced=True, system_prompt=PROMPT, tools=TOOLS).filler(6, 2000)
    async with open_pane(home).run_test(size=(160, 36)) as pilot:
        await wait_until(pilot, "on every call: ~$")
        await press(pilot, "space", "w")
        assert "over the last 30 days." in pilot.app.screen.view.plain


async def test_read_only_keeps_the_staged_cuts_and_the_file(home):
    app = open_pane(home, read_only=True)
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "asterisk", "w", "enter", "y")
        assert "3 staged" in screen_text(app)
        assert "cut --toolset delegation --mcp team-wiki --skill trip-planner" in app.clipboard
    assert (home.path / "config.yaml").read_text() == CONFIG and not (home.path / "hermes-tui").exists()


async def test_drill_down_to_a_messages_text(home):
    app = open_pane(home)
    async with app.run_test(size=(50, 14)) as pilot:
        await settle(pilot)
        await press(pilot, "G", "k", "l", "j", "enter")
        assert "pytest -k case11" in screen_text(app) and "passed in no time" in screen_text(app)
        await press(pilot, "escape", "h")
        assert "terminal: pytest" not in screen_text(app)


async def test_choose_and_compare_conversations(home):
    home.chat("Later", system_prompt=PROMPT, tools=TOOLS[:-1]).turn("hello")
    app = open_pane(home)
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "equals_sign", "j", "j", "enter")
        assert "From Checkout to Later" in screen_text(app) and "team-wiki" in screen_text(app)
        await press(pilot, "escape", "s", "enter")
        assert "No prompt to weigh yet" in screen_text(app)
        await press(pilot, "s", "j", "j", "enter")
        assert "Checkout · cli" in screen_text(app)


async def test_one_key_gets_the_tokenizer(home, vocabulary, monkeypatch):
    monkeypatch.setattr("hermes_tui.ui.prompt.pane.fetch_vocabulary", lambda: fetch_vocabulary(vocabulary))
    app = open_pane(home)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "fetch tokenizer")
        await press(pilot, "ctrl+t")
        assert "(counted)" in screen_text(app)


async def test_a_damaged_store_is_named(tmp_path):
    home = HomeBuilder(tmp_path, 33).file("state.db", "\0" * 4096)
    app = open_pane(home)
    async with app.run_test(size=(160, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "space", "w", "o", "h")
        assert "! state.db" in screen_text(app)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)], ids=["120x36", "50x14"])
def test_snapshot(home, snap_compare, size):
    async def stage_one(pilot):
        await settle(pilot)
        await press(pilot, "space")

    assert snap_compare(open_pane(home), run_before=stage_one, terminal_size=size)


async def test_what_is_off_is_listed_last_and_can_be_switched_back_on(home):
    off = CONFIG + "    enabled: false\nskills:\n  disabled: [p5js, trip-planner]\n"
    app = open_pane(home.config(off))
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "G", "space", "j", "space", "G", "space")
        assert "Switched off (3)" in screen_text(app) and "[x] team-wiki (mcp)" in screen_text(app)
        await press(pilot, "y", "w")
        assert app.clipboard.endswith("--restore team-wiki --restore trip-planner --apply")
        assert "Switches team-wiki, trip-planner back on." in screen_text(app)
        await press(pilot, "enter")
        assert "Switched off (1)" in screen_text(app)
    assert (home.path / "config.yaml").read_text() == off.replace("false", "true").replace(", trip-planner", "")


async def test_a_hermes_that_fails_is_named_once_and_in_plain_words(tmp_path, monkeypatch):
    reply = {"error": "AttributeError: module 'model_tools' has no attribute '_cache'"}
    monkeypatch.setattr("hermes_tui.hermes.probe.runner.ask", lambda *_: json.dumps(reply).encode())
    home = HomeBuilder(tmp_path)
    home.chat("Billing").turn("Hello.")
    async with make_app(home.path, pane="Prompt", hermes_path=Path(sys.executable)).run_test(size=(160, 36)) as pilot:
        await wait_until(pilot, "! Hermes could not answer: its code differs from the builds that hermes-tui knows.")
        assert "Error" not in screen_text(pilot.app) and "_cache" not in screen_text(pilot.app)
