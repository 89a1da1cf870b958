"""The plugin changes nothing that it was not asked to, and records all of it.

It is run once with no feature on, and once with its engine in charge and no room for the guard to carry anything.
"""

import json
import re
import shutil
from dataclasses import dataclass
from itertools import pairwise

import pytest

from hermes_tui.engine.conversation.model import Status
from hermes_tui.ledger.audits import read_audits
from hermes_tui.ledger.captures import captured_tools, read_capture
from hermes_tui.ledger.database import Ledger
from hermes_tui.workbench.context import open_workbench
from tests.history.support import conversation_shown
from tests.support.hermes import Hermes, is_newer_hermes
from tests.support.plugin import compress, install_plugin, plugin_warnings, prose, without_titles
from tests.support.scripted_model import SUMMARY, Refusal, ScriptedModel, call

from .support import open_chat

pytestmark = [pytest.mark.hermes, pytest.mark.slow]

DEFAULTS = {"target_ratio": 0.2, "protect_first_n": 3, "protect_last_n": 6, "abort_on_summary_failure": False}
STORIES = {
    "in place": ({**DEFAULTS, "in_place": True}, SUMMARY),
    "rotated": ({**DEFAULTS, "in_place": False, "target_ratio": 0.4, "protect_first_n": 1}, SUMMARY),
    "stand-in": ({**DEFAULTS, "in_place": True}, Refusal(400)),
    "aborted": ({**DEFAULTS, "in_place": True, "abort_on_summary_failure": True}, Refusal(400)),
}
SMALL_REWRITES = {
    "micro": ({**DEFAULTS, "micro_compact": True, "micro_compact_every_n_turns": 3}, SUMMARY),
    "proactive prune": (
        {**DEFAULTS, "proactive_prune_tokens": 20_000, "proactive_prune_min_result_chars": 2000},
        SUMMARY,
    ),
}
STAMPS = {
    "timestamp",
    "message_uid",
    "absorbed_message_uids",
    "_row_id",
    "_db_row_snapshot",
    "_tool_call_uids",
    "_tool_call_uid",
}
NEWER_SETTINGS = {
    "tail_mode": "legacy",
    "min_tail_user_messages": 4,
    "proactive_prune_tokens": 20_000,
    "proactive_prune_min_result_chars": 3000,
    "proactive_prune_min_reclaim_tokens": 99,
    "micro_compact": True,
    "threshold_tokens": 111_000,
}
# The config, then the agent's options.
SIZINGS = {
    "large window": ({"model": {"context_length": 1_000_000}, "compression": {"threshold": 0.3}}, {}),
    "room for the reply": ({"model": {"context_length": 200_000, "max_tokens": 32_000}}, {}),
    "the caller's max_tokens": ({"model": {"context_length": 200_000}}, {"max_tokens": 50_000}),
    "a model with its own threshold": ({"model": {"context_length": 600_000}}, {"model": "trinity-large-thinking"}),
    "newer settings": ({"model": {"context_length": 300_000}, "compression": NEWER_SETTINGS}, {}),
    "gemini": ({"model": {"context_length": 700_000}}, {"provider": "gemini"}),
    "small summarizer": (
        {"model": {"context_length": 400_000}, "auxiliary": {"compression": {"context_length": 80_000}}},
        {},
    ),
}
SECRET_WORD = "marmalade"


@dataclass
class Run:
    engine: str
    bodies: dict
    contexts: dict
    sessions: dict
    sizes: dict


def unwatch():
    """The harness tags the built-in compressor's rows, which shows in the size that it asks a summary to have."""
    import harness_agent

    vars(harness_agent.current.agent.context_compressor).pop("compress", None)


def settings_through_a_switch():
    import harness_agent
    from agent.conversation_compression import check_compression_model_feasibility

    agent = harness_agent.current.agent
    engine = agent.context_compressor
    limits = ("context_length", "threshold_tokens", "threshold_percent", "tail_token_budget", "max_summary_tokens")

    def settings():
        public = {name: value for name, value in vars(engine).items() if isinstance(value, int | float | str)}
        public = {name: value for name, value in public.items() if name[0] != "_" or "micro" in name}
        return {name: getattr(engine, name) for name in limits} | public

    check_compression_model_feasibility(agent)
    first = settings()
    engine.update_model(model="other", context_length=900_000, base_url=agent.base_url, provider="custom")
    return first, settings()


def comparable(value):
    """Without what differs between any two runs."""
    text = re.sub(r"\d{8}_\d{6}_[0-9a-f]{6}", "SESSION", json.dumps(value))
    # Newer builds list a plugin's skill in the prompt.
    return json.loads(re.sub(r"\\n  [\w-]+:\\n    - hermes-tui:context[^\\]*", "", text))


def play(hermes, model, reads, stories, sizings):
    hermes.use_model(model)
    without_titles(hermes)
    run = Run("", {}, {}, {}, {})
    with hermes.process() as process:
        for story, (compression, summary) in stories.items():
            hermes.configure({"compression": None})
            hermes.configure({"compression": compression})
            model.aside, model.requests = summary, []
            chat = open_chat(process, model, enabled_toolsets=["file"])
            chat.run(unwatch)
            for turn, read in enumerate(reads):
                outcome = chat.say(f"Review {SECRET_WORD} {turn}.", read, prose(20_500))
                run.sessions.setdefault(story, outcome["session_id"])
            context = chat.run(compress, "the totals")
            chat.say("And now?")
            run.engine = outcome["engine"]
            run.bodies[story] = comparable([request.body for request in model.requests])
            run.contexts[story] = comparable([{key: row[key] for key in row if key not in STAMPS} for row in context])
        for name, (config, options) in sizings.items():
            hermes.configure({"model": {"max_tokens": None}, "compression": None})
            hermes.configure({"auxiliary": {"compression": {"context_length": 2_000_000}}})
            hermes.configure({"compression": {"threshold": 0.5}})
            hermes.configure(config)
            open_chat(process, model, enabled_toolsets=[], **options)
            run.sizes[name] = process.run(settings_through_a_switch)
    return run


@pytest.fixture(scope="module")
def plays(tmp_path_factory):
    """Each has the same paths, since the prompt names them."""
    hermes = Hermes(tmp_path_factory.mktemp("observing"))
    reads = []
    for number in range(9):
        path = hermes.project / f"part_{number}.py"
        path.write_text("".join(f"total_{number}_{line} = fold({line})\n" for line in range(300)))
        reads.append(call("read_file", path=str(path)))
    with ScriptedModel() as model:
        every_story = STORIES | (SMALL_REWRITES if is_newer_hermes() else {})
        stock, played = play(hermes, model, reads, every_story, SIZINGS), {}
        shutil.rmtree(hermes.home)
        engine = {"guard": True, "guard_budget_tokens": 0}
        for mode, settings, *work in (("observer", {}, STORIES, {}), ("engine", engine, every_story, SIZINGS)):
            install_plugin(hermes := Hermes(hermes.folder), **settings)
            ours = play(hermes, model, reads, *work)
            played[mode] = stock, ours, hermes.at(hermes.home.rename(hermes.folder / mode))
    return played


@pytest.fixture(params=["observer", "engine"])
def runs(plays, request):
    return plays[request.param]


def audits_of(runs, story):
    _, ours, hermes = runs
    audits, session, found = read_audits(Ledger(hermes.home)), ours.sessions[story], []
    for audit in audits:
        if audit.session_id == session:
            found.append(audit)
            session = audit.continues_in or session
    return found


def test_the_engine_is_taken_only_for_a_feature_and_there_is_no_complaint(plays):
    assert {mode: ours.engine for mode, (_, ours, _) in plays.items()} == {
        "observer": "compressor",
        "engine": "hermes-tui",
    }
    assert [plugin_warnings(hermes) for _, _, hermes in plays.values()] == [[], []]


@pytest.mark.parametrize("story", SMALL_REWRITES)
def test_small_rewrites_under_our_engine_equal_stock_hermes(plays, story):
    if not is_newer_hermes():
        pytest.skip("this Hermes has neither micro-compaction nor the proactive prune")
    stock, ours, _ = plays["engine"]
    turns = [body["messages"] for body in stock.bodies[story] if "tools" in body]
    assert sum(later[: len(earlier)] != earlier for earlier, later in pairwise(turns)) > 2, "history was rewritten"
    assert ours.bodies[story] == stock.bodies[story]
    assert ours.contexts[story] == stock.contexts[story]


@pytest.mark.parametrize("story", STORIES)
def test_whole_requests_and_compactions_equal_stock_hermes(runs, story):
    stock, ours, _ = runs
    assert sum("tools" not in body for body in stock.bodies[story]) >= 2, "one automatic summary, one manual"
    assert ours.bodies[story] == stock.bodies[story]
    assert ours.contexts[story] == stock.contexts[story]


@pytest.mark.parametrize("sizing", SIZINGS)
def test_settings_equal_stock_hermes_before_and_after_a_model_switch(plays, sizing):
    stock, ours, _ = plays["engine"]
    for theirs, mine in zip(stock.sizes[sizing], ours.sizes[sizing], strict=True):
        assert {name: mine.get(name) for name in theirs} == theirs
    assert len({first["threshold_tokens"] for first, _ in stock.sizes.values()}) == len(SIZINGS), "each has its own"


@pytest.mark.parametrize("story", ["in place", "rotated", "stand-in"])
def test_the_audit_has_each_messages_true_fate_and_no_wrong_plan(runs, story):
    audits = audits_of(runs, story)
    stored = conversation_shown(open_workbench(runs[2].home), runs[1].sessions[story]).compactions
    assert [[m.fate for m in audit.messages] for audit in audits] == [[o.fate for o in c.outcomes] for c in stored]
    assert [audit.surprises for audit in audits] == [0] * len(audits)
    has_plan = runs[1].engine == "hermes-tui" and not is_newer_hermes()
    assert {message.planned is not None for audit in audits for message in audit.messages} == {has_plan}
    assert [audit.manual for audit in audits] == [False, True]
    assert {audit.status for audit in audits} == {Status.SUMMARY_FAILED if story == "stand-in" else Status.OK}
    assert all(audit.continues_in and audit.tokens_after < audit.tokens_before for audit in audits)
    assert {"head", "middle", "tail"} <= {message.reason for message in audits[0].messages}


def test_an_aborted_attempt_is_audited_and_never_committed(runs):
    audits = audits_of(runs, "aborted")
    assert {(audit.status, audit.continues_in) for audit in audits} == {(Status.FAILED, None)}
    assert {message.fate for audit in audits for message in audit.messages} == {"kept"}


def test_the_ledger_is_private_and_holds_no_message_text(runs):
    path = Ledger(runs[2].home).path
    assert SECRET_WORD.encode() not in path.read_bytes()
    assert prose(20_500)[:80].encode() not in path.read_bytes()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_the_schemas_and_limits_really_sent_are_captured(runs):
    _, ours, hermes = runs
    ledger, session = Ledger(hermes.home), ours.sessions["in place"]
    assert captured_tools(ledger, session) == ours.bodies["in place"][-1]["tools"]
    capture = read_capture(ledger, session)
    assert (capture.engine, capture.window_tokens, capture.trigger_tokens) == (
        ours.engine.replace("compressor", ""),
        64_000,
        54_400,
    )


def test_history_shows_the_audit_and_needs_no_log_for_it(runs, run, tmp_path):
    home = shutil.copytree(runs[2].home, tmp_path / "home", ignore=shutil.ignore_patterns("logs", "plugins"))
    session = runs[1].sessions
    first = run("--home", home, "history", "--session", session["rotated"], "--json").json["compactions"][0]
    assert (first["sources"], first["seconds"] > 0) == (["store", "plugin"], True)
    shown = run("--home", home, "history", "show", first["id"], "--json").json
    assert shown["audit"]["path"] == "built-in"
    assert all(message["planned"] in (None, message["fate"]) and message["reason"] for message in shown["messages"])
    failed = run("--home", home, "history", "--session", session["aborted"], "--json").json["attempts"]
    assert {attempt["status"] for attempt in failed} == {"failed"}


def test_prompt_and_live_use_the_capture_and_not_todays_config(runs, run):
    home, session = runs[2].home, runs[1].sessions["in place"]
    sent = {tool["function"]["name"] for tool in runs[1].bodies["in place"][-1]["tools"]}
    assert {
        tool["name"] for tool in run("--home", home, "prompt", "--session", session, "--json").json["tools"]
    } == sent
    live = run("--home", home, "monitor", "--once", "--session", session, "--json").json
    assert (live["window_tokens"], live["trigger_tokens"]) == (64_000, 54_400)


def test_a_damaged_ledger_is_named_and_history_goes_on(runs, run, tmp_path):
    home = shutil.copytree(runs[2].home, tmp_path / "home", ignore=shutil.ignore_patterns("plugins"))
    Ledger(home).path.write_bytes(b"rubbish" * 1000)
    listing = run("--home", home, "history", "--session", runs[1].sessions["rotated"], "--json").json
    assert (len(listing["compactions"]), "damaged" in str(listing["problems"])) == (2, True)
    assert run("--home", home, "history", "show", listing["compactions"][0]["id"], "--json").json["audit"] is None
