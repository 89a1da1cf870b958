import pytest

from hermes_tui.engine.plugin_settings import PluginSettings, read_plugin_settings
from hermes_tui.ledger import database
from hermes_tui.ledger.audits import read_audits
from hermes_tui.ledger.captures import Capture, captured_tools, save_capture
from hermes_tui.ledger.database import Ledger

CAPTURE = Capture("s1", 5.0, "hermes-tui", 64_000, 54_400)


def test_reading_creates_nothing(tmp_path):
    assert read_audits(Ledger(tmp_path)) == []
    assert list(tmp_path.iterdir()) == []


def test_any_text_and_any_path_will_do_and_no_sidecar_is_left(tmp_path):
    ledger = Ledger(tmp_path / "a home?#%")
    tools = [{"name": "mcp__docs__find", "description": "\ud800 [b] 検索"}]
    save_capture(ledger, CAPTURE, tools)
    assert captured_tools(ledger, "s1") == tools
    assert [path.name for path in ledger.path.parent.iterdir()] == ["ledger.db"]


def test_a_failed_write_leaves_nothing(tmp_path):
    ledger = Ledger(tmp_path)
    save_capture(ledger, CAPTURE, [])
    with pytest.raises(ZeroDivisionError), ledger.writing() as db:
        db.execute("DELETE FROM captures")
        raise ZeroDivisionError
    assert captured_tools(ledger, "s1") == []


def test_an_older_ledger_is_read_in_place_and_upgraded_by_the_next_write(tmp_path, monkeypatch):
    ledger = Ledger(tmp_path)
    save_capture(ledger, CAPTURE, [1])
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE later (x)",)))
    before = ledger.path.read_bytes()
    with ledger.reading() as db:
        assert db.execute("SELECT * FROM later").fetchall() == []
    assert ledger.path.read_bytes() == before
    with ledger.writing() as db:
        db.execute("INSERT INTO later VALUES (1)")
    assert captured_tools(ledger, "s1") == [1]


def settings_of(written):
    return read_plugin_settings({"plugins": {"entries": {"hermes-tui": {"settings": written}}}})


def test_settings_are_read_as_people_write_them():
    settings, problems = settings_of({"guard": "yes", "guard_budget_tokens": "800", "prune": True})
    assert (settings.features, settings.guard_budget_tokens, problems) == (("guard", "tool", "prune"), 800, [])


@pytest.mark.parametrize("written", [{"guard": "maybe"}, {"guard_budget_tokens": -1}, {"gaurd": True}, ["guard"]])
def test_an_unusable_setting_keeps_its_default_and_is_named(written):
    settings, problems = settings_of(written)
    assert (settings, len(problems)) == (PluginSettings(), 1)
