"""The list of conversations, and one conversation request by request."""

import pytest

from tests.support.builders import HomeBuilder
from tests.support.ui import make_app, press, screen_text, settle, wait_until

RULE = "Never run migrations on shop-prod."


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path, schema=31)
    home.chat("Trip", platform="telegram").turn("we land on the 4th")
    for day in (1, 2):
        home.chat(f"Digest · May {day}", platform="cron", id=f"cron_ab12_2026050{day}_070000").turn("write the digest")
    chat = (
        home.chat("Quota", trigger=9000).filler(2).turn(RULE).terminal("git diff", "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y")
    )
    chat.assistant("One line differs.").delegate("Count files").turn("count the files").end()
    chat.wait(60).filler(6).compact("## Goal\nQuota reports.").turn("and now?", "Nothing more.")
    return home


def app_on(home, **options):
    return make_app(home.path, now=home.now + 1, pane="History", **options)


def test_the_command_lists_every_conversation(home, run):
    listed = run("--home", home.path, "history", "list", "--json").json["conversations"]
    rows = [(each["title"], each["source"], each["requests"], each["compactions"]) for each in listed]
    assert rows[:2] == [("Quota", "cli", 20, 1), ("Count files", "subagent", 1, 0)]
    assert [title for title, *_ in rows[2:]] == ["Digest · May 2", "Digest · May 1", "Trip"]
    assert listed[1]["parent_id"] == listed[0]["session_id"] and listed[0]["cost_usd"] is None


async def test_runs_and_subagents_fold_and_the_list_filters_and_sorts(home):
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "1 likely rule gone")
        listing = pilot.app.pane.conversations.list

        def titles():
            return [(row.member or row.family).title for row in listing.rows]

        assert titles() == ["Quota", "Digest", "Trip"]
        assert "(1 subagent)" in screen_text(pilot.app) and "(2 runs)" in screen_text(pilot.app)
        await press(pilot, "j", "enter")
        assert titles() == ["Quota", "Digest", "Digest · May 2", "Digest · May 1", "Trip"]
        await press(pilot, "space", "slash", *"tele", "enter")
        assert titles() == ["Trip"] and "we land on the 4th" in screen_text(pilot.app), "the only hit opens"
        await press(pilot, "escape", "escape", "f", "j", "enter")
        assert titles() == ["Digest"]
        home.chats[0].wait(3600).turn("and leave on the 9th")
        await press(pilot, "escape")
        await wait_until(pilot, lambda: titles()[0] == "Trip")
        await press(pilot, "o", "o")
        assert titles()[0] == "Quota"


async def test_stepping_jumping_comparing_and_the_transcript(home):
    async with app_on(home).run_test(size=(120, 50)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        view = pilot.app.pane.view
        last = view.number

        def texts(state=None):
            return [row.message.text for row in view.messages.rows if state in {None, row.state}]

        assert f"request {last} of {last}" in screen_text(pilot.app) and "removed" in screen_text(pilot.app)
        assert RULE not in texts() and texts()[-1] == "and now?"
        await press(pilot, "t")
        assert RULE in texts("removed") and texts("later") == ["Nothing more."]
        await press(pilot, "t", "left_square_bracket")
        assert view.number == last - 1 and RULE in texts("same")
        await press(pilot, "equals_sign", "right_curly_bracket")
        assert view.number == last and RULE in texts("removed")
        await press(pilot, "escape", "number_sign", "5", "enter")
        assert (view.number, texts("new")[-1]) == (5, RULE)
        await press(pilot, "escape")
        assert pilot.app.pane.view is pilot.app.pane.conversations


@pytest.mark.parametrize("schema", [22, 31])
async def test_a_summary_that_was_merged_into_a_message_is_a_row_of_its_own(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    home.chat("Quota").filler(6).compact("## Goal\n" + "Quota reports. " * 200, merged=True).turn("one").turn("two")
    async with app_on(home).run_test(size=(120, 50)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        view = pilot.app.pane.view
        summary, carrier = (row for row in view.messages.rows if "Quota reports." in row.message.text)
        assert (summary.label, summary.state, summary.tokens > 600 > carrier.tokens) == ("summary", "same", True)
        assert "■ summary" in screen_text(pilot.app)
        await press(pilot, "left_square_bracket")
        assert [row.state for row in view.messages.rows if row.label == "summary"] == ["new"]
        await press(pilot, "t")
        keys = [row.key for row in view.messages.rows]
        assert len(keys) == len(set(keys)) and {summary.key, carrier.key} <= set(keys)
        await press(pilot, "shift+tab")
        assert "Quota reports. Quota reports." in screen_text(pilot.app)


async def test_the_compactions_tab_names_a_lost_rule_and_the_summary_opens_after_its_preamble(home):
    async with app_on(home).run_test(size=(50, 14)) as pilot:
        await settle(pilot)
        await press(pilot, "enter", "tab", "tab")
        assert "1 rule gone" in screen_text(pilot.app)
        await press(pilot, "tab")
        await wait_until(pilot, "Quota reports.")


async def test_a_new_request_leaves_the_summary_where_it_was_scrolled(tmp_path):
    home = HomeBuilder(tmp_path, schema=31)
    chat = home.chat("Quota").filler(6).compact("## Goal\n" + "Quota reports.\n" * 80 + "The end.").turn("one")
    async with app_on(home).run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        await press(pilot, "enter", "shift+tab", "G")
        await wait_until(pilot, "The end.")
        before = pilot.app.pane.view.number
        chat.turn("two")
        await wait_until(pilot, f"of {before + 1}")
        await settle(pilot)
        assert "The end." in screen_text(pilot.app)


async def test_a_past_request_keeps_its_trigger_when_the_config_changes(tmp_path):
    home = HomeBuilder(tmp_path, schema=31)
    home.chat("Quota", trigger=9000).filler(6, 9000).compact().turn("and now?")
    home.config("model: {default: scripted, context_length: 128000}\ncompression: {threshold_tokens: 70000}\n")
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        for key in ("enter", "left_square_bracket"):
            await press(pilot, key)
            assert "9k│" in screen_text(pilot.app) and "70k" not in screen_text(pilot.app)


async def test_each_press_of_keep_offers_the_next_rule_of_a_message(tmp_path):
    home = HomeBuilder(tmp_path, schema=31)
    home.chat("Quota").filler(2).turn(f"{RULE} Always write reports as CSV.").filler(6).compact().turn("and now?")
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "enter", "tab")
        assert screen_text(pilot.app).count("Trail") == 1
        for count in (1, 2):
            await press(pilot, "p", "enter")
            await wait_until(pilot, lambda kept=count: len(pilot.app.pane.view.words.list.selected.kept) == kept)


async def test_a_search_hit_opens_at_the_first_request_that_held_it(home):
    async with app_on(home).run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        pilot.app.search("shop-prod")
        await wait_until(pilot, "cannot see it")
        await press(pilot, "enter")
        view = pilot.app.pane.view
        assert (view.number, view.messages.selected.message.text) == (5, RULE)


async def test_your_words_open_on_the_rule_that_is_gone_and_it_can_be_kept(home):
    async with app_on(home).run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        await press(pilot, "enter", "tab")
        assert "The model no longer has these words." in screen_text(pilot.app)
        await press(pilot, "p", "enter")
        assert pilot.app.clipboard.endswith(f"- {RULE}")
        await wait_until(pilot, lambda: pilot.app.pane.view.words.list.selected.kept == (RULE,))
        await press(pilot, "escape", "quotation_mark")
        assert "we land on the 4th" in screen_text(pilot.app) and "write the digest" not in screen_text(pilot.app)


async def test_what_a_provider_adds_to_a_message_is_counted_apart(tmp_path, run):
    recalled = "<memory-context>" + "Likes tea. " * 300 + "</memory-context>"
    HomeBuilder(tmp_path, schema=31).chat().user("hi", api_content=f"hi\n\n{recalled}").assistant("Hello.")
    context = run("--home", tmp_path, "history", "context", "--json").json
    (message,) = context["messages"]
    assert (message["text"], message["added_text"]) == (f"hi\n\n{recalled}", recalled)
    async with make_app(tmp_path, pane="History").run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "enter")
        assert [(row.label, row.tokens > 500) for row in pilot.app.pane.view.messages.rows] == [
            ("you", False),
            ("recalled", True),
        ]


@pytest.mark.parametrize(
    ("keys", "size"),
    [([], (120, 36)), (["enter"], (120, 36)), (["enter"], (50, 14)), (["enter", "tab"], (80, 24))],
    ids=["list", "request", "small request", "words"],
)
def test_the_look(snap_compare, home, keys, size):
    async def open_it(pilot):
        await wait_until(pilot, "1 likely rule")
        await press(pilot, *keys)

    assert snap_compare(app_on(home), run_before=open_it, terminal_size=size)
