import shutil
import sqlite3
from contextlib import closing

import pytest

from hermes_tui.engine.errors import RefusedError
from hermes_tui.ui.mnemosyne.screen import MnemosyneEditor, MnemosyneScreen
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.memory.compat import check_memory_features
from hermes_tui.workbench.mnemosyne.edits import apply_change, find_memory, plan_change
from tests.advisor.interpreters import fenced_python
from tests.support.hermes import Hermes, is_newer_hermes
from tests.support.ui import make_app, press, screen_text, settle

pytestmark = pytest.mark.hermes

FILL = """
import os, pathlib
from mnemosyne.core.memory import Mnemosyne
path = pathlib.Path(os.environ["HERMES_HOME"], "mnemosyne/data/mnemosyne.db")
memory = Mnemosyne(session_id="hermes_20260302", db_path=path)
beam = memory.beam
beam.remember("The ledger rounds fees half-up to whole cents.", memory_id="aa01")
beam.remember("Fees in the ledger are rounded half-up, to whole cents.", memory_id="aa02", scope="global")
beam.remember("The garage door code is 48213.", memory_id="bb01")
beam.remember("Sam keeps bees [two hives] on the allotment.", memory_id="cc01", importance=0.9)
beam.remember("Parking is on level 2.", memory_id="dd01", valid_until="2020-01-01")
beam.import_from_dict({"episodic_memory": [
    {"id": "ee01", "content": "Talked about swarms.", "timestamp": "2026-03-02T10:00:00", "session_id": "older"}]})
memory.conn.execute("UPDATE working_memory SET created_at = '2026-03-02 10:00:00'")
memory.conn.commit()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mnemosyne")
    hermes = Hermes(folder)
    hermes.python = fenced_python(folder / "python", with_mnemosyne=True)
    hermes.configure({"memory": {"provider": "mnemosyne"}})
    filled = hermes.script("-c", FILL)
    assert filled.returncode == 0, filled.stderr
    return hermes


@pytest.fixture
def home(installed, tmp_path):
    return shutil.copytree(installed.home, tmp_path / "home")


@pytest.fixture
def command(run, home, installed):
    return lambda *args: run("--home", home, "--hermes", installed.python, "memory", "mnemosyne", *args)


def indexed(home, word):
    with closing(sqlite3.connect(home / "mnemosyne/data/mnemosyne.db")) as connection:
        return [row[0] for row in connection.execute("SELECT id FROM fts_working WHERE fts_working MATCH ?", [word])]


def test_list_flags_and_masks(command):
    memories = {memory["id"]: memory for memory in command("list", "--json").json["memories"]}
    flags = {name: [(flag["kind"], flag["other"]) for flag in memory["flags"]] for name, memory in memories.items()}
    assert (flags["aa01"], flags["aa02"], flags["bb01"]) == ([], [("duplicate", "aa01")], [("secret", None)])
    assert memories["dd01"]["is_retired"] and not memories["cc01"]["is_retired"]
    assert "48213" not in command("list").out
    assert command("search", "48213", "--json").json["memories"] == []
    assert "48213" in command("search", "GARAGE door", "--reveal").out


def test_cost_comes_from_the_provider(command):
    cost = command("cost", "--json").json
    assert cost["tools"] > 20
    assert cost["total_tokens"] == cost["block_tokens"] + cost["tools_tokens"] > 20 * cost["tools"]


def test_every_memory_feature_passes_its_rehearsal_and_nothing_is_sent_or_changed(home, installed, model):
    installed.at(home).use_model(model)
    before = {path: path.read_bytes() for path in home.glob("mnemosyne/**/*.db")}
    found = check_memory_features(open_workbench(home, hermes_path=installed.python))
    features = ["memory_validation", "threat_scan", "mnemosyne", "memory_rewrite"]
    assert [(each.feature, each.ok) for each in found] == [(feature, True) for feature in features], found
    assert not is_newer_hermes() or "loader" not in found[2].reason
    assert not model.requests and before == {path: path.read_bytes() for path in home.glob("mnemosyne/**/*.db")}


def test_edit_and_undo_keep_its_index_right(command, home):
    assert command("edit", "cc", "Sam keeps goats.", "--json").json["applied"] is False
    assert indexed(home, "goats") == []
    assert command("edit", "cc", "Sam keeps goats.", "--apply").code == 0
    assert (indexed(home, "goats"), indexed(home, "bees")) == (["cc01"], [])
    assert command("undo", "--apply").code == 0
    assert (indexed(home, "goats"), indexed(home, "bees")) == ([], ["cc01"])
    assert command("undo").code == 1


def test_an_episode_of_another_session_is_deleted_and_restored(command):
    assert command("delete", "ee01", "--apply").code == 0
    assert "swarms" not in command("list").out
    assert command("undo", "--apply").code == 0
    assert "swarms" in command("list").out


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (("delete", "aa"), 2, "2 memories"),
        (("delete", "zz"), 2, "No memory"),
        (("edit", "ee01", "x"), 1, "episodic"),
        (("edit", "bb01", "Door code ********"), 1, "mask"),
        (("edit", "bb01", " "), 1, "empty"),
    ],
)
def test_refusals_name_the_cause(command, args, code, words):
    outcome = command(*args, "--apply")
    assert (outcome.code, words in outcome.err) == (code, True)


def test_a_memory_that_changed_after_the_preview_is_left_alone(home, installed):
    workbench = open_workbench(home, hermes_path=installed.python)
    change = plan_change(workbench, find_memory(workbench, "cc01"), None)
    with closing(sqlite3.connect(home / "mnemosyne/data/mnemosyne.db")) as connection, connection:
        connection.execute("UPDATE working_memory SET content = 'Three hives.' WHERE id = 'cc01'")
    with pytest.raises(RefusedError, match="meantime"):
        apply_change(workbench, change)
    assert find_memory(workbench, "cc01").text == "Three hives."


def test_read_only_writes_nothing_and_a_damaged_bank_fails_alone(run, home):
    (home / "mnemosyne/data/banks/work").mkdir(parents=True)
    (home / "mnemosyne/data/banks/work/mnemosyne.db").write_text("not a database" * 20)
    before = sorted(home.rglob("*"))
    start = ("--home", home, "--read-only", "memory", "mnemosyne")
    listed = run(*start, "list", "--json").json
    assert len(listed["memories"]) == 6 and "damaged" in listed["problems"][0]
    assert run(*start, "delete", "cc01", "--apply").code == 1
    assert sorted(home.rglob("*")) == before


async def open_screen(pilot):
    await pilot.app.push_screen(MnemosyneScreen(pilot.app.workbench))
    await settle(pilot)


@pytest.mark.slow
async def test_search_delete_and_undo_on_the_screen(home, installed):
    app = make_app(home, pane="Memory", hermes_path=installed.python)
    async with app.run_test(size=(120, 36)) as pilot:
        await open_screen(pilot)
        assert "tokens a request" in screen_text(app)
        await press(pilot, "/", *"bees", "enter", "d")
        assert "-Sam keeps bees [two hives]" in screen_text(app)
        await press(pilot, "enter")
        assert "No memory holds those words." in screen_text(app)
        await press(pilot, "u", "enter")
        assert indexed(home, "bees") == ["cc01"]


async def test_reveal_edit_and_ignore_on_the_screen(home):
    app = make_app(home, pane="Memory")
    async with app.run_test(size=(120, 36)) as pilot:
        await open_screen(pilot)
        assert "2 flagged" in screen_text(app) and "48213" not in screen_text(app)
        await press(pilot, "v", "e", "backspace", "!", "enter")
        assert "+The garage door code is 48213!" in screen_text(app)
        await press(pilot, "escape", "i")
        assert "1 flagged" in screen_text(app)


@pytest.mark.parametrize("size", [(120, 36), (50, 14)])
def test_snapshot(snap_compare, home, size):
    assert snap_compare(make_app(home, pane="Memory", now=1_780_000_000), run_before=open_screen, terminal_size=size)


async def test_the_editor_gives_control_characters_back_as_they_were(home):
    text, edited = "Bell\x07 and \u202ereversed", []
    async with make_app(home, pane="Memory").run_test() as pilot:
        await pilot.app.push_screen(MnemosyneEditor(text), edited.append)
        await press(pilot, "x", "enter")
    assert edited == [text + "x"]
