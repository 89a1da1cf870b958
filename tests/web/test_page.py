"""What the page shows, in Chromium."""

from datetime import datetime

from hermes_tui.workbench.settings import settings_file
from tests.savings.support import SECRET, log, record
from tests.support.builders import START, HomeBuilder

MARKUP = "<b id=stored>bold</b><script>document.title='ran'</script>"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"
FITS = "document.documentElement.scrollWidth <= innerWidth"
PHONE = (360, 740)
DAY = 86_400


def day(time):
    return f"{(date := datetime.fromtimestamp(time)).day} {date:%b}"


def test_the_page_follows_a_conversation(home, server, browser):
    chat = home.chat(MARKUP).user("Look.").terminal("./worker", log()).assistant("Seen.", tokens=32_000)
    browser.open(server.url)
    assert browser.wait_for("#size", "32,000") and browser.value("document.querySelector('#used').style.width") == "50%"
    assert browser.wait_for("#strategies", "fold logs")
    assert MARKUP in browser.wait_for("#conversations", "bold")

    chat.turn(f"Use {SECRET} for {MARKUP}", "Will do.", tokens=40_000)
    assert browser.wait_for("#size", "40,000") and "<b id=stored>" in browser.wait_for("#events", "for <b")
    assert browser.value("document.querySelectorAll('#stored, body script').length") == 0
    assert not any(SECRET in event["data"] for event in browser.told("Network.eventSourceMessageReceived"))
    assert all(each["request"]["url"].startswith(server.url) for each in browser.told("Network.requestWillBeSent"))
    assert browser.told("Log.entryAdded") == []
    assert browser.value("try { document.body.innerHTML = 'x' } catch (error) { error.name }") == "TypeError"


def test_each_conversation_has_its_savings_and_cost(home, serve, browser):
    priced = home.chat("Priced").turn("One.", tokens=1000)
    free = home.chat("Local").turn("Two.", tokens=1000)
    helper = priced.delegate("Helper").turn("Three.", tokens=1000)
    for chat, usd in ((priced, 1.25), (helper, 0.5)):
        home.sql("UPDATE session_model_usage SET estimated_cost_usd = ? WHERE session_id = ?", usd, chat.id)
    record(home, priced.id, 4200)
    browser.open(serve().url)
    browser.wait_for("#conversations", "~4.2k")
    rows = {row.split()[0]: row for row in browser.texts("#conversations summary")}
    assert rows.keys() == {"Priced", "Local"}
    assert rows["Priced"].startswith("Priced ~4.2k $1.25") and rows["Local"].startswith("Local 0 no price")

    browser.tap(f"#conversations [data-key='{priced.id}'] summary")
    browser.until("!!document.querySelector('#conversations [open]')")
    (opened,) = browser.texts("#recent dl")
    assert "Subagents $0.50 for" in opened and "Saved ~4,200 tokens in 1 cut" in opened

    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(f'[prices."{free.setup.model}"]\ninput = 1000\noutput = 0')
    assert "$1.00" in browser.wait_for(f"#conversations [data-key='{free.id}']", "$")


def test_a_conversation_that_was_not_replayed_has_unknown_savings(home, serve, browser):
    home.chat("Old").turn("One.")
    browser.open(serve().url)
    browser.wait_for("#saved-heading", "Would save")
    home.chat("New").turn("Two.")
    browser.wait_for("#conversations", "New")
    assert [row.split()[:2] for row in browser.texts("#conversations summary")] == [["New", "unknown"], ["Old", "0"]]


def test_daily_bars_have_a_scale_figures_and_a_period(home, serve, browser):
    for days_ago, tokens in ((90, 5000), (29, 300), (3, 1900), (0, 700)):
        record(home, "one", tokens, time=START - days_ago * DAY)
    browser.open(serve().url, PHONE)
    browser.wait_for("#saved", "~7,900")
    assert browser.texts("#share") == [f"tokens since {day(START - 90 * DAY)} 2026"]
    assert browser.texts("#period") == [f"{day(START - 29 * DAY)} to {day(START)} 2026: ~2,900 of the total"]
    assert browser.texts("#days .scale span") == ["2k", "1k", "0"]
    assert browser.value("document.querySelector('#days .chosen').style.height") == "95%"
    assert browser.texts("#days .reading") == [f"{day(START - 3 * DAY)} ~1,900"]

    browser.tap("#days i:last-of-type")
    browser.wait_for("#days .reading", f"{day(START)} ~700")
    browser.value("document.querySelector('#days .plot').focus()")
    for key, reading in (("ArrowLeft", f"{day(START - DAY)} 0"), ("Home", f"{day(START - 29 * DAY)} ~300")):
        browser.press(key)
        assert browser.texts("#days .reading") == [reading]
    browser.tap("#period")
    browser.until("document.querySelector('#figures').open")
    assert browser.texts("#day-figures dd") == ["~700", "~1,900", "~300", "~5,000"]


def test_a_change_to_the_config_shows_at_once(home, serve, browser):
    home.chat("Billing").turn("Hello.", tokens=32_000)
    browser.open(serve().url)
    browser.wait_for("#notes", "To turn pruning on")
    home.config("model: [unclosed")
    browser.wait_for("#problems", "config.yaml")
    home.config({"model": {"default": home.chats[0].setup.model, "context_length": 200_000}})
    browser.wait_for("#window", "200,000")
    browser.until("!document.querySelector('#problems li')")


def test_an_alert_has_every_quote_and_its_advice(home, serve, browser):
    rules = ["Never push to main.", "Always answer in French.", "Never touch vendor/.", "Always use tabs in Go files."]
    chat = home.chat("Billing")
    for rule in rules:
        chat.turn(rule)
    chat.filler(8).compact("## Goal\nBilling.", head=0).turn("Go on.")
    browser.open(serve().url, PHONE)
    browser.wait_for("#alerts", "4 likely rules")
    assert browser.texts("#alerts .quotes li") == rules[::-1]
    assert browser.texts("#alerts .detail") == [] and "paraphrase" in browser.texts("#alerts .advice")[0]


def test_a_cut_row_opens_and_stays_open(home, serve, browser):
    title, words = "Why " + "the_invoice_total_" * 3 + "is wrong", f"Use {SECRET} {MARKUP} " + "and so on " * 60 + "END"
    chat = home.chat(title).turn(words)
    browser.open(serve().url, PHONE)
    assert "END" not in browser.wait_for("#events", "and so on")
    assert browser.value("document.querySelector('#events [data-kind=message] .text').clientWidth") > 280

    browser.tap("#events [data-kind=message] summary")
    assert SECRET not in browser.wait_for("#events", "END")
    browser.value("getSelection().selectAllChildren(document.querySelector('#events pre'))")
    chat.turn("Next.")
    browser.wait_for("#events", "Next.")
    assert MARKUP in browser.texts("#events pre")[0] and browser.value("`${getSelection()}`").endswith("END")

    is_cut = "(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)(document.querySelector('#recent .text'))"
    assert browser.value(is_cut)
    browser.tap("#conversations summary")
    assert browser.until(f"!{is_cut}") and browser.value(FITS)


def test_events_are_under_their_dates(home, serve, browser):
    chat = home.chat("Billing").turn("Early.").wait(2 * DAY).turn("Late.")
    browser.open(serve().url)
    browser.wait_for("#events", "Late.")
    dates = [f"{datetime.fromtimestamp(time):%a %d %b %Y}" for time in (chat.time, chat.time - 2 * DAY)]
    rows = browser.texts("#events .date, #events [data-kind=message] .text")
    assert rows == [dates[0], "Late.", dates[1], "Early."]


def test_a_damaged_store_is_not_an_empty_one(home, serve, browser):
    home.file("state.db", "rubbish" * 999)
    for sidecar in home.path.glob("state.db-*"):
        sidecar.unlink()
    browser.open(serve().url)
    browser.wait_for("#title", "The store cannot be read")
    browser.wait_for("#claim", "cannot be worked out")
    (problem,) = browser.texts("#problems li")
    assert "damaged" in problem and "backup" in problem
    empty = browser.value("[...document.querySelectorAll('.rows')].map((list) => list.dataset.empty)")
    assert empty == ["The store cannot be read."] * 2

    backup = HomeBuilder(home.path.with_name("backup"), journal="delete")
    backup.chat("Mended").turn("Hello.")
    home.chats += backup.chats  # which moves the clock on, to the next try
    (backup.path / "state.db").replace(home.path / "state.db")
    browser.wait_for("#claim", "Pruning")
    browser.wait_for("#title", "Mended")
    assert browser.texts("#problems li") == []


def test_the_theme_outlasts_a_restart_on_another_port(serve, browser):
    browser.open(serve().url, scheme="dark")
    dark = browser.value(BACKGROUND)
    browser.tap("#theme label:has([value=light])")
    assert browser.until(f"{BACKGROUND} != '{dark}'")

    browser.open(serve().url, scheme="dark")
    assert browser.value(BACKGROUND) != dark and browser.texts("#theme label:has(:checked)") == ["Light"]
    browser.tap("#theme label:has([value=auto])")
    assert browser.until(f"{BACKGROUND} == '{dark}'")
    browser.open(serve().url, scheme="light")
    assert browser.value(BACKGROUND) != dark
