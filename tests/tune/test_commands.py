import time

import pytest
import yaml

from tests.support.builders import HomeBuilder

from .homes import CLAUDE, CONFIG, long_chat, tunable, with_catalogue


@pytest.fixture
def tune(run):
    return lambda home, *args: run("--home", home.path, "tune", "--days", 3650, *args)


def by_id(report, key="proposals"):
    return {each["id"]: each for each in report[key]}


def test_the_recommended_settings_are_written_as_one_change_and_taken_back(tmp_path, tune):
    home = tunable(tmp_path, pause=900)
    config = home.path / "config.yaml"
    shown = tune(home, "--json").json
    assert not shown["applied"] and config.read_text() == CONFIG
    assert {"id", "message", "saved_share", "missed_share", "recommended"} <= shown["proposals"][0].keys()
    alone = [each["saved_share"] for each in shown["proposals"] if each["recommended"]]
    assert len(alone) == 2 and max(alone) < shown["saved_share"] < sum(alone)

    written = tune(home, "--apply", "--json").json
    assert written["applied"] and written["diff"] == shown["diff"] and config.read_text().startswith(CONFIG)
    settings = yaml.safe_load(config.read_text())
    assert settings["prompt_caching"] == {"cache_ttl": "1h"} and settings["compression"]["threshold_tokens"] < 150_000

    again = tune(home, "--apply", "--json").json
    assert (again["applied"], again["diff"], again["saved_share"]) == (False, "", 0)
    assert again["last_tuning"]["predicted_share"] == shown["saved_share"]
    assert again["last_tuning"]["actual_share"] is None
    assert tune(home, "undo").code == 0 and config.read_text() == CONFIG
    assert tune(home, "--json").json["last_tuning"] is None


def test_the_real_result_is_shown_beside_the_prediction(tmp_path, tune):
    route = {"model": "scripted", "provider": "custom", "base_url": "http://127.0.0.1:9/v1"}
    home = tunable(tmp_path, config="model: {default: scripted, context_length: 200000}\n", turns=60, **route)
    before = tune(home, "--trigger", 64_000, "--apply", "--json").json
    long_chat(home, 60, compact_at=64_000, at=time.time() + 60, **route)
    after = tune(home, "--json").json
    result = after["last_tuning"]
    assert (result["conversations"], result["requests"]) == (1, 120)
    assert result["actual_usd"] == pytest.approx(after["recorded_usd"] - before["recorded_usd"])
    assert result["before_usd"] == pytest.approx(before["recorded_usd"], rel=0.03)
    assert f"Predicted {before['saved_share']:.0%} less, really ~{result['actual_share']:.0%} less" in tune(home).out


def test_a_setting_that_loses_money_says_so_and_is_written_only_by_name(tmp_path, tune):
    home = tunable(tmp_path)
    assert "[ ] keep the cache for an hour costs ~$" in " ".join(tune(home).out.split())
    report = tune(home, "--only", "cache_ttl", "--apply", "--json").json
    assert report["saved_share"] < 0 and "+  cache_ttl: 1h" in report["diff"] and "threshold" not in report["diff"]


def test_short_conversations_get_no_recommendation(tmp_path, tune):
    home = HomeBuilder(tmp_path, 31).config(CONFIG)
    for _ in range(15):
        long_chat(home, 2)
    done = tune(home, "--apply")
    assert "No change is recommended." in done.out and "nothing" in done.out
    assert (home.path / "config.yaml").read_text() == CONFIG


def test_a_few_requests_are_too_few_to_judge(tmp_path, tune):
    report = tune(tunable(tmp_path, turns=10, pause=900), "--json").json
    assert by_id(report)["cache_ttl"]["saved_share"] > 0.2 and report["diff"] == ""
    assert "20 requests are too few to recommend anything." in report["notes"]


def test_without_a_price_there_are_shares_and_no_dollars(tmp_path, tune):
    home = tunable(tmp_path, priced=False, turns=60)
    report = tune(home, "--json").json
    assert report["saved_share"] > 0.1 and report["saved_usd"] is report["recorded_usd"] is None
    assert "$" not in tune(home).out


def test_an_empty_home_has_nothing_to_replay(tmp_path, tune):
    home = HomeBuilder(tmp_path)
    assert "there is no conversation to replay" in tune(home, "--apply").out
    report = tune(home, "--json").json
    assert (report["proposals"], report["saved_share"], report["diff"], report["applied"]) == ([], 0, "", False)


@pytest.mark.parametrize(
    ("schema", "more", "reason"),
    [
        (22, "", "no compression.threshold_tokens"),
        (31, "context: {engine: lcm}\n", "lcm decides"),
        (31, "compression: {enabled: false}\n", "is off"),
        (31, "compression: {threshold_tokens: 40000}\n", "already compacts at 40,000"),
    ],
)
def test_a_trigger_that_would_have_no_effect_is_not_offered(tmp_path, tune, schema, more, reason):
    home = tunable(tmp_path, schema, CONFIG + more, turns=3)
    assert reason in by_id(tune(home, "--json").json, "unavailable")["trigger"]["reason"]
    refused = tune(home, "--trigger", 190_000 if "40000" in more else 64_000, "--apply")
    assert refused.code and reason in refused.err and (home.path / "config.yaml").read_text() == CONFIG + more


def test_without_a_cap_a_large_window_is_tuned_by_its_share(tmp_path, tune):
    home = tunable(tmp_path, 22, CONFIG.replace("200000", "1000000"), turns=3)
    assert "+  threshold: 0.096" in tune(home, "--trigger", 96_000, "--json").json["diff"]


def test_the_helper_model_is_the_users_pick(tmp_path, tune):
    home = with_catalogue(tunable(tmp_path, turns=60))
    assert "such as anthropic/claude-haiku-4.5, other/flash." in tune(home).out
    plain, helped = tune(home, "--json").json, tune(home, "--helper-model", "other/flash", "--apply", "--json").json
    assert "auxiliary" not in plain["diff"] and helped["saved_share"] > plain["saved_share"]
    route = {"provider": CLAUDE["provider"], "model": "other/flash"}
    written = yaml.safe_load((home.path / "config.yaml").read_text())["auxiliary"]
    assert written == {"background_review": route, "compression": route}
    assert "Try: other/flash" in tune(home, "--helper-model", "other/flush").err
    assert "Hermes needs 64,000" in tune(home, "--helper-model", "other/tiny").err


def test_a_task_that_goes_to_another_provider_is_left_there(tmp_path, tune):
    config = CONFIG + "auxiliary: {compression: {provider: gemini, model: flash}}\n"
    report = tune(with_catalogue(tunable(tmp_path, config=config, turns=3)), "--helper-model", "other/flash", "--json")
    assert by_id(report.json)["helper_model"]["names"] == ["background_review"]


def test_read_only_and_a_broken_config_write_nothing(tmp_path, tune):
    home = tunable(tmp_path, turns=3)
    assert tune(home, "--read-only").code == 0 and "--read-only" in tune(home, "--read-only", "--apply").err
    assert not (home.path / "hermes-tui").exists()
    home.file("config.yaml", "model: [")
    done = tune(home, "--apply")
    assert done.code and "config.yaml" in done.err and (home.path / "config.yaml").read_text() == "model: ["
