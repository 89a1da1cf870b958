"""The replay, on conversations whose right price can be worked out by hand."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.conversation.messages import Message, ToolCall
from hermes_tui.engine.tune.needs import needs_of
from hermes_tui.engine.tune.proposals import CACHE, TRIGGER, idle_options, sample_of
from hermes_tui.engine.tune.recording import Review
from hermes_tui.engine.tune.replay import replay
from hermes_tui.workbench.tune import sample
from hermes_tui.workbench.tune.tuning import TuningQuestion, read_tuning
from tests.support.builders import HomeBuilder, every_schema
from tests.support.plugin import prose

from .homes import CLAUDE, CONFIG, SYSTEM_PROMPT, long_chat, tunable


def tuning_of(home, **question):
    return read_tuning(home.workbench(), TuningQuestion(**question))


def proposal(tuning, name):
    return next(each for each in tuning.proposals if each.id == name)


def on_own_server(folder, schema=31):
    """Its provider sets the cache's lifetime, and charges nothing for a write."""
    config = {"model": {"default": "scripted", "provider": "custom", "context_length": 200_000}}
    home = HomeBuilder(folder, schema).config(config)
    return home, {"model": "scripted", "provider": "custom", "base_url": "http://127.0.0.1:9/v1"}


@every_schema
def test_under_the_same_settings_a_replay_costs_what_hermes_recorded(tmp_path, schema):
    home, route = on_own_server(tmp_path, schema)
    long_chat(home, 20, **route)
    tuner = tuning_of(home).tuner
    assert tuner.replayed(tuner.present).cost == pytest.approx(tuner.recorded_cost, rel=0.02)


@pytest.mark.parametrize("rewrite", ["undo", "prune", "micro", "compact"])
def test_what_no_setting_caused_happens_in_the_replay_too(tmp_path, rewrite):
    home, route = on_own_server(tmp_path)
    chat = long_chat(home, 12, **route).user("And this?").tool("read_file", prose(90_000), path="big.py")
    chat.assistant("It is long.")
    getattr(chat if rewrite == "undo" else chat.turn("So?").turn("Well?"), rewrite)().filler(25)
    tuner = tuning_of(home).tuner
    played = tuner.replayed(tuner.present)
    assert played.compactions == (rewrite == "compact")
    assert played.cost == pytest.approx(tuner.recorded_cost, rel=0.15)


def test_an_earlier_trigger_is_predicted_to_cost_what_it_then_does(tmp_path):
    homes = [on_own_server(tmp_path / name) for name in ("late", "early")]
    for (home, route), trigger in zip(homes, (None, 64_000), strict=True):
        long_chat(home, 60, compact_at=trigger, **route)
    late, early = tuning_of(homes[0][0], trigger=64_000), tuning_of(homes[1][0])
    saved = 1 - early.tuner.recorded_cost / late.tuner.recorded_cost
    assert saved > 0.1 and proposal(late, TRIGGER).effect.saved_share == pytest.approx(saved, abs=0.08)


@pytest.mark.parametrize(("pause", "pays"), [(0, False), (900, True), (7200, False)])
def test_an_hour_of_cache_pays_only_for_pauses_within_the_hour(tmp_path, pause, pays):
    found = proposal(tuning_of(tunable(tmp_path, pause=pause, turns=30)), CACHE)
    assert (found.effect.saved_share > 0) is pays and found.recommended is pays


def test_compacting_when_idle_saves_only_where_there_are_pauses(tmp_path):
    def effect(pause):
        tuner = tuning_of(tunable(tmp_path / str(pause), pause=pause)).tuner
        return tuner.effect(list(idle_options(tuner.present))[-1:])

    assert effect(0).saved_share == 0
    paused = effect(900)
    assert paused.saved_share > 0.2 and paused.compactions >= 2


def test_a_trigger_is_not_recommended_where_old_results_are_used_again(tmp_path):
    home = HomeBuilder(tmp_path, 31).config(CONFIG)
    chat = home.chat(priced=True, system_prompt=SYSTEM_PROMPT, **CLAUDE)
    with home.transaction():
        for turn in range(55):
            chat.user("Go on.").tool("read_file", f"total_of_{turn:03} {prose(10_000 + turn)}", path=f"{turn}.py")
            chat.assistant(f"It is like total_of_{turn - 35:03}.")
    tuning = tuning_of(home)
    found = proposal(tuning, TRIGGER)
    earliest = list(found.effects.values())[-1]
    assert tuning.now.missed_share == 0 and earliest.missed_share > 0.15
    assert not found.recommended or found.effect.missed_share <= 0.05


def test_a_review_on_another_model_is_sent_a_digest_at_that_models_price(tmp_path):
    tuner = tuning_of(tunable(tmp_path)).tuner
    [(recording, _)] = tuner.sample
    *earlier, last = recording.requests
    reviewed = replace(recording, requests=[*earlier, replace(last, review=Review(1, 1000, 0, 0))])
    rates = tuner.rates | {"small": tuner.rates[CLAUDE["model"]]._replace(input=1)}

    def price(policy):
        return 1e6 * (replay(reviewed, policy, rates).cost - replay(recording, policy, rates).cost)

    own = rates[CLAUDE["model"]]
    context = last.fixed + sum(recording.sizes)
    assert price(tuner.present) == pytest.approx(context * own.cache_read + 1000 * own.input, rel=0.01)
    assert last.fixed < price(replace(tuner.present, review_model="small")) < context / 2


def test_with_pruning_on_a_trigger_has_less_left_to_save(tmp_path):
    plugin = "plugins: {enabled: [hermes-tui], entries: {hermes-tui: {settings: {prune: true}}}}\n"
    plain, pruned = (
        proposal(tuning_of(tunable(tmp_path / str(len(config)), config=config), trigger=64_000), TRIGGER).effect
        for config in (CONFIG, CONFIG + plugin)
    )
    assert pruned.saved_usd < plain.saved_usd / 2


def test_requests_before_the_period_build_the_context_and_are_not_counted(tmp_path):
    home = tunable(tmp_path, turns=10)
    home.chats[0].wait(40 * 86_400, loses_cache=True).turn("Back again.")
    tuner = tuning_of(home).tuner
    [(recording, _)] = tuner.sample
    played = tuner.replayed(tuner.present)
    assert played.requests == 1 and played.cost > 3e-6 * sum(recording.sizes)


def test_a_sample_stands_for_the_whole(tmp_path, monkeypatch):
    home, route = on_own_server(tmp_path)
    for turns in (40, *[8] * 8, *[2] * 20):
        long_chat(home, turns, **route)
    whole = tuning_of(home, trigger=64_000)
    monkeypatch.setattr(sample, "MOST_REQUESTS", 100)
    part = tuning_of(home, trigger=64_000)
    assert len(part.tuner.sample) < len(whole.tuner.sample) == 29
    assert part.tuner.recorded_cost == pytest.approx(whole.tuner.recorded_cost)
    assert proposal(part, TRIGGER).effect.saved_usd == pytest.approx(proposal(whole, TRIGGER).effect.saved_usd)


@given(st.lists(st.floats(0.001, 100), min_size=1, max_size=80), st.integers(1, 20))
def test_a_samples_weighted_cost_is_the_whole_cost(costs, count):
    costs.sort(reverse=True)
    chosen = sample_of(costs, count)
    assert len(chosen) <= count and sum(costs[at] * n for at, n in chosen.items()) == pytest.approx(sum(costs))


def test_a_reply_needs_the_names_and_lines_that_it_took_from_earlier_messages():
    def calling(name, **arguments):
        return Message("assistant", tool_calls=(ToolCall("1", name, json.dumps(arguments)),))

    line = 'return price("each") + shipping(order)'
    messages = [
        Message("user", "Look at ticket SHOP4711x."),
        Message("tool", json.dumps({"content": f"7|def order_total(order):\n8|    {line}\n9|# see read_file"})),
        Message("assistant", "Something ordinary about shipping, read_file and never_seen_name."),
        calling("patch", path="a.py", old_string=f"    {line}", new_string="order_total()"),
        calling("terminal", command="grep order_total SHOP4711x"),
    ]
    assert needs_of(messages, "You have read_file.") == {3: {(1,)}, 4: {(0,), (1, 3)}}


def test_no_earlier_trigger_is_recommended_where_compactions_free_little(tmp_path):
    home, route = on_own_server(tmp_path)
    chat = long_chat(home, 62, **route)
    for _ in range(4):
        chat.compact(tail=len(chat.live) - 12).filler(3, chars=10_000)
    assert not proposal(tuning_of(home), TRIGGER).recommended


def test_a_summarizer_without_a_price_is_not_taken_to_be_free_unless_it_was(tmp_path):
    def saved(name, more):
        home = tunable(tmp_path / name, config=CONFIG + more)
        return proposal(tuning_of(home, trigger=64_000), TRIGGER).effect.saved_usd

    assert saved("unused", "auxiliary: {compression: {model: never-reached}}\n") == saved("own", "")
