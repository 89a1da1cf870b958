import json

import pytest

from hermes_tui.hermes.store import search as scanning
from hermes_tui.workbench.history.search import search
from tests.support.builders import HomeBuilder, every_schema


def matches(run, home, text, *options):
    return run("--home", home.path, "history", "search", "--json", *options, "--", text).json["matches"]


@every_schema
def test_one_hit_a_message_and_whether_the_model_sees_it(run, tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat(system_prompt="Rule dora.").turn("Rule anna.").filler(1)
    chat.turn("Rule bert.").turn("Hello. Rule carl is old. Bye.").turn("Rule dora.").turn("Rule emil.")
    chat.compact("Rule bert. Only here: fritz.")
    chat.turn("Rule gus.").undo()
    found = {name: matches(run, home, name) for name in ("anna", "bert", "carl", "dora", "emil", "fritz")}
    assert {name: [(m["seen"], m["in_context"], bool(m["removed_by"])) for m in ms] for name, ms in found.items()} == {
        "anna": [("message", True, False)],
        "bert": [("summary", True, True)],
        "carl": [("nowhere", False, True)],
        "dora": [("prompt", True, True)],
        "emil": [("message", True, False)],
        "fritz": [("summary", True, False)],
    }
    assert found["carl"][0]["text"] == "Rule carl is old."
    assert [(m["undone"], m["in_context"]) for m in matches(run, home, "gus")] == [(True, False)] * (schema >= 14)


def test_text_trimmed_out_of_a_kept_result_is_gone(run, tmp_path):
    home = HomeBuilder(tmp_path)
    home.chat().user("Look.").terminal("make", "noise " * 50 + "E1234").filler(2).compact()
    [match] = matches(run, home, "E1234")
    assert (match["role"], match["in_context"], bool(match["removed_by"])) == ("tool", False, True)


@pytest.mark.parametrize(
    "text",
    ["100%_[a]*", 'say "hi"', "C:\\temp\\new", "Привет, Мир", "数据库", "two\nlines", "'; --", "-x", '"', "🙂 é"],
)
def test_any_text_is_literal_wherever_it_is_stored(run, tmp_path, text):
    home = HomeBuilder(tmp_path)
    chat = home.chat().turn(f"a {text} b").turn("100xya").image(f"see {text}")
    chat.tool("write_file", json.dumps({"wrote": text}), content=text)
    for spelling in (text, text.lower(), text.upper()):
        assert [m["role"] for m in matches(run, home, spelling)] == ["tool", "assistant", "user", "user"]


def test_hits_stream_newest_first_and_stop_when_asked(run, tmp_path, monkeypatch):
    home = HomeBuilder(tmp_path)
    first, second = home.chat(), home.chat()
    for chat in (first, second, first):
        chat.turn("needle").filler(30, chars=10)
    monkeypatch.setattr(scanning, "_FIRST_PAGE", 130)
    assert [m["session_id"] for m in matches(run, home, "needle")] == [first.id, second.id, first.id]
    assert len(matches(run, home, "needle", "--session", first.id)) == 2
    assert len(matches(run, home, "needle", "--limit", 1)) == 1
    early = next(progress for progress in search(home.workbench(), "needle") if progress.hits)
    assert (len(early.hits), early.done) == (1, 0)
