"""Which results are masked, when that pays, and how a request is rewritten."""

import copy
import json
from dataclasses import replace

import pytest

from hermes_tui.engine.compaction.warm import Mode
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.plugin_settings import PluginSettings, read_plugin_settings
from hermes_tui.engine.pruning.aging.arguments import writes_a_placeholder
from hermes_tui.engine.pruning.aging.masks import Mask, original_of, stored_original, with_masks
from hermes_tui.engine.pruning.aging.planning import plan_pass
from hermes_tui.engine.pruning.aging.results import lost_reads
from hermes_tui.engine.pruning.aging.timing import CachedPrefixes, CacheMeter, CacheTerms, masks_that_pay
from hermes_tui.engine.pruning.aging.wire import SentContext, bound_thinking, without_thinking
from hermes_tui.engine.pruning.arrival import pruned_id

from .talk import Talk, log, source
from .test_sweep import random_talk

MARK = {"type": "ephemeral"}
MARKED, AUTOMATIC, NO_CACHE = CacheTerms(0.1, 1.25, 300, marked=True), CacheTerms(0.1, 1, 600), CacheTerms(1, 1, 600)


@pytest.fixture
def talk():
    return Talk()


def planned(talk, masks=None, **settings):
    return {each.part.position: each for each in plan_pass(talk.messages, masks or {}, PluginSettings(**settings))}


def as_masks(plan):
    return {each.part.key: Mask(each.part.key, each.text, 0, each.strategy) for each in plan}


def test_a_large_result_goes_before_a_small_one_and_output_before_a_file(talk):
    large, small = talk.run("report", log(lines=400)), talk.run("ls", log("row", 12))
    read = talk.read("notes.md", log("note"))
    talk.turns(1)
    assert planned(talk) == {}
    talk.turns(3)
    assert list(planned(talk)) == [large]
    talk.turns(6)
    assert list(planned(talk)) == [large, small]
    talk.turns(10)
    assert list(planned(talk)) == [large, small, read]


def test_a_placeholder_names_its_lines_and_keeps_a_failure(talk):
    read = talk.read("notes.md", log(lines=500), 120, 200)
    failed = talk.run("pytest", f"{log()}\nFAILED test_total\n{log('row')}", 1)
    page = talk.tool("web_extract", f'<untrusted_tool_result source="web">\n{log()}\n</untrusted_tool_result>')
    talk.turns(20)
    found = planned(talk, prune_old_errors=False)
    assert json.loads(found[read].text)["pruned"].endswith("masked, lines 120-319; lines=N-M gets a part")
    assert (json.loads(found[failed].text)["exit_code"], "FAILED test_total" in found[failed].text) == (1, True)
    for at in (read, failed, page):
        assert pruned_id(found[at].text) == original_of(found[at].part.key)
        assert stored_original(talk.messages, found[at].part.key) == talk.messages[at].text


def test_a_file_stays_while_it_is_worked_on(talk):
    edited, left = talk.read("src/a.md", log("a", 400)), talk.read("src/b.md", log("b", 400))
    for _ in range(10):
        talk.tool("patch", {"success": True}, path="/srv/shop/src/a.md", old_string="a", new_string="b")
        talk.turns(1)
    assert (edited in planned(talk), left in planned(talk)) == (False, True)


def test_what_was_fetched_again_stays_longer(talk):
    once = talk.run("report", log("a", 400))
    again = talk.tool("workbench", {"result": log("b", 400)}, action="original", id="1")
    talk.turns(8)
    assert list(planned(talk)) == [once]
    talk.turns(8)
    assert list(planned(talk)) == [once, again]


def test_instructions_and_the_users_words_are_never_masked(talk):
    for tool in ("skill_view", "memory", "todo", "clarify", "delegate_task", "tool_describe", "mine"):
        talk.tool(tool, {"content": log(tool)})
    talk.tool("tool_call", {"result": log()}, calls=[{"name": "session_search"}, {"name": "todo_list"}])
    talk.run("ls", log(), trailer="\n[OUT-OF-BAND USER MESSAGE — from the user]\nStop.")
    talk.tool("mcp", f"{log()}\n\n[Subdirectory context discovered: AGENTS.md]\nUse tabs.")
    hinted = talk.run("ls src", log("row"), trailer="\n\n[Subdirectory context discovered: AGENTS.md]\nUse tabs.")
    talk.turns(60)
    found = planned(talk, prune_protected_tools=("mine",))
    assert list(found) == [hinted]
    assert found[hinted].text.endswith("Use tabs.")


def test_an_outline_gives_way_to_a_mask_of_the_same_original(talk):
    at = talk.read("a.py", source())
    talk.turns(8)
    outline = planned(talk)[at]
    talk.turns(40)
    mask = planned(talk, as_masks([outline]))[at]
    assert (outline.strategy, mask.strategy, mask.before) == ("outline", "mask", outline.text)
    assert pruned_id(mask.text) == pruned_id(outline.text)
    assert planned(talk, prune_masks=False)[at].strategy == "outline"


@pytest.mark.parametrize("seed", range(20))
def test_twice_equals_once(seed):
    messages, settings = random_talk(seed).messages, PluginSettings(prune_edit_arguments=True)
    masks = as_masks(plan_pass(messages, {}, settings))
    assert masks
    assert plan_pass(messages, masks, settings) == []


def test_an_identical_result_with_the_same_id_is_another_part(talk):
    at = talk.run("report", log(lines=400))
    talk.turns(5)
    masks = as_masks(planned(talk).values())
    shown = with_masks([*talk.messages, *talk.messages[at - 1 : at + 1]], masks)
    assert (pruned_id(shown[at].text) is None, shown[-1]) == (False, talk.messages[at])


def test_edit_arguments_stay_unless_the_setting_is_on(talk):
    at = talk.tool("write_file", {"bytes_written": 9}, path="a.py", content=source()) - 1
    talk.turns(20)
    assert planned(talk) == {}
    mask = planned(talk, prune_edit_arguments=True)[at]
    args = json.loads(mask.text)
    assert args["path"] == "a.py" and args["content"].startswith("[masked, 182 lines")
    assert json.loads(stored_original(talk.messages, mask.part.key))["content"] == source()
    assert lost_reads(talk.messages, with_masks(talk.messages, as_masks([mask]))) == {"a.py": False}
    assert writes_a_placeholder("write_file", {"content": f"import os\n{args['content']}"})
    assert writes_a_placeholder("terminal", {"command": f"cat > a.py <<E\n{args['content']}\nE"})
    assert not writes_a_placeholder("patch", {"old_string": args["content"], "new_string": "[masked] array"})


def test_the_settings_of_passes_at_compaction_are_still_accepted():
    written = {"prune": True, "prune_enough": 0.5, "prune_background_at": 0.6, "prune_outlines": True}
    settings, problems = read_plugin_settings({"plugins": {"entries": {"hermes-tui": {"settings": written}}}})
    assert (problems, settings.needs_engine) == ([], False)
    assert replace(settings, prune_background_summaries=True).needs_engine


def request_in(mode, messages):
    """The messages as Hermes sends them, with a cache mark on every result."""
    items = []
    for m in messages:
        if m.role == "tool" and mode is Mode.RESPONSES:
            items.append({"type": "function_call_output", "call_id": m.tool_call_id, "output": m.text})
        elif m.role == "tool" and mode is Mode.ANTHROPIC:
            block = {"type": "tool_result", "tool_use_id": m.tool_call_id, "content": m.text, "cache_control": MARK}
            items.append({"role": "user", "content": [block]})
        elif m.role == "tool":
            part = {"type": "text", "text": m.text, "cache_control": MARK}
            items.append({"role": "tool", "tool_call_id": m.tool_call_id, "content": [part]})
        elif not m.tool_calls:
            items.append({"role": m.role, "content": m.text})
        elif (call := m.tool_calls[0]) and mode is Mode.RESPONSES:
            items.append({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments})
        elif mode is Mode.ANTHROPIC:
            block = {"type": "tool_use", "id": call.id, "name": f"mcp__{call.name}", "input": call.parsed_arguments()}
            items.append({"role": "assistant", "content": [block]})
        else:
            function = {"name": call.name, "arguments": call.arguments}
            items.append({"role": "assistant", "content": None, "tool_calls": [{"id": call.id, "function": function}]})
    return {"model": "claude-opus-5-5", mode.list_key: items}


@pytest.mark.parametrize("mode", Mode)
def test_a_request_is_masked_as_its_stored_rows_are_and_nothing_else_changes(talk, mode):
    talk.tool("write_file", {"bytes_written": 9}, path="a.py", content=source())
    talk.tool("skill_view", {"content": log()})
    talk.run("report", log("é", 400))
    talk.turns(20)
    request, settings = request_in(mode, talk.messages), PluginSettings(prune_edit_arguments=True)
    untouched, sent = copy.deepcopy(request), SentContext(mode, request)
    masks = as_masks(plan_pass(sent.messages, {}, settings))
    assert len(masks) == 2
    assert sent.request_with(with_masks(sent.messages, masks)) == request_in(mode, with_masks(talk.messages, masks))
    assert request == untouched


def test_a_result_with_an_image_stays_whole(talk):
    talk.run("shot", log(lines=400))
    talk.turns(20)
    request = request_in(Mode.CHAT, talk.messages)
    request["messages"][2]["content"].append({"type": "image_url", "image_url": {"url": "data:"}})
    assert plan_pass(SentContext(Mode.CHAT, request).messages, {}, PluginSettings()) == []


@pytest.mark.parametrize(
    ("model", "binds"),
    [
        *(("claude-opus-5-5", True), ("anthropic/claude-fable-5.1", True), ("claude-next", True)),
        *(("claude-opus-5", False), ("claude-sonnet-4-6", False), ("claude-opus-4-20250514", False)),
        *(("claude-3-7-sonnet", False), ("MiniMax-M3", False)),
    ],
)
def test_only_bound_thinking_is_dropped(model, binds):
    old, new = ({"type": "thinking", "thinking": "", "signature": seal} for seal in "ab")
    words = {"type": "text", "text": "Yes."}
    request = {"model": model, "messages": [{"role": "assistant", "content": [old, words]}]}
    keys = bound_thinking(Mode.ANTHROPIC, request)
    request["messages"].append({"role": "assistant", "content": [new, words]})
    contents = [item["content"] for item in without_thinking(Mode.ANTHROPIC, request, keys)["messages"]]
    assert contents == [[words] if binds else [old, words], [new, words]]


def paying(talk, terms, recent=True):
    """The positions that a pass would mask now, on a cache that holds every earlier request."""
    messages, prefixes = talk.messages, CachedPrefixes()
    for count in (at for at, message in enumerate(messages) if message.role == "assistant"):
        prefixes.follow(messages[:count])
        prefixes.sent(count, 0)
    prefixes.follow(messages)
    sizes = [len(message.sent_text) // 4 for message in messages]
    plan = plan_pass(messages, {}, PluginSettings())
    chosen = masks_that_pay(plan, sizes, terms, lambda at: prefixes.reusable(at, terms, 0 if recent else 301))
    return [mask.part.position for mask in chosen]


def test_a_pass_waits_until_rereading_has_cost_as_much_as_the_break(talk):
    at = talk.run("report", log(lines=280))
    talk.messages += [Message("assistant", "x" * 40_000), Message("user", "Go on.")]
    talk.turns(30)
    assert (paying(talk, NO_CACHE), paying(talk, AUTOMATIC), paying(talk, MARKED)) == ([at], [], [])
    talk.turns(20)
    assert (paying(talk, AUTOMATIC), paying(talk, MARKED)) == ([at], [])
    talk.turns(12)
    assert paying(talk, MARKED) == [at]


def test_a_recent_large_result_breaks_only_the_end_of_the_cache(talk):
    talk.run("ls", log("old", 100))
    talk.messages += [Message("assistant", "x" * 200_000), Message("user", "Go on.")]
    talk.turns(20)
    at = talk.run("report", log(lines=900))
    talk.turns(4)
    assert paying(talk, MARKED) == paying(talk, AUTOMATIC) == [at]
    assert paying(talk, MARKED, recent=False) == []


def test_a_caches_terms_come_from_the_request_and_the_replies():
    plain, meter = {"messages": [{"role": "user", "content": "Hi."}]}, CacheMeter()
    for_an_hour = {**plain, "system": [{"type": "text", "text": "", "cache_control": MARK | {"ttl": "1h"}}]}
    assert meter.terms(Mode.ANTHROPIC, for_an_hour) == CacheTerms(0.1, 2.0, 3600, marked=True)
    for _ in range(5):
        meter.observe({"prompt_tokens": 9000}, 5, 8000, 1000)
    assert meter.terms(Mode.CHAT, plain, 0.25) == CacheTerms(0.25, 1.0, 600)
    for _ in range(3):
        meter.observe({"prompt_tokens_details": {"cached_tokens": 0}}, 5, 8000, 1000)
    assert meter.terms(Mode.CHAT, plain).read == 1
    meter.observe({"prompt_cache_hit_tokens": 1100}, 9000, 8000, 1000)
    assert meter.terms(Mode.CHAT, plain) == AUTOMATIC
    meter.observe({"prompt_cache_hit_tokens": 8000}, 7000, 8000, 1000)
    assert meter.terms(Mode.CHAT, plain).lifetime_s == 7000
