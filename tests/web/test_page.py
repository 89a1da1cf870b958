"""The page in Chromium."""

from contextlib import closing

from tests.savings.support import SECRET, log
from tests.web.browser import Browser

MARKUP = "<b id=stored>bold</b><script>document.title='ran'</script>"
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


def test_the_page_follows_a_conversation(home, server, tmp_path):
    chat = home.chat(MARKUP).user("Look.").terminal("./worker", log()).assistant("Seen.", tokens=32_000)
    with closing(Browser(tmp_path / "chromium")) as browser:
        browser.open(server.url)
        assert (
            browser.wait_for("#size", "32,000")
            and browser.value("document.querySelector('#used').style.width") == "50%"
        )
        assert browser.wait_for("#strategies", "fold logs")
        assert MARKUP in browser.wait_for("#conversations", "bold")

        chat.turn(f"Use {SECRET} for {MARKUP}", "Will do.", tokens=40_000)
        assert browser.wait_for("#size", "40,000") and "<b id=stored>" in browser.wait_for("#events", "for <b")
        assert browser.value("document.querySelectorAll('#stored, body script').length") == 0
        assert not any(SECRET in event["data"] for event in browser.told("Network.eventSourceMessageReceived"))

        dark = browser.value(BACKGROUND)
        assert browser.value(f"document.querySelector('#theme').click(); {BACKGROUND}") != dark
        assert all(each["request"]["url"].startswith(server.url) for each in browser.told("Network.requestWillBeSent"))
        assert browser.told("Log.entryAdded") == browser.told("Runtime.exceptionThrown") == []
        assert browser.value("try { document.body.innerHTML = 'x' } catch (error) { error.name }") == "TypeError"

        browser.open(server.url, size=(380, 800), scheme="light")
        assert browser.wait_for("#size", "40,000") and browser.value(BACKGROUND) != dark
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")
        server.feed.close()
        assert browser.wait_for("#connection", "not connected")
