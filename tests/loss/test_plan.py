import json
import random
import sys

import pytest

from hermes_tui.engine.compaction.plan import plan_compaction, planned_by_hermes
from hermes_tui.engine.compaction.trigger import CompressionSettings
from hermes_tui.engine.conversation.messages import message_from_dict
from hermes_tui.hermes.store.messages import stored_context
from hermes_tui.workbench.asking import ask_plans
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.history.plan import forecast
from hermes_tui.workbench.limits import context_limits
from tests.history.support import conversation_shown
from tests.support.builders import HomeBuilder
from tests.support.hermes import RECORDED_KINDS, hermes_python, is_newer_hermes

SECRET = "sk-proj-Ab12Cd34Ef56Gh78Ij90Kl12Mn34"


def random_case(seed):
    rng, messages = random.Random(seed), []
    for turn in range(rng.choice([1, 2, 4, 10, 30])):
        messages.append({"role": "user", "content": f"turn {turn} " + "u" * rng.choice([10, 300, 9000])})
        for step in range(rng.choice([0, 1, 2, 12])):
            ids = [f"call_{turn}_{step}_{n}" for n in range(rng.choice([1, 1, 3]))]
            function = {"name": "read_file", "arguments": json.dumps({"path": "a.py", "x": "a" * rng.choice([1, 900])})}
            calls = [
                {"id": i, "call_id": i, "response_item_id": i, "type": "function", "function": function} for i in ids
            ]
            messages.append({"role": "assistant", "content": rng.choice(["", "", "Looking."]), "tool_calls": calls})
            for call in ids:
                result = rng.choice([call, call, call, "same"]) + "r" * rng.choice([20, 400, 5000, 30_000])
                messages.append({"role": "tool", "tool_call_id": call, "content": result})
        if rng.random() < 0.9:
            messages.append({"role": "assistant", "content": "Done."})
    settings = {
        "protect_first_n": rng.choice([0, 3, 5]),
        "protect_last_n": rng.choice([2, 6, 20]),
        "target_ratio": rng.choice([0.1, 0.2, 0.4]),
    }
    return {"messages": messages, "settings": settings, "window": rng.choice([64_000, 200_000]), "first": seed % 2 == 0}


def real_fates(cases):
    import copy

    from agent.context_compressor import SUMMARY_PREFIX, ContextCompressor

    results = []
    for case in cases:
        settings = dict(case["settings"])
        settings["summary_target_ratio"] = settings.pop("target_ratio")
        compressor = ContextCompressor("scripted", quiet_mode=True, config_context_length=case["window"], **settings)
        compressor._generate_summary = lambda *args, **kwargs: f"{SUMMARY_PREFIX}\nSUMMARY"
        compressor.compression_count = 0 if case["first"] else 1
        before = [{**message, "at": at} for at, message in enumerate(case["messages"])]
        after = {message.get("at"): message for message in compressor.compress(copy.deepcopy(before))}
        fates = []
        for message in before:
            twin = after.get(message["at"])
            whole = (
                twin and message["content"] in twin["content"] and twin.get("tool_calls") == message.get("tool_calls")
            )
            fates.append("kept" if whole else "trimmed" if twin else "summarized")
        results.append({"trigger": compressor.threshold_tokens, "fates": fates})
    return results


@pytest.mark.hermes
def test_agrees_with_hermes_compressor_on_random_contexts(hermes):
    cases = [random_case(seed) for seed in range(200)]
    differing = []
    for seed, (case, real) in enumerate(zip(cases, hermes.run(real_fates, cases), strict=True)):
        messages, settings = list(map(message_from_dict, case["messages"])), CompressionSettings(**case["settings"])
        window = case["window"] if is_newer_hermes() else None
        plan = plan_compaction(messages, settings, real["trigger"], first=case["first"], window=window)
        if [entry.fate for entry in plan] != real["fates"]:
            differing.append(seed)
    # The length of a trimmed result is estimated, which can move the cut by one call.
    # Newer rules trim under pressure too, so more hangs on that estimate.
    assert len(differing) <= (10 if is_newer_hermes() else 2), differing


@pytest.mark.hermes
@pytest.mark.parametrize("kind", RECORDED_KINDS)
def test_agrees_with_what_hermes_then_did(kind, recording):
    recorded = recording(kind)
    workbench = open_workbench(recorded.home, hermes_path=hermes_python())
    conversation = conversation_shown(workbench, recorded.truth["session_id"])
    session, compactions = conversation.sessions[-1], conversation.compactions
    truth = [event["fates"] for event in recorded.truth["events"]]
    ours = [forecast(workbench, session, c.before, first=c.number == 1, probe=False).planned for c in compactions]
    assert compactions and [[entry.fate for entry in plan] for plan in ours] == truth
    contexts = [
        {"messages": [*stored_context(workbench.store, [m.row_id for m in c.before]).values()], "first": c.number == 1}
        for c in compactions
    ]
    asked = ask_plans(workbench, workbench.config(), context_limits(workbench, session).question, contexts)
    changes = [plan["changes"] for plan in asked.plans]
    assert [[e.fate for e in planned_by_hermes(*pair)] for pair in zip(ours, changes, strict=True)] == truth


@pytest.mark.hermes
def test_the_plan_is_the_installed_hermes_and_none_of_it_is_kept_on_disk(hermes, tmp_path, run):
    # The store is of the other release, so our own rules would be wrong.
    home = HomeBuilder(tmp_path / "home", 22 if is_newer_hermes() else 31)
    home.config({"model": {"default": "m", "context_length": 200_000}})
    chat = home.chat(model="m")
    for turn in range(60):
        if turn == 44:
            chat.turn("Never email the customers.")
        chat.user(f"marmalade {turn} " + "word " * 800).assistant(f"Noted {turn}.")
    command = ("--home", home.path, "--hermes", hermes.python, "history", "plan", "--json")
    ours, asked = run(*command, "--no-probe").json, run(*command).json
    lean, wide = (asked, ours) if is_newer_hermes() else (ours, asked)
    assert (asked["source"], ours["source"], asked["at_risk"]) == ("hermes", "ours", [])
    # The rule is in the wide tail. It is just outside the lean one, and there Hermes quotes it.
    assert ["quote 1 rule" in note for note in asked["notes"]] == [True] * is_newer_hermes()
    assert (lean["tail_tokens"], wide["tail_tokens"]) == (10_000, 30_000)
    assert 25 < lean["kept"] < 40 < 80 < wide["kept"]
    assert run(*command, "--no-probe").json["tail_tokens"] == asked["tail_tokens"]
    kept = [path for path in (home.path / "hermes-tui/cache").rglob("*") if path.is_file()]
    assert not any(b"marmalade" in path.read_bytes() or b"gone" in path.read_bytes() for path in kept)


def test_without_an_answer_from_hermes_the_plan_says_whose_it_is(tmp_path, run):
    home, _ = shop_home(tmp_path)
    for options, reason in (((), "not installed"), (("--hermes", sys.executable), "gave no plan")):
        plan = run("--home", home.path, *options, "history", "plan", "--json").json
        assert plan["source"] == "ours" and plan["summarized"]
        assert reason in plan["notes"][0] and "own copy" in plan["notes"][0] and "Error" not in plan["notes"][0]


def shop_home(folder):
    home = HomeBuilder(folder)
    home.config({"model": {"default": "m", "context_length": 64_000}, "compression": {"protect_last_n": 6}})
    home.memory("Invoices are always in euros.")
    chat = home.chat("Spring prices", model="m")
    chat.turn("Update the price list. Never email the customers.").turn("Vases stay at the old price until June.")
    chat.filler(3).compact(
        "## Goal\nReprice the shop.\n## Rules\n- Never email the customers.\n## Key facts\n- VAT is 23%.", head=0
    )
    chat.turn("Invoices are always in euros.").turn("Always use the sandbox first.").turn("Never use red.").undo()
    chat.user(f"Check the feed with {SECRET}").terminal("feed --check", "x" * 7000)
    chat.assistant("The feed has 412 items.").filler(8, chars=9000).turn("Keep the logo blue.", tokens=41_000)
    return home, chat


def test_command(tmp_path, run):
    home, _ = shop_home(tmp_path)
    result = run("--home", home.path, "history", "plan", "--json")
    plan = result.json
    assert [(rule["text"], rule["place"]) for rule in plan["at_risk"]] == [
        ("Never email the customers.", "in summary"),
        ("Always use the sandbox first.", "verbatim"),
    ]
    assert (plan["context_tokens"], plan["trigger_tokens"]) == (41_000, 54_400)
    oversized = [message for message in plan["messages"] if message["oversized"]]
    assert [message["role"] for message in oversized] == ["tool"] * 9
    assert (oversized[0]["fate"], oversized[-1]["fate"]) == ("summarized", "kept")
    assert plan["kept"] + plan["trimmed"] + plan["summarized"] == len(plan["messages"])
    text = run("--home", home.path, "history", "plan").out
    assert "2 rules at risk" in text
    assert SECRET not in text + result.out
    assert SECRET in run("--home", home.path, "history", "plan", "--json", "--reveal").out


def test_a_short_conversation_with_an_unknown_window(tmp_path, run):
    home = HomeBuilder(tmp_path)
    home.chat().turn("hi")
    plan = run("--home", home.path, "history", "plan", "--json").json
    assert {message["reason"] for message in plan["messages"]} == {"too_short"}
    assert "handoff" in plan["notes"][-1]


@pytest.mark.parametrize("command", [("history", "plan"), ("handoff",)])
def test_no_conversation(tmp_path, run, command):
    result = run("--home", HomeBuilder(tmp_path).path, *command)
    assert (result.code, "no conversations yet" in result.err) == (2, True)
