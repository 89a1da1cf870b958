import itertools
import json

import pytest
import yaml

from hermes_tui.engine.compaction.trigger import Formula, effective_trigger, read_compression_settings
from hermes_tui.engine.compaction.window import WindowSource
from hermes_tui.engine.sessions import Session
from hermes_tui.workbench.limits import context_limits
from tests.support.builders import HomeBuilder

WINDOWS = (64_000, 64_001, 70_000, 85_334, 128_000, 200_000, 272_000, 511_999, 512_000, 1_048_576)
THRESHOLDS = (0.05, 0.5, 0.7, 0.8, 0.99, 1.0)
REPLIES = (None, 4096, 32_000, 65_536, 2_000_000)
ROUTES = (
    *(("x", "custom"), ("gpt-5.5", "openai"), ("gpt-5.5-pro", "openai-codex"), ("gpt-5.55", "openai-codex")),
    *(("gpt-5.3-codex-spark", "openai-codex"), ("arcee/Trinity-Large-Thinking", "openrouter")),
)


def real_triggers(grid):
    from agent import auxiliary_client as aux
    from agent.agent_init import _resolve_compression_threshold
    from agent.context_compressor import ContextCompressor

    for index, (window, share, reply, (model, provider)) in enumerate(grid):
        codex = aux._is_codex_gpt54_or_gpt55(model, provider) or aux._is_codex_spark(model, provider)
        own = aux._compression_threshold_for_model(model, provider)
        share, _ = _resolve_compression_threshold(share, own, is_codex_autoraise=codex)
        options = {"config_context_length": window, "max_tokens": reply, "quiet_mode": True}
        grid[index] = ContextCompressor(model, threshold_percent=share, **options).threshold_tokens
    return grid


def real_agent_triggers(configs, url):
    import os
    from pathlib import Path

    from run_agent import AIAgent

    triggers = []
    for text in configs:
        Path(os.environ["HERMES_HOME"], "config.yaml").write_text(text)
        route = {"model": "scripted", "provider": "custom", "base_url": url, "api_key": "local"}
        agent = AIAgent(**route, quiet_mode=True, enabled_toolsets=[], skip_memory=True, skip_context_files=True)
        agent._check_compression_model_feasibility()
        triggers.append([agent.context_compressor.context_length, agent.context_compressor.threshold_tokens])
    return triggers


@pytest.mark.hermes
def test_the_trigger_is_the_one_that_real_hermes_uses(hermes, model, tmp_path):
    grid = list(itertools.product(WINDOWS, THRESHOLDS, REPLIES, ROUTES))
    route = {"default": "scripted", "provider": "custom", "base_url": model.url, "api_key": "local"}
    per_model = [{"name": "mine", "base_url": model.url + "/", "models": {"scripted": {"context_length": 96_000}}}]

    def config(summarizer=2_000_000, compression=None, **settings):
        auxiliary = {"compression": {"context_length": summarizer}}
        return {"model": {**route, **settings}, "compression": compression, "auxiliary": auxiliary}

    configs = [
        yaml.safe_dump(settings)
        for settings in (
            config(context_length=64_000),
            config(context_length="200000", max_tokens="32000", compression={"threshold": "0.9"}),
            config(context_length=1_000_000, summarizer=128_000),
            {**config(), "context_length": 600_000},
            {**config(context_length="256K"), "custom_providers": per_model},
        )
    ]
    with hermes.process() as process:
        real, from_config = process.run(real_triggers, grid), process.run(real_agent_triggers, configs, model.url)
    for (window, share, reply, (name, provider)), expected in zip(grid, real, strict=True):
        settings = read_compression_settings({"compression": {"threshold": share}, "model": {"max_tokens": reply}})
        assert effective_trigger(settings, window, model=name, provider=provider).tokens == expected
    home = HomeBuilder(tmp_path / "ours")
    for text, expected in zip(configs, from_config, strict=True):
        home.config(text)
        limits = context_limits(home.workbench())
        assert [limits.window_tokens, limits.trigger_tokens] == expected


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
    assert context_limits(home.workbench(), session, reported_window=200_000).trigger_tokens == 126_000
    assert context_limits(home.workbench(), session, reported_trigger=60_000).trigger_tokens == 60_000
