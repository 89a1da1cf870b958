"""The state that the page is given."""

from hermes_tui.engine.plugin_settings import PLUGIN_NAME
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.plugin_copy import PluginCopy
from hermes_tui.workbench.cost.spend import read_cost
from hermes_tui.workbench.dashboard import MOST_MESSAGE_CHARS, LiveSource, SavingsSource, serve_command
from hermes_tui.workbench.settings import settings_file
from tests.savings.support import SECRET, log, record
from tests.support.builders import HomeBuilder


def test_savings_follow_the_config_and_the_plugin_without_waiting(home):
    home.chat().user("Look.").terminal("./worker", log()).assistant("Seen.")
    source = SavingsSource(home.workbench())
    assert "To turn pruning on" in source.poll()["notes"][-1] and source.poll() is None
    home.config({"plugins": {"entries": {PLUGIN_NAME: {"settings": {"prune": True}}}}})
    assert source.poll() is not None
    PluginCopy(Home(home.path)).folder.mkdir(parents=True)
    assert not any("To turn pruning on" in note for note in source.poll()["notes"])
    assert source.poll() is None


def test_broken_settings_are_named_until_they_are_mended(home):
    home.chat("Billing").turn("Hello.")
    source = LiveSource(home.workbench())
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text("theme = ")
    state = source.poll()
    assert "settings.toml" in state["problems"][0] and state["gauge"]["title"] == "Billing"
    settings_file().unlink()
    assert source.poll()["problems"] == []


def test_a_rotated_conversation_is_one_row_with_the_cost_report_s_figure(home):
    chat = home.chat("Billing", priced=True).turn("Hello.").filler(8)
    first, source = chat.id, LiveSource(workbench := home.workbench(read_only=True))
    before = source.poll()["conversations"][0]["spend"]["usd"]
    chat.compact(rotate=True).turn("More.")
    record(home, first, 100)
    record(home, chat.id, 50)
    (row,) = source.poll()["conversations"]
    assert row["origin_id"] == first != row["session_id"]
    assert before < row["spend"]["usd"] and round(row["spend"]["usd"], 9) == round(read_cost(workbench).total.usd, 9)
    assert SavingsSource(workbench).poll()["conversations"] == [{"origin_id": first, "tokens": 150, "cuts": 2}]


def test_a_job_is_listed_by_its_newest_run(home):
    home.chat("Billing").turn("Hello.")
    for minute in range(10, 25):
        home.chat(f"Feed {minute}", platform="cron", id=f"cron_ab12_20260501_07{minute}00").turn("Fetch it.")
    rows = LiveSource(home.workbench(read_only=True)).poll()["conversations"]
    assert [row["title"] for row in rows] == ["Feed 24", "Billing"]


def test_only_the_message_of_a_shown_event_can_be_read_masked_and_bounded(home):
    other = home.chat("Other").turn("Private.")
    output = "\x1b[2J" + "x" * (MOST_MESSAGE_CHARS - 20) + f" {SECRET} " + "y" * 999
    chat = home.chat("Billing").user("Run it.").terminal("make", output)
    source = LiveSource(home.workbench())
    source.poll()
    text = source.message(chat.live[-1].id)
    assert SECRET[4:10] not in text and "\x1b" not in text and "more characters" in text
    assert len(text) < MOST_MESSAGE_CHARS + 100
    assert source.message(other.live[0].id) is None


def test_the_command_names_the_home_only_where_it_must(tmp_path, monkeypatch):
    root = HomeBuilder(tmp_path / "my home").path
    profile = HomeBuilder(root / "profiles" / "work").path
    assert serve_command(Home(root)) == f"hermes-tui --home '{root}' serve"
    monkeypatch.setenv("HERMES_HOME", str(root))
    assert [serve_command(Home(path)) for path in (root, profile)] == ["hermes-tui serve", "hermes-tui -p work serve"]
