"""With no --session, every command starts on the same conversation."""

import pytest

from tests.support.builders import HomeBuilder

COMMANDS = [("monitor", "--once"), ("history", "plan"), ("handoff",), ("prompt",)]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_an_old_chat_that_was_used_last_is_the_newest(tmp_path, run, command):
    home = HomeBuilder(tmp_path)
    old = home.chat("Old").turn("Hello.")
    home.chat("Begun later").turn("Hello.")
    old.wait(600).turn("Back again.")
    home.chat("Opened, and never used")
    assert run("--home", tmp_path, *command, "--json").json["session_id"] == old.id
