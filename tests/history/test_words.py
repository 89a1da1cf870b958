"""Your words: where each message stands, keeping one, and asking a model about them."""

import json
import shutil

import pytest

from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.words.speech import own_words
from hermes_tui.ledger.kept import kept_folder
from hermes_tui.workbench import own_model
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.history import words
from tests.support.builders import HomeBuilder
from tests.support.hermes import Hermes
from tests.support.scripted_model import ScriptedModel
from tests.support.shared import shared_path

RULE = "Never push to main."
QUOTED, REMEMBERED, GONE = "the invoices go out on fridays", "my sister runs the shop", "the nas is the grey box"
MID_TURN = "[OUT-OF-BAND USER MESSAGE — a direct message from the user]\nleave b.py alone\n[/OUT-OF-BAND USER MESSAGE]"


def prompt_with(entry):
    line = "═" * 46
    return f"You are Hermes.\n\n{line}\nMEMORY (your personal notes) [1% — 23/2,200 chars]\n{line}\n{entry}"


@pytest.fixture
def home(tmp_path):
    home = HomeBuilder(tmp_path / "home", schema=31).memory(REMEMBERED)
    (tmp_path / "shop").mkdir()
    chat = home.chat("Shop", cwd=str(tmp_path / "shop")).turn("hello there").turn("what is in here")
    for text in (QUOTED, REMEMBERED, GONE, f"Look at cart.py. {RULE}"):
        chat.turn(text)
    chat.filler(6).compact(f"## Goal\nThe user said: {QUOTED}").turn("a typo").undo().turn("and now?")
    home.update("sessions", chat.id, system_prompt=prompt_with(REMEMBERED), system_prompt_hash=None)
    return home


def listed(run, home, *flags):
    return {each["text"]: each for each in run("--home", home.path, "history", "words", "--json", *flags).json["words"]}


def row_of(run, home, text):
    return next(each["row_id"] for said, each in listed(run, home).items() if text in said)


def test_each_message_is_listed_once_in_order_with_its_place(home, run):
    found = listed(run, home)
    places = [found[text]["place"] for text in ("hello there", QUOTED, REMEMBERED, GONE, "and now?")]
    assert places == ["verbatim", "quoted", "in memory", "gone", "verbatim"]
    assert len(found) == 13 and "a typo" not in found
    assert [each["time"] for each in found.values()] == sorted(each["time"] for each in found.values())
    assert [each["rules"] for each in listed(run, home, "--rules").values()] == [[RULE]]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (Message("user", '[The user sent a voice message~ Here\'s what they said: "call mum"]'), '"call mum"'),
        (Message("user", "[Ana] no meetings on monday"), "[Ana] no meetings on monday"),
        (Message("user", MID_TURN), "leave b.py alone"),
        (Message("tool", f'{{"output": "ok"}}\n\n{MID_TURN}'), "leave b.py alone"),
        (Message("user", "[IMPORTANT: Background process 1 ended.]"), ""),
        (Message("user", "me@nas:~$ sudo dd if=a of=/dev/sdb\ndd: no space left\n\nwhy"), "why"),
    ],
    ids=["voice", "group", "mid-turn", "mid-turn in a result", "notice", "paste"],
)
def test_what_counts_as_the_users_words(message, typed):
    assert own_words(message) == typed


def test_a_rule_that_is_only_in_the_memory_file_is_still_gone_for_this_conversation(home, run):
    assert "MEMORY.md" in run("--home", home.path, "history", "keep", row_of(run, home, RULE), "--in", "memory").out
    assert RULE not in (home.path / "memories/MEMORY.md").read_text()
    run("--home", home.path, "history", "keep", row_of(run, home, RULE), RULE, "--in", "memory", "--apply")
    (rule,) = listed(run, home, "--rules").values()
    assert (rule["place"], rule["saved_in_memory"]) == ("gone", True)
    alerts = run("--home", home.path, "monitor", "--once", "--json").json["alerts"]
    assert "rule_missing" in [alert["kind"] for alert in alerts]


def test_the_tally_counts_every_gone_message_that_is_marked_as_a_rule(tmp_path):
    home = HomeBuilder(tmp_path, schema=31)
    chat = home.chat("Shop").filler(2).turn("Log lines must never contain card numbers.").turn(RULE).filler(6)
    chat.compact("## Constraints & Preferences\n- No card numbers in logs.")
    bench = home.workbench()
    said = words.words_of(bench, words.read_conversation(bench, chat.id))
    assert [(each.mark, bool(each.missing_rules)) for each in said if each.mark] == [("rule?", False), ("rule?", True)]
    assert words.tally(said)[1].endswith("gone, of which 2 look like rules")


def test_all_lists_what_no_memory_holds_from_every_conversation_that_was_typed(home, run):
    home.chats[0].delegate("Helper").turn("count the files in src")
    home.chat("Digest", platform="cron").turn("write the morning digest")
    home.chat("Trip", platform="telegram").turn("we land on the 4th").turn("ok thanks")
    found = listed(run, home, "--all")
    assert [found[text]["title"] for text in (GONE, "we land on the 4th")] == ["Shop", "Trip"]
    assert not {REMEMBERED, "ok thanks", "count the files in src", "write the morning digest"} & set(found)


def test_keeping_without_the_plugin_offers_a_reminder_and_can_be_taken_back(home, run):
    row = row_of(run, home, RULE)
    kept = run("--home", home.path, "history", "keep", row, "Never  push to main.", "--json").json
    assert (kept["text"], kept["delivered"]) == (RULE, False) and kept["reminder"].endswith(f"- {RULE}")
    assert [each["row_id"] for each in listed(run, home).values() if each["kept"]] == [row]
    assert run("--home", home.path, "history", "unkeep", row, "--json").json["unkept"] == [RULE]
    assert not any(each["kept"] for each in listed(run, home).values())


def test_keeping_in_the_projects_rules_file(home, run, tmp_path):
    command = "--home", home.path, "history", "keep", row_of(run, home, RULE), RULE, "--in", "rules"
    assert RULE in run(*command).out and not list((tmp_path / "shop").iterdir())
    run(*command, "--apply")
    assert RULE in (tmp_path / "shop/AGENTS.md").read_text()


def test_only_the_users_own_words_can_be_kept(home, run):
    row = row_of(run, home, RULE)
    for arguments, reason in [
        (("history", "keep", row + 1), "holds no words that you typed"),
        (("history", "keep", row, "Always push to main."), "does not hold that text"),
        (("history", "keep", 10**30), "There is no message"),
        (("--read-only", "history", "keep", row), "read-only"),
    ]:
        outcome = run("--home", home.path, *arguments)
        assert outcome.code and reason in outcome.err
    assert not kept_folder(home.path).exists()


def answer(row):
    rules = [
        {"message": row, "quote": "the grey box", "status": "standing"},
        {"message": row, "quote": RULE, "status": "withdrawn"},
        {"message": row, "quote": "Never push to master.", "status": "standing"},
    ]
    return f"<think>{{}}</think>```json\n{json.dumps({'rules': rules})}\n```"


def test_a_models_answer_counts_only_where_it_quotes_and_is_asked_for_once(home, run, monkeypatch):
    asked, row = [], row_of(run, home, GONE)
    monkeypatch.setattr(own_model, "find_destination", lambda _: own_model.Destination("custom", "m", "localhost"))
    monkeypatch.setattr(words, "ask_own_model", lambda _, question, agreed: asked.append(question) or answer(row))
    command = "--home", home.path, "history", "words", "--ask"
    assert "will go to m at localhost" in run(*command).err and not asked
    told = " ".join(run(*command, "--send").err.split())
    assert "named 2 rules" in told and "1 answer that did not quote you" in told and "not been measured" in told
    assert "Nothing was sent" in " ".join(run(*command, "--send").err.split()) and len(asked) == 1
    assert [each["named_by_model"] for each in listed(run, home, "--rules").values()] == [
        [{"text": "the grey box", "status": "standing"}],
        [{"text": RULE, "status": "withdrawn"}],
    ]


@pytest.mark.hermes
def test_the_question_goes_to_the_model_that_hermes_uses(tmp_path, run):
    hermes = Hermes(tmp_path)
    with ScriptedModel() as model:
        hermes.use_model(model)
        with hermes.agent(model) as agent:
            agent.say(GONE)
        model.aside, bench = answer(1), open_workbench(hermes.home, hermes_path=hermes.python)
        conversation = words.read_conversation(bench, words.newest_sessions(bench.store, 1, 0)[0])
        assert words.review_words(bench, conversation, own_model.find_destination(bench)).rules == 1
        assert GONE in json.dumps(model.requests[-1].body)


def test_a_loaded_skill_that_a_compaction_dropped_is_reported(tmp_path, run):
    home = shutil.copytree(shared_path("inputs/field/17-skill-dropped-by-compaction/home"), tmp_path / "home")
    (entry,) = run("--home", home, "history", "--json").json["compactions"]
    missing = run("--home", home, "history", "show", entry["id"], "--json").json["missing"]
    assert [item["text"] for item in missing if item["kind"] == "skill"] == ["refund-policy"]
    alerts = run("--home", home, "monitor", "--once", "--json").json["alerts"]
    assert "refund-policy" in json.dumps([alert for alert in alerts if alert["kind"] == "skill_dropped"])


def test_a_skill_that_is_loaded_again_is_no_longer_missed(tmp_path, run):
    def kinds():
        return [alert["kind"] for alert in run("--home", tmp_path, "monitor", "--once", "--json").json["alerts"]]

    skill = json.dumps({"success": True, "name": "refunds", "content": "Refund within 30 days."})
    chat = HomeBuilder(tmp_path).chat().filler(2).user("refund it").tool("skill_view", skill, name="refunds")
    chat.assistant("Done.").filler(8).compact()
    assert "skill_dropped" in kinds()
    chat.user("and this one").tool("skill_view", skill, name="refunds").assistant("Done.")
    assert "skill_dropped" not in kinds()
