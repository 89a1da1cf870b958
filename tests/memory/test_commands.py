import json
import sqlite3
from contextlib import closing

import pytest

from hermes_tui.engine.memory.diff import entry_id
from hermes_tui.engine.memory.format import SEPARATOR
from tests.support.builders import HomeBuilder

from .support import FACTS, SECRET, add, batch, patch, remove, swap


def prompt_with(*entries):
    text, rule = SEPARATOR.join(entries), "═" * 46
    header = f"MEMORY (your personal notes) [5% — {len(text)}/2,200 chars]"
    return f"You are Hermes.\n\n{rule}\n{header}\n{rule}\n{text}\n\nFooter"


def test_show_gives_sizes_flags_and_what_is_withheld(home, memory):
    home.put(FACTS[0], FACTS[0], "Joined 👩\u200d🌾 emoji")
    store = memory("show", "--json").json["memory"]
    assert (store["chars"], store["limit"]) == (len(FACTS[0]) + 3 + 16, 2200)
    assert [entry["withheld"] for entry in store["entries"]] == [False, False, True]
    assert [flag["kind"] for entry in store["entries"][:2] for flag in entry["flags"]] == ["duplicate"]
    assert memory("--json").json["memory"] == store


def test_an_entry_is_not_a_duplicate_of_one_that_is_never_sent(home, memory):
    home.builder.config({"memory": {"memory_enabled": False}})
    home.put(FACTS[0], name="USER.md")
    shown = memory("show", "--json").json
    assert not shown["user"]["entries"][0]["flags"] and shown["memory"]["tokens"]["value"] == 0


def test_secrets_stay_masked_in_every_report_until_revealed(home, memory):
    home.put(f"The deploy token is {SECRET}", "The deploy token is elsewhere")
    commands = [("show",), ("check", "-"), ("drop", entry_id(home.entries()[0])), ("lost",), ("log", "1"), ("undo",)]
    for form in ((), ("--json",)):
        for command in commands:
            printed = memory(*command, *form, stdin=batch(remove("deploy token"))).out
            assert "deploy token" in printed and SECRET[8:] not in printed, command
    assert SECRET in memory("show", "--reveal").out
    misplaced = memory("check", "-", "--json", stdin=batch({"action": SECRET})).out
    assert "is unknown" in misplaced and SECRET[8:16] not in misplaced


def test_stored_text_cannot_drive_the_terminal(home, memory):
    home.put("\x1b[2J[bold]x[/]\u202e")
    printed = memory("show").out
    assert "\\x1b[2J[bold]x[/]<U+202E>" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    "command", [("show",), ("check", "-"), ("log",), ("lost",), ("repair",), ("apply", "-"), ("undo",)]
)
def test_read_only_writes_nothing(home, memory, command):
    before = home.snapshot()
    result = memory(*command, "--read-only", stdin=batch(remove("kiln")))
    assert result.code == (command[0] in {"apply", "undo"})
    assert home.snapshot() == before


def test_a_refused_batch_leaves_no_trace(home, memory):
    before = home.snapshot()
    result = memory("apply", "-", "--json", stdin=batch(remove("kiln"), remove("absent")))
    assert (result.code, [each["ok"] for each in result.json["operations"]]) == (1, [True, False])
    assert home.snapshot() == before


def test_a_missing_file_is_bad_usage(memory):
    result = memory("check", "nowhere.json")
    assert (result.code, result.out) == (2, "") and "nowhere.json" in result.err


def test_a_store_that_cannot_be_opened_is_neither_empty_nor_overwritten(home, memory):
    home.file().unlink()
    home.file().mkdir()
    shown = memory("show", "--json")
    assert (shown.code, shown.json["memory"]["chars"], shown.json["user"]["entries"][0]["withheld"]) == (1, None, False)
    assert memory("apply", "-", stdin=batch(add("x"))).code == 1


def test_drop_shrinks_a_store_that_no_batch_can(home, memory):
    home.builder.config({"memory": {"memory_char_limit": 15}})
    home.put("test", "tests pass", "and much more", "test")
    assert memory("drop", entry_id("test")).code == 0
    assert home.entries() == ("test", "tests pass", "and much more")
    assert "over its limit" in memory("drop", entry_id("test")).out
    assert home.entries() == ("tests pass", "and much more")
    assert memory("restore", entry_id("test")).code == 1


def test_repair_previews_then_writes_then_undoes(home, memory):
    home.file().write_bytes(original := SEPARATOR.join(FACTS).encode("utf-16"))
    assert FACTS[1] in memory("repair").out and home.file().read_bytes() == original
    assert memory("drop", entry_id(FACTS[0])).code == 1
    assert memory("repair", "--apply", "--json").json["problems"][0]["kind"] == "encoding"
    assert home.entries() == FACTS
    memory("undo")
    assert home.file().read_bytes() == original


def test_hermes_own_edits_are_kept_and_can_be_restored(home, memory):
    memory("show")
    home.put(FACTS[0])
    newest, *_, first = memory("log", "--json").json["versions"]
    assert (newest["source"], newest["summary"]) == ("hermes", "2 removed")
    memory("restore", entry_id(FACTS[2]))
    assert home.entries() == (FACTS[0], FACTS[2])
    memory("restore", first["id"])
    assert home.entries() == FACTS


def test_entries_are_recovered_from_prompts_tool_calls_and_backups(home, memory):
    chat = home.builder.chat("Old", system_prompt=prompt_with(FACTS[0], "Only in\na prompt.", "[BLOCKED: x]"))
    chat.user("Remember.").tool("memory", "{}", action="add", target="user", content="Only in a call.")
    chat.tool(
        "memory", json.dumps({"current_entries": ["Only in a refusal."]}), operations=[swap("x", "Only in a batch.")]
    )
    home.builder.file("memories/MEMORY.md.bak.17", "Only in a backup.")
    found = {(each["text"], each["target"], each["source"]) for each in memory("lost", "--json").json["entries"]}
    assert found == {
        ("Only in\na prompt.", "memory", "prompt"),
        ("Only in a call.", "user", "tool_call"),
        ("Only in a batch.", "memory", "tool_call"),
        ("Only in a refusal.", "memory", "tool_call"),
        ("Only in a backup.", "memory", "backup"),
    }
    memory("restore", entry_id("Only in a call."))
    assert home.entries("USER.md")[-1] == "Only in a call."


def test_a_save_names_the_running_conversations_on_the_old_copy(home, memory):
    import time

    old = home.builder.chat("Old copy", at=time.time() - 600, system_prompt=prompt_with(*FACTS)).turn("Hi", "Hello")
    home.builder.chat("Ended", at=time.time() - 600, system_prompt=prompt_with(*FACTS)).turn("Hi", "Hello").end()
    home.builder.chat("Same", at=time.time() - 600, system_prompt=prompt_with(*FACTS[1:])).turn("Hi", "Hello")
    holders = memory("apply", "-", "--json", stdin=batch(remove("kiln"))).json["old_copy_in"]
    assert [holder["session_id"] for holder in holders] == [old.id]


def test_a_damaged_state_db_does_not_stop_a_save(home, memory):
    (home.path / "state.db").write_bytes(b"\0" * 4096)
    result = memory("apply", "-", "--json", stdin=batch(remove("kiln")))
    assert (result.code, result.json["old_copy_in"], home.entries()) == (0, None, FACTS[1:])


def test_a_pending_write_leaves_the_queue_once_applied(home, memory):
    home.pend("ab12", {"action": "add", "target": "user", "content": "Likes tables.", "old_text": None})
    home.builder.file("pending/memory/broken.json", "{")
    listed = {each["id"]: each for each in memory("pending", "--json").json["pending"]}
    assert listed["ab12"]["verdict"]["ok"] and listed["broken"]["problem"]
    assert memory("apply", "ab12").code == 0
    assert home.entries("USER.md")[-1] == "Likes tables."
    assert [each["id"] for each in memory("pending", "--json").json["pending"]] == ["broken"]


def test_an_exported_copy_applies(home, memory):
    wanted = (FACTS[2], "New.", FACTS[0])
    memory("apply", "-", stdin=memory("export", "-", stdin=SEPARATOR.join(wanted)).out)
    assert home.entries() == wanted


def test_an_export_names_an_entry_without_its_secret(home, memory):
    home.put(f"The deploy token is {SECRET}", *FACTS)
    exported = memory("export", "-", stdin=SEPARATOR.join(FACTS)).out
    assert SECRET[8:] not in exported and memory("apply", "-", stdin=exported).code == 0
    assert home.entries() == FACTS


def test_a_dismissal_is_remembered_until_reset(home, memory):
    def flags():
        return sum(len(entry["flags"]) for entry in memory("show", "--json").json["memory"]["entries"])

    home.put(FACTS[0], FACTS[0])
    memory("dismiss", entry_id(FACTS[0]))
    assert flags() == 0
    memory("dismiss", "--reset")
    assert flags() == 1


def test_a_pinned_write_changes_that_entry_or_nothing(home, memory):
    home.put("No kiln on Fridays in May.", *FACTS)
    home.pend("ab12", {"target": "memory", **patch("Fridays", "Mondays"), "matched_entry": FACTS[0]})
    home.pend("cd34", {"target": "memory", **remove("kiln is"), "matched_entry": FACTS[0]})
    assert memory("apply", "ab12").code == 0
    assert home.entries() == (after := ("No kiln on Fridays in May.", "The kiln is fired on Mondays.", *FACTS[1:]))
    refused = memory("apply", "cd34")
    assert (refused.code, home.entries()) == (1, after) and "since changed" in refused.out
    assert [each["id"] for each in memory("pending", "--json").json["pending"]] == ["cd34"]


@pytest.mark.parametrize(("form", "rules"), [(swap, "Hermes 0.19"), (patch, "Hermes of October 2026")])
def test_without_hermes_a_verdict_says_whose_rules_it_used(memory, form, rules):
    report = memory("check", "-", "--json", stdin=batch(form("Fridays", "Mondays"))).json
    assert (report["ok"], report["basis"]) == (True, "assumed")
    assert rules in report["reason"] and "Hermes accepts" not in report["reason"]


def test_a_stored_schema_tells_which_form_hermes_takes(run, tmp_path):
    home = HomeBuilder(tmp_path / "newer", 31).memory(*FACTS)
    home.chat("Recent").turn("Hi", "Hello")
    tool = {
        "function": {"name": "memory", "parameters": {"properties": {"action": {"enum": ["add", "patch", "remove"]}}}}
    }
    with closing(sqlite3.connect(home.path / "state.db")) as connection, connection:
        connection.execute("UPDATE sessions SET tool_names = ?", [json.dumps({"tools": [tool]})])
    command, wanted = ("--home", home.path, "memory"), [patch(FACTS[0], "No kiln.")]
    report = run(*command, "check", "-", "--json", stdin=batch(swap("kiln", "No kiln."))).json
    assert (report["ok"], report["basis"], report["offer"]["operations"]) == (False, "recorded", wanted)
    assert run(*command, "export", "-", stdin=SEPARATOR.join(["No kiln.", *FACTS[1:]])).json["operations"] == wanted
    assert run(*command, "apply", "-", "--json", stdin=batch(swap("kiln", "No kiln."))).json["written"]


def test_a_patch_loses_the_old_whole_entry_and_no_fragment(home, memory):
    result = {"success": True, "patched_entry_before": "The kiln is fired daily.", "patched_entry_after": FACTS[0]}
    chat = home.builder.chat("Old").user("Tidy.").tool("memory", json.dumps(result), **patch("daily", "on Fridays"))
    chat.tool("memory", '{"success": false, "error": "No entry matched."}', operations=[patch("x", "a fragment")])
    bridged = json.dumps({"target": "user", "operations": [remove("tea")]})
    chat.tool("tool_call", '{"removed_entries": {"1": "Likes tea."}}', calls=[{"name": "memory", "arguments": bridged}])
    found = {(each["text"], each["target"]) for each in memory("lost", "--json").json["entries"]}
    assert found == {("The kiln is fired daily.", "memory"), ("Likes tea.", "user")}


def test_no_offer_has_stars_and_writing_stars_is_warned_of(home, memory):
    home.builder.chat().tool("memory", '{"success": true, "patched_entry_after": "x"}', action="patch")
    change = batch(swap("kiln", "The kiln password is Tulip-4471x"))
    masked, revealed = (memory("check", "-", "--json", *flag, stdin=change).json for flag in ([], ["--reveal"]))
    assert (masked["offer"], masked["offer_is_masked"]) == (None, True) and "Tulip-4471x" in str(revealed["offer"])
    written = memory("apply", "-", stdin=batch(add("The kiln password is ********")))
    assert "not the text that it stands for" in written.out + written.err
