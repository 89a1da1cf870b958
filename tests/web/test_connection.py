"""The page's hold on its server, in Chromium: many tabs, a restart, and a server that is full."""

from contextlib import ExitStack

import pytest

from hermes_tui.web.server import MOST_STREAMS
from tests.web.conftest import stop
from tests.web.test_server import ask

# Pauses of a second or more pass at once, and are counted.
HURRY = """const later = setTimeout; window.pauses = [];
window.setTimeout = (work, ms) => later(work, ms >= 1000 && ms != 3000 ? pauses.push(ms) : ms);"""


@pytest.mark.slow
def test_seven_tabs_follow_and_outlive_the_first(home, server, browser):
    chat, tabs = home.chat("Billing").turn("One.", tokens=10_000), []
    for _ in range(7):  # one more than a browser has connections for
        tabs.append(browser.new_tab())
        browser.open(server.url)
        browser.wait_for("#size", "10,000")
    for tokens, tab in enumerate(tabs, 20_000):
        chat.turn("More.", tokens=tokens)
        browser.go_to(tab)
        browser.wait_for("#size", f"{tokens:,}")
        browser.close_tab()


@pytest.mark.parametrize("sleep", ["Page.setWebLifecycleState", "Debugger.pause"], ids=["told", "untold"])
def test_a_tab_takes_over_from_one_that_is_asleep(sleep, home, server, browser):
    chat = home.chat("Billing").turn("One.", tokens=10_000)
    first = browser.new_tab()
    browser.open(server.url)
    browser.wait_for("#size", "10,000")
    browser.call("Debugger.enable")
    browser.call(sleep, state="frozen")
    browser.new_tab()
    browser.open(server.url)
    chat.turn("Two.", tokens=20_000)
    browser.wait_for("#size", "20,000")
    browser.close_tab()

    browser.go_to(first)
    browser.call("Debugger.disable")
    browser.call("Page.setWebLifecycleState", state="active")
    chat.turn("Three.", tokens=30_000)
    browser.wait_for("#size", "30,000")
    browser.close_tab()


def test_a_stopped_server_is_given_up_and_the_page_says_what_to_type(home, server, browser):
    browser.open(server.url)
    browser.wait_for("#connection", "idle")
    browser.value(HURRY)
    stop(server)
    advice = browser.wait_for("#lost", "The server has stopped.")
    assert f"hermes-tui --home {home.path} serve --status --open" in advice
    assert browser.value("pauses.reduce((sum, ms) => sum + ms)") == 60_000
    assert browser.value("document.title") == "not connected · hermes-tui"


def test_an_address_that_comes_back_is_taken_up_again(home, serve, browser):
    """As when an SSH tunnel drops."""
    browser.open((first := serve()).url)
    browser.wait_for("#connection", "idle")
    browser.value(HURRY)
    stop(first)
    browser.wait_for("#lost", "The server has stopped.")
    serve(first.server_address[1]).token = first.token
    browser.tap("#retry")
    assert browser.wait_for("#connection", "idle") and browser.texts("#lost") == []


def test_a_restart_on_the_same_port_is_named(serve, browser):
    browser.open((first := serve()).url)
    browser.wait_for("#connection", "idle")
    stop(first)
    serve(first.server_address[1])
    assert "serve --status" in browser.wait_for("#lost", "this address has expired")
    browser.open(first.url)
    assert "serve --status" in browser.wait_for("body", "before a restart")


def test_a_full_server_is_named_and_waited_for(server, browser):
    with ExitStack() as others:
        for _ in range(MOST_STREAMS):
            others.enter_context(ask(server, "/{token}/events"))
        browser.open(server.url)
        browser.wait_for("#lost", "Too many browsers")
    assert browser.wait_for("#connection", "idle") and browser.texts("#lost") == []
