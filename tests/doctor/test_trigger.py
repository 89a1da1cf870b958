import json
import os
import random
import time

import pytest

from hermes_tui.engine.compaction.trigger import Formula, WindowSource, effective_trigger, read_compression_settings
from hermes_tui.engine.conversation.record import LoggedLimits
from hermes_tui.engine.conversation.sessions import Session
from hermes_tui.hermes.probe.runner import Probe
from hermes_tui.workbench.asking import ask_compressor
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.limits import ask_ahead, context_limits
from tests.support.builders import HomeBuilder
from tests.support.hermes import is_newer_hermes

WINDOWS = (64_000, 64_001, 70_000, 85_334, 128_000, 200_000, 272_000, 511_999, 512_000, 1_048_576)
THRESHOLDS = (0.05, 0.5, 0.7, 0.8, 0.9, 0.99, 1.0)
ROUTES = (
    *(("Big-One:8b", "custom"), ("gpt-5.5", "openai"), ("gpt-5.5-pro", "openai-codex"), ("gpt-5.55", "openai-codex")),
    *(("gpt-5.3-codex-spark", "openai-codex"), ("arcee/Trinity-Large-Thinking", "openrouter")),
    *(("gpt-6-sol", "openai-codex"), ("gpt-6-astra-900k", "openai-codex"), ("gemini-2.5-pro", "gemini")),
)
SHARES = ({}, {"big-one": 0.9}, {"Big": 0.8, "Big-One:8b": 0.9}, {"One": 0.8, "custom:One": 0.95, "openai:gpt": 0.77})


def seeded_config(seed):
    pick = random.Random(seed).choice
    name, provider = ROUTES[seed % len(ROUTES)]
    model = {"default": name, "provider": provider, "base_url": "http://127.0.0.1:9/v1"}
    return {
        "model": {**model, "context_length": pick(WINDOWS), "max_tokens": pick([None, 4096, "32000", 2_000_000])},
        "compression": {
            "threshold": pick(THRESHOLDS),
            "threshold_tokens": pick([None, None, 90_000]),
            "model_thresholds": pick(SHARES),
        },
        "auxiliary": {"compression": {"context_length": pick([2_000_000, 2_000_000, 128_000])}},
    }


def real_limits(configs):
    import functools
    import json
    import os
    import ssl
    from pathlib import Path

    ssl.create_default_context = functools.cache(ssl.create_default_context)
    from run_agent import AIAgent

    limits = []
    for text in configs:
        Path(os.environ["HERMES_HOME"], "config.yaml").write_text(text)
        model = json.loads(text)["model"]
        route = {"model": model["default"], "provider": model["provider"], "base_url": model["base_url"]}
        quiet = {"quiet_mode": True, "enabled_toolsets": [], "skip_memory": True, "skip_context_files": True}
        agent = AIAgent(**route, api_key="local", **quiet)
        if model["provider"] == "custom":
            agent._check_compression_model_feasibility()
        limits.append([agent.context_compressor.context_length, agent.context_compressor.threshold_tokens])
    return limits


@pytest.mark.hermes
def test_the_trigger_is_the_one_that_real_hermes_uses(hermes, tmp_path):
    """HERMES_TUI_TEST_SWEEP=N tries N configs, and asks Hermes about each."""
    sweep = int(os.environ.get("HERMES_TUI_TEST_SWEEP", "0"))
    configs = [seeded_config(seed) for seed in range(sweep or 36)]
    for config in configs:
        # Only a summarizer at the main model's own address needs no login.
        if config["model"]["provider"] != "custom":
            config["auxiliary"]["compression"]["context_length"] = 2_000_000
    plain = {**configs[0]["model"], "context_length": None}
    per_model = [
        {"name": "mine", "base_url": plain["base_url"], "models": {plain["default"]: {"context_length": 96_000}}}
    ]
    configs += [
        {**configs[0], "model": plain, "context_length": 600_000},
        {**configs[0], "model": {**plain, "context_length": "256K"}, "custom_providers": per_model},
    ]
    texts = [json.dumps(config) for config in configs]
    home = HomeBuilder(tmp_path / "ours", 31 if is_newer_hermes() else 22)
    workbench = open_workbench(home.path, hermes_path=hermes.python)
    for seed, (text, expected) in enumerate(zip(texts, hermes.run(real_limits, texts), strict=True)):
        home.config(text)
        ours = context_limits(workbench)
        assert [ours.window_tokens, ours.trigger_tokens, ours.trigger.source] == [*expected, "ours"], text
        if sweep or seed == 8:
            asked = context_limits(workbench, ask=ask_compressor)
            assert [asked.window_tokens, asked.trigger_tokens, asked.trigger.source] == [*expected, "hermes"], text
            assert not asked.asked.failed


@pytest.mark.hermes
def test_live_and_doctor_follow_the_installed_hermes_and_live_never_runs_it(hermes, tmp_path, run, monkeypatch):
    # The store is of the other release, so our own rules would be wrong.
    home = HomeBuilder(tmp_path / "ours", 22 if is_newer_hermes() else 31)
    home.config({"model": {"default": "m", "provider": "custom", "context_length": 200_000, "max_tokens": 40_000}})
    home.chat(model="m").turn("hi")
    right, wrong = (150_000, 120_000) if is_newer_hermes() else (120_000, 150_000)

    def live():
        with monkeypatch.context() as patch:
            patch.delattr(Probe, "run")
            return run("--home", home.path, "monitor", "--once", "--json").json["trigger_tokens"]

    assert live() == wrong
    workbench = open_workbench(home.path, hermes_path=hermes.python)
    assert [ask_ahead(workbench), ask_ahead(workbench)] == [True, False]
    assert live() == right
    report = run("--home", home.path, "doctor", "--no-probe", "--json").json
    assert (report["compression"]["trigger_tokens"], report["compression"]["trigger_source"]) == (right, "hermes")
    assert ("ignored-setting:model.max_tokens" in {item["id"] for item in report["findings"]}) == is_newer_hermes()
    assert report["compression"]["summarizer"]["sizing"]["summary_chars"] == (160_000 if is_newer_hermes() else None)


def home_with_record(folder, trigger, config_is_newer, **compression):
    home = HomeBuilder(folder, 31)
    home.config({"model": {"default": "wide", "context_length": 1_000_000}, "compression": compression})
    chat = home.chat(model="wide").turn("hi")
    now = time.time()
    line = f"Preflight compression: ~{trigger + 9:,} tokens >= {trigger:,} threshold (model wide, ctx 1,000,000)"
    with (home.path / "logs/agent.log").open("a") as log:
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(now))
        log.write(f"{stamp},000 INFO [{chat.id}] agent.turn_context: {line}\n")
    os.utime(home.path / "config.yaml", (now, now + (60 if config_is_newer else -60)))
    return home


@pytest.mark.parametrize(
    ("recorded", "config_is_newer", "expected", "source", "explained"),
    [
        (280_000, False, 280_000, "recorded", "the settings would give 300,000"),
        (300_000, True, 300_000, "recorded", "model_thresholds sets 0.3"),
        (256_000, True, 256_000, "recorded", "a token cap overrides"),
        (500_000, True, 300_000, "ours", "may still use 500,000"),
    ],
)
def test_a_record_counts_while_the_config_can_account_for_it(
    tmp_path, run, recorded, config_is_newer, expected, source, explained
):
    home = home_with_record(tmp_path, recorded, config_is_newer, model_thresholds={"wide": 0.3})
    doctor = run("--home", home.path, "doctor", "--json").json["compression"]
    plan = run("--home", home.path, "history", "plan", "--json").json
    live = run("--home", home.path, "monitor", "--once", "--json").json
    assert [each["trigger_tokens"] for each in (doctor, plan, live)] == [expected] * 3
    assert doctor["trigger_source"] == plan["trigger_source"] == source
    assert explained in doctor["trigger_reason"]


def test_a_cap_is_named_and_a_record_of_another_model_or_window_is_not_used(tmp_path, run):
    home = home_with_record(tmp_path, 256_000, True, model_thresholds={"wide": 0.3})
    assert "compression.threshold_tokens, overrides the 30%" in run("--home", home.path, "doctor").out
    other = Session("other", model="narrow")
    assert context_limits(home.workbench(), other).trigger_tokens is None
    home.config({"model": {"default": "wide", "context_length": 800_000}})
    os.utime(home.path / "config.yaml", (time.time() + 60,) * 2)
    assert context_limits(home.workbench()).trigger_tokens == 400_000


@pytest.mark.parametrize(
    ("formula", "window", "compression", "expected"),
    [
        (Formula.PLAIN, 64_000, {}, 64_000),
        (Formula.RESERVING, 200_000, {}, 100_000),
        (Formula.RAISING, 64_000, {}, 54_400),
        (Formula.RAISING, 1_000_000, {"threshold_tokens": 9}, 500_000),
        (Formula.CAPPING, 1_000_000, {"threshold_tokens": 256_000}, 256_000),
        (Formula.CAPPING, 1_000_000, {"model_thresholds": {"big": 0.2, "big-one": 0.3}}, 300_000),
        (Formula.CAPPING, 70_000, {}, 59_500),
        (Formula.RAISING, 64_000, {"enabled": False}, None),
        (Formula.RAISING, None, {}, None),
        (Formula.RAISING, 1_000_000, {"threshold": float("inf")}, 500_000),
    ],
)
def test_each_release_has_its_formula(formula, window, compression, expected):
    settings = read_compression_settings({"compression": compression})
    assert effective_trigger(settings, window, model="a/big-one", formula=formula).tokens == expected


@pytest.mark.parametrize(
    ("route", "name", "text", "source"),
    [
        (
            {"provider": "custom", "base_url": "http://box/v1/"},
            "context_length_cache.yaml",
            "context_lengths: {'m@http://box/v1': 200000}",
            WindowSource.ENDPOINT_CACHE,
        ),
        (
            {"provider": "gemini"},
            "models_dev_cache.json",
            json.dumps({"google": {"models": {"M": {"limit": {"context": 200_000}}}}}),
            WindowSource.MODELS_DEV,
        ),
        (
            {"base_url": "https://openrouter.ai/api/v1"},
            "cache/openrouter_model_metadata.json",
            json.dumps({"m": {"context_length": 200_000}}),
            WindowSource.OPENROUTER,
        ),
    ],
)
def test_the_window_comes_from_hermes_caches_or_is_unknown(tmp_path, route, name, text, source):
    home = HomeBuilder(tmp_path)
    home.config({"model": {"default": "m", **route}})
    home.file(name, "{ damaged")
    assert context_limits(home.workbench()).window is None
    home.file(name, text)
    limits = context_limits(home.workbench())
    assert (limits.window.source, limits.window_tokens, limits.trigger_tokens) == (source, 200_000, 150_000)


def test_what_hermes_logged_wins(tmp_path):
    home = HomeBuilder(tmp_path)
    home.config({"model": {"default": "m", "context_length": 64_000}})
    session = Session("s", model="m", model_config={"max_tokens": 32_000})
    assert context_limits(home.workbench(), session, logged=LoggedLimits(window=200_000)).trigger_tokens == 126_000
    assert context_limits(home.workbench(), session, logged=LoggedLimits(trigger=60_000)).trigger_tokens == 60_000
