import json

from tests.support.builders import HomeBuilder

from .test_plan import SECRET, shop_home


def test_brief_holds_all_the_users_words_and_no_undone_ones(tmp_path, run):
    home, _ = shop_home(tmp_path)
    brief = run("--home", home.path, "handoff", "--json").json
    assert brief["words"][:2] == [
        "Update the price list. Never email the customers.",
        "Vases stay at the old price until June.",
    ]
    assert {rule["text"]: rule["place"] for rule in brief["instructions"]}["Never email the customers."] == "in summary"
    assert "Never use red." not in brief["markdown"]
    assert brief["goal"] == "Reprice the shop."
    assert brief["key_facts"][:2] == ["VAT is 23%.", "The feed has 412 items."]
    assert run("--home", home.path, "handoff").out.strip() == brief["markdown"]


def test_unfinished_work(tmp_path, run):
    home = HomeBuilder(tmp_path)
    chat = home.chat().turn("hi").user(f"Move the feed to the new host with {SECRET}")
    todos = [{"content": "Copy the data", "status": "completed"}, {"content": "Switch DNS", "status": "pending"}]
    chat.tool("todo", json.dumps({"todos": todos})).tool("patch", path="feed.py").terminal("make", "a\nno rule", 2)
    home.sql(
        "INSERT INTO state_meta VALUES (?, ?)", f"goal:{chat.id}", json.dumps({"goal": "Ship", "status": "active"})
    )
    result = run("--home", home.path, "handoff", "--json")
    assert result.json["goal"] == "Ship"
    assert result.json["state"][:2] == ["Files changed: feed.py", "The last command failed: `make` (exit 2) no rule"]
    assert result.json["next_step"][0].startswith("Finish this request: Move the feed")
    assert result.json["next_step"][1:] == ["To do: Switch DNS"]
    assert SECRET not in result.out
    assert SECRET in run("--home", home.path, "handoff", "--reveal").out


def test_a_repeated_failure_is_told_and_a_search_without_matches_is_not(tmp_path, run):
    home = HomeBuilder(tmp_path)
    warned = json.dumps({"output": "no rule", "exit_code": 2}) + "\n\n[Tool loop warning: count=2]"
    chat = home.chat().user("Build the feed").tool("terminal", warned, command="make")
    assert run("--home", home.path, "handoff", "--json").json["state"] == [
        "The last command failed: `make` (exit 2) no rule"
    ]
    no_match = {"output": "", "exit_code": 1, "exit_code_meaning": "No matches found (not an error)"}
    chat.tool("terminal", json.dumps(no_match), command="grep x y")
    assert run("--home", home.path, "handoff", "--json").json["state"] == []
