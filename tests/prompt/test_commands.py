import json
import time

import pytest
import yaml

from hermes_tui.hermes.store import tool_use
from hermes_tui.workbench.prompt.breakdown import read_breakdown
from hermes_tui.workbench.prompt.sources import PromptQuestion
from tests.support.builders import HomeBuilder, every_schema
from tests.support.shared import AWKWARD_HOMES, awkward_home, shared_path

from .homes import BLOCKS, CONFIG, PROMPT, TOOLS, shop, store_block

SECRET = "sk-proj-Zq81mXv04LbT7wKe92RdHs65"


def by(key, rows):
    return {row[key]: row for row in rows}


@pytest.fixture
def home(tmp_path):
    return shop(tmp_path / "home")[0]


@pytest.fixture
def prompt(home, run):
    return lambda *args: run("--home", home.path, "prompt", *args)


def test_stored_schemas_are_split_and_reconciled(prompt):
    report = prompt("--json").json
    buckets, tools = by("id", report["buckets"]), by("name", report["tools"])
    assert report["sources"]["schemas"] == "stored with the conversation"
    assert sum(bucket["tokens"] for bucket in buckets.values()) == report["total_tokens"]
    assert sum(buckets[b]["tokens"] for b in ("tools", "delegation", "mcp")) == sum(t["tokens"] for t in tools.values())
    assert buckets["delegation"]["chars"] == len(json.dumps(TOOLS[3]))
    assert tools["mcp__team_wiki__find"]["toolset"] == "mcp-team-wiki"
    assert (tools["terminal"]["calls"], tools["patch"]["calls"]) == (12, 0)
    assert (report["first_request_tokens"], report["reported_tokens"]) == (8_400, 13_500)
    assert report["total_tokens"] + report["unexplained_tokens"] == 13_500 + report["tokens_since_reported"]
    assert report["largest_messages"][0]["name"] == "terminal: pytest -k case11"
    assert "Caching frees no window" in prompt("--all").out


def test_without_schemas_or_hermes_the_tools_are_inferred_or_unknown(tmp_path, run):
    home, _ = shop(tmp_path, schema=22)
    buckets = by("id", run("--home", tmp_path, "prompt", "--json").json["buckets"])
    assert 8_100 < buckets["tools"]["tokens"] < 8_400 and buckets["tools"]["basis"] == "estimated"
    assert buckets["mcp"]["tokens"] is None
    (home.path / "logs/agent.log").unlink()
    report = run("--home", tmp_path, "prompt", "--json").json
    assert by("id", report["buckets"])["tools"]["tokens"] is report["fixed_tokens"] is None


def test_a_request_from_before_a_compaction_is_not_reconciled(tmp_path, run):
    shop(tmp_path)[1].filler(4).compact("## Goal")
    assert run("--home", tmp_path, "prompt", "--json").json["unexplained_tokens"] is None


@every_schema
def test_copies_are_counted_once(tmp_path, schema):
    home, chat = shop(tmp_path, schema)
    for rotate in (False, True):
        chat.user("Again.").terminal(f"make {rotate}", "done").assistant("Done.")
        chat.compact("## Goal", tail=4, rotate=rotate)
    chat.branch().turn("And now?")
    assert read_breakdown(home.workbench(), PromptQuestion()).usage.tools["terminal"].calls == 14


def test_calls_that_share_an_id_are_told_apart(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().turn("hi")
    for path in "abc":
        calls = [{"id": "call_0", "function": {"name": "read_file", "arguments": json.dumps({"path": path})}}]
        chat.raw("assistant", "", tool_calls=json.dumps(calls))
    assert read_breakdown(home.workbench(), PromptQuestion()).usage.tools["read_file"].calls == 3


def test_old_calls_fall_out_and_a_shortened_period_is_reported(home, monkeypatch):
    chat = home.chat(at=home.now + 40 * 86400).tool("patch").wait(5 * 86400).filler(6)
    usage = read_breakdown(home.workbench(), PromptQuestion()).usage
    assert (set(usage.tools), usage.days, usage.conversations) == ({"patch", "read_file"}, 30, 1)
    monkeypatch.setattr(tool_use, "PAGE_IDS", 2)
    monkeypatch.setattr(tool_use, "MOST_ROWS", 6)
    chat.turn("More.")
    assert read_breakdown(home.workbench(), PromptQuestion()).usage.days == 1


def test_unused_schemas_are_recommended_first_and_needs_are_spared(home, prompt):
    def recommended():
        return [cut["name"] for cut in prompt("--json").json["cuts"] if cut["recommended"]]

    assert recommended() == ["delegation", "team-wiki", "trip-planner"]
    home.file("cron/jobs.json", json.dumps({"jobs": [{"name": "digest", "enabled_toolsets": ["team-wiki"]}]}))
    home.file("skills/.usage.json", json.dumps({"trip-planner": {"pinned": True}}))
    home.file("skills/w/trip-planner/SKILL.md", "---\nmetadata: {hermes: {requires_toolsets: [delegation]}}\n---\n")
    assert recommended() == []
    refused = prompt("cut", "--mcp", "team-wiki", "--apply")
    assert refused.code == 1 and "cron job digest" in refused.err
    assert prompt("cut", "--mcp", "team-wiki", "--apply", "--force", "--json").json["applied"]
    home.file("skills/.usage.json", "{}").file("cron/jobs.json", "{}")
    assert recommended()
    home.file("cron/jobs.json", "{broken")
    assert recommended() == []


def test_nothing_is_recommended_on_a_first_day(tmp_path, run):
    HomeBuilder(tmp_path, 33).chat(system_prompt=PROMPT, tools=TOOLS).turn("hello")
    assert not any(cut["recommended"] for cut in run("--home", tmp_path, "prompt", "--json").json["cuts"])


def test_a_cut_changes_one_line_and_is_undone(home, prompt):
    config = home.path / "config.yaml"
    assert prompt("cut", "--toolset", "delegation", "--json").json["saved_tokens"] > 1000
    assert config.read_text() == CONFIG
    assert prompt("cut", "--toolset", "delegation", "--apply", "--read-only").code == 1
    assert not (home.path / "hermes-tui").exists()
    prompt("cut", "--toolset", "delegation", "--apply")
    assert config.read_text() == CONFIG.replace("    - delegation\n", "")
    assert "off now" in prompt().out
    assert prompt("cut", "--toolset", "delegation", "--json").json["saved_tokens"] == 0
    assert prompt("undo").code == 0 and config.read_text() == CONFIG
    assert prompt("undo").code == 1


def test_a_cut_says_when_it_reaches_every_platform(home, prompt):
    def cut(*args):
        plan = prompt("cut", *args, "--json").json
        assert any("on every platform" in note for note in plan["notes"]) == bool(plan["every_platform"])
        return plan["every_platform"]

    assert cut("--toolset", "delegation", "--skill", "trip-planner") == ["trip-planner"]
    assert cut("--mcp", "team-wiki") == ["team-wiki"]
    assert cut("--mcp", "team-wiki", "--platform", "cli") == []
    home.config("model: {default: scripted}")
    assert cut("--toolset", "delegation") == ["delegation"]
    assert "on every platform, not only cli" in prompt("cut", "--toolset", "delegation").out


@pytest.mark.parametrize("form", ["- {}: Does a thing.\n", "{}, "])
def test_deferred_tools_are_read_from_the_stored_catalogue(home, prompt, form):
    groups = {"todo": ["todo_list"], "team-wiki": [f"mcp__team_wiki__page_{n}" for n in range(40)], "cronjob": ["cron"]}
    catalogue = "".join(
        f"{group} tools ({len(names)}):\n{''.join(map(form.format, names)).strip(', ').strip()}\n"
        for group, names in groups.items()
    )
    bridge = {"type": "function", "function": {"name": "tool_search", "description": f"Search.\n\n{catalogue}"}}
    chat = home.chat(system_prompt=PROMPT, tools=[TOOLS[0], bridge]).turn("hello")
    chat.tool("tool_call", calls=[{"name": "cron", "arguments": {}}, {"name": "cron", "arguments": {"n": 2}}])
    home.config(CONFIG.replace("- file", "- todo"))
    report = prompt("--json").json
    tools, cuts = by("name", report["tools"]), by("name", report["cuts"])
    assert (len(tools), tools["todo_list"]["sent"], tools["cron"]["calls"]) == (44, False, 2)
    assert (cuts["team-wiki"]["recommended"], cuts["team-wiki"]["tools"]) == (True, groups["team-wiki"])
    assert 0 < cuts["todo"]["saved_tokens"] < 20 and not cuts["todo"]["recommended"]


def test_inferred_schemas_name_the_servers_in_them_or_take_them_from_hermes_cache(tmp_path, run):
    home, _ = shop(tmp_path, schema=22)
    assert "Tools, with the MCP server team-wiki" in run("--home", tmp_path, "prompt").out
    lump = run("--home", tmp_path, "prompt", "--json").json
    tools = [{"name": "find", "description": "It finds a page. " * 200, "inputSchema": {}}]
    home.file("cache/mcp_schema_cache.json", json.dumps({"team-wiki": {"tools": tools}, "gone": {"tools": tools}}))
    deferred = run("--home", tmp_path, "prompt", "--json").json
    assert [(tool["name"], tool["sent"]) for tool in deferred["tools"]] == [("mcp__team_wiki__find", False)]
    home.config(CONFIG + "tools: {tool_search: {enabled: off}}")
    split = run("--home", tmp_path, "prompt", "--json").json
    assert by("name", split["mcp_servers"])["team-wiki"]["tokens"] > 600
    assert split["total_tokens"] == deferred["total_tokens"] == lump["total_tokens"]


def test_the_field_report_of_mcp_counted_as_built_in(run):
    shown = run("--home", shared_path("inputs/field/31-mcp-counted-as-built-in/home"), "--read-only", "prompt").out
    assert "Tools, with the MCP server crm" in shown and "Built-in" not in shown


def test_a_gateway_platforms_skills_are_cut_for_it_alone(home, prompt):
    home.chat(platform="telegram", system_prompt=PROMPT).turn("hello")
    prompt("cut", "--platform", "telegram", "--skill", "trip-planner", "--apply")
    written = yaml.safe_load((home.path / "config.yaml").read_text())
    assert written["skills"] == {"platform_disabled": {"telegram": ["trip-planner"]}}


def test_the_actual_saving_allows_for_a_different_first_message(home, prompt):
    saved = prompt("cut", "--toolset", "delegation", "--apply", "--json").json["saved_tokens"]
    assert prompt("--json").json["last_cut"] == {"predicted_tokens": saved, "actual_tokens": None, "session_id": None}
    home.chat(system_prompt=PROMPT, at=4e9).turn("hello" + " hello" * 500, tokens=8_400 - 1_500 + 600)
    assert prompt("--json").json["last_cut"]["actual_tokens"] == pytest.approx(1_500, abs=10)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["cut", "--skill", "trip-planer"], "Try: trip-planner"),
        (["cut", "--toolset", "delegaton"], "Try: delegation"),
        (["cut"], "Name what to cut"),
        (["--session", "nope"], "no conversation 'nope'"),
        (["--fresh"], "--hermes PATH"),
        (["--fresh", "--session", "x"], "not both"),
        (["text", "nope"], "Its buckets are"),
        (["--sizes", __file__], "is not the output of"),
        (["--hermes", "/nowhere/hermes", "--tokenizer", __file__], "does not exist"),
    ],
)
def test_bad_input_gets_one_clear_error(prompt, args, message):
    outcome = prompt(*args)
    assert outcome.code == 2 and message in outcome.err


def test_text_is_masked_until_revealed(home, prompt):
    leaky = PROMPT.replace(BLOCKS["memory"], store_block("MEMORY (your personal notes)", f"The key is {SECRET}"))
    home.chat(system_prompt=leaky).turn(f"Use {SECRET} \x1b[31m")
    assert prompt("text", "rules").out == BLOCKS["rules"] + "\n"
    for args in (["text", "memory"], ["text", "conversation", "--json"], ["--json"], ["--all"]):
        assert SECRET not in prompt(*args).out and "\x1b" not in prompt(*args).out
    assert SECRET in prompt("text", "memory", "--reveal").out


def test_compare_names_what_grew(home, prompt):
    grown = PROMPT.replace("Run the tests.", "Run the tests. " * 100)
    home.chat("Later", system_prompt=grown, tools=TOOLS[:-1]).turn("hello")
    changes = prompt("compare", "Checkout", "Later", "--json").json["buckets"]
    assert (changes[0]["id"], changes[0]["parts"][0]["id"]) == ("rules", "AGENTS.md")
    assert by("id", changes)["mcp"]["after"] == 0
    assert prompt("compare", "Checkout", "--json").json["first_request"]["before"] == 8_400
    assert "team-wiki" in prompt("compare", "Checkout").out


def test_growth_from_an_unknown_prompt_is_unknown(prompt):
    assert prompt("compare", "fresh", "--json").json["grew"] is None
    assert "The change is unknown." in prompt("compare", "fresh").out


def test_what_a_memory_provider_added_to_messages_has_its_own_line(tmp_path, run):
    chat, recalled = HomeBuilder(tmp_path, 31).chat(), "\n\n" + "The user keeps bees. " * 200
    for said in ("Hello.", "And?"):
        chat.user(said, api_content=said + recalled).assistant("Yes.")
    report = run("--home", tmp_path, "prompt", "--json").json
    conversation = by("id", report["buckets"])["conversation"]
    assert conversation["chars"] == len("Hello.Yes.And?Yes.") + 2 * len(recalled)
    assert conversation["tokens"] > report["recalled_tokens"] > 0.98 * conversation["tokens"]
    assert report["tokens_since_reported"] < 5
    assert "Recalled text" in run("--home", tmp_path, "prompt").out
    assert run("--home", tmp_path, "prompt", "text", "recalled", "--json").json["text"] == 2 * recalled


def test_snapcompact_leaves_out_rules(tmp_path, run):
    chat = HomeBuilder(tmp_path).chat().user("Read.").tool("skill_view", "Always. " * 900, name="x")
    chat.tool("read_file", "Never. " * 900, path="AGENTS.md").tool("read_file", "A fact. " * 500, path="notes.txt")
    report = run("--home", tmp_path, "prompt", "--json").json
    reference = by("name", report["largest_messages"])["read_file: notes.txt"]["tokens"]
    assert report["snapcompact_estimate"]["reference_tokens"] == reference
    assert report["snapcompact_estimate"]["as_images"]["published"] == round(reference * 0.3279)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_prompt_size_output(prompt, tmp_path, encoding):
    sizes = {
        key: {"chars": n, "bytes": n}
        for key, n in [("system_prompt", 9000), ("skills_index", 700), ("memory", 300), ("user_profile", 0)]
    }
    sizes |= {
        "platform": "telegram",
        "tools": {"count": 9, "json_bytes": 42_000},
        "sections": [["context (x)", 500, 500]],
    }
    (tmp_path / "sizes.json").write_text(f"Warning: {{x}}\r\n```json\r\n{json.dumps(sizes)}\r\n```", encoding)
    report = prompt("--fresh", "--sizes", tmp_path / "sizes.json", "--json").json
    buckets = by("id", report["buckets"])
    assert (report["platform"], buckets["tools"]["tokens"], buckets["other"]["chars"]) == ("telegram", 10_000, 7_500)
    assert buckets["identity"]["tokens"] is None


@pytest.mark.parametrize("name", AWKWARD_HOMES)
def test_awkward_homes(name, tmp_path, run):
    outcome = run("--home", awkward_home(name, tmp_path), "prompt", "--json")
    assert "state.db is damaged" in outcome.err if outcome.code else outcome.json["total_tokens"] is None


def test_a_cuts_worth_is_what_the_same_conversation_costs_less_without_it(tmp_path, run):
    def recorded(name, tools):
        home = HomeBuilder(tmp_path / name, 33).config(CONFIG)
        home.chat("Shop", at=time.time() - 9000, priced=True, system_prompt=PROMPT, tools=tools).filler(15, 2000)
        return home.path, run("--home", home.path, "cost", "--json").json["total_usd"]

    (whole, dear), (_, cheap) = recorded("whole", TOOLS), recorded("cut", [*TOOLS[:3], *TOOLS[4:]])
    cut = ("--home", whole, "prompt", "cut", "--toolset", "delegation")
    assert run(*cut, "--json").json["saved_usd"] == pytest.approx(dear - cheap, rel=0.15)
    assert "That is ~$0.0" in run(*cut).out


def test_without_a_price_a_cut_has_no_worth(prompt):
    assert prompt("cut", "--toolset", "delegation", "--json").json["saved_usd"] is None
    assert "$" not in prompt("cut", "--toolset", "delegation").out
