import sys

import pytest
import yaml

from hermes_tui.engine.config_edits import SetValue
from hermes_tui.engine.errors import RefusedError
from hermes_tui.hermes.probe.runner import Probe, ProbeError
from hermes_tui.workbench.asking import ask_config
from hermes_tui.workbench.config_edits import stage_edits
from hermes_tui.workbench.context import open_workbench
from tests.doctor.conftest import MODEL
from tests.support.builders import HomeBuilder
from tests.support.hermes import is_newer_hermes
from tests.support.shared import awkward_home

AUX = "auxiliary:\n  compression:\n    model: small\n    context_length: {}\n"


@pytest.mark.parametrize(
    ("written", "finding", "fixed"),
    [
        (
            'agent:\n  disabled_toolsets: \'["browser","tts"]\'\n',
            "list-as-string:agent.disabled_toolsets",
            {"agent": {"disabled_toolsets": ["browser", "tts"]}},
        ),
        (
            "platform_toolsets:\n  cli: file, web\n",
            "list-as-string:platform_toolsets.cli",
            {"platform_toolsets": {"cli": ["file", "web"]}},
        ),
        ("memory:\n  a: 1\n  b: 1\nx: 1\nmemory:\n  b: 2\n", "duplicate-key:memory", {"memory": {"a": 1, "b": 2}}),
        ("model:\n  default: other\n", "duplicate-key:model", {"model": {"default": "other"}}),
        ("ids:\n  7: {a: 1}\n  7: {b: 2}\n", "duplicate-key:ids.7", {"ids": {7: {"a": 1, "b": 2}}}),
        ("memory:\n  a: 1\n  a: 2\n", "duplicate-key:memory.a", {"memory": {"a": 2}}),
        (
            "compression:\n  summary_model: small\n  summary_provider: auto\n",
            "dead-summary-keys",
            {"compression": {}, "auxiliary": {"compression": {"model": "small"}}},
        ),
        (
            "compression: {summary_model: old}\nauxiliary: {compression: {model: new}}\n",
            "dead-summary-keys",
            {"compression": {}, "auxiliary": {"compression": {"model": "new"}}},
        ),
        ("providers:\n  box:\n    api_key: ''\n", "empty-provider:providers.box", {"providers": {}}),
        ("compression:\n  threshold: 80%\n", "bad-value:compression.threshold", {"compression": {"threshold": 0.8}}),
        (
            "auxiliary: {compression: {context_length: 256K}}\n",
            "bad-value:auxiliary.compression.context_length",
            {"auxiliary": {"compression": {"context_length": 256_000}}},
        ),
        (
            "auxiliary: {compression: {base_url: 'http://b'}}\n",
            "summarizer-ignored",
            {"auxiliary": {"compression": {"base_url": "http://b", "provider": "custom"}}},
        ),
    ],
)
def test_a_fault_is_found_fixed_and_restored(home, run, problems, written, finding, fixed):
    home.config(MODEL + written)
    file = home.path / "config.yaml"
    assert list(problems()) == [finding]
    assert run("--home", home.path, "doctor", "fix", "--json").json["applied"] is False
    assert run("--home", home.path, "--read-only", "doctor", "fix", "--apply").code == 1
    assert file.read_text() == MODEL + written
    assert run("--home", home.path, "doctor", "fix", finding, "--apply").code == 0
    assert fixed.items() <= yaml.safe_load(file.read_text()).items()
    assert problems() == {}
    assert run("--home", home.path, "doctor", "undo").code == 0
    assert file.read_text() == MODEL + written


def test_faults_that_touch_the_same_block_are_fixed_together(home, run, problems):
    home.config(MODEL + "agent:\n  disabled_toolsets: '[a]'\nagent:\n  max_turns: 9\n  max_turns: 5\n")
    for _ in range(2):
        assert run("--home", home.path, "doctor", "fix", "--apply").code == 0
    assert home.workbench().config().get("agent") == {"disabled_toolsets": ["a"], "max_turns": 5}
    assert problems() == {}


def test_broken_yaml_comes_first_and_is_never_written(home, run, problems):
    home.config("model:\n    default: a\n  provider: b\n")
    assert "line 3, column 3" in next(iter(problems().values()))["message"]
    assert run("--home", home.path, "doctor", "fix", "--apply").code == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [("```yaml\na: 1\n```\n", "code fence"), ("a:\n\tb: 1\n", "tab"), ("a:\xa0b\nc: 1\n", "no-break space")],
)
def test_a_slip_that_is_hard_to_see_is_named(home, problems, text, cause):
    home.config(text)
    assert cause in problems()["config-broken"]["evidence"][0]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_blocks_are_merged_whatever_ends_the_lines(home, run, newline):
    home.config("\ufeffx: 1\na:\n  b: 1\n  c: 1\na:\n  c: 2\n".replace("\n", newline))
    run("--home", home.path, "doctor", "fix", "--apply")
    assert home.workbench().config().text == "\ufeffx: 1\na:\n  c: 2\n  b: 1\n".replace("\n", newline)


def test_an_unknown_finding_is_bad_usage(home, run):
    assert run("--home", home.path, "doctor", "fix", "nonsense").code == 2


def test_keys_that_are_merely_unknown_are_left_alone(tmp_path, run):
    findings = run("--home", awkward_home("10-config-lists-as-strings", tmp_path), "doctor", "--json").json["findings"]
    assert {item["id"] for item in findings if item["severity"] != "info"} == {
        "list-as-string:agent.disabled_toolsets",
        "list-as-string:platform_toolsets.cli",
    }


def test_the_trigger_is_explained(home, run):
    home.config(MODEL.replace("200000", "64000"))
    compression = run("--home", home.path, "doctor", "--json").json["compression"]
    assert (compression["window_tokens"], compression["trigger_tokens"]) == (64_000, 54_400)
    assert "85% of 64,000" in compression["trigger_reason"]


@pytest.mark.parametrize(("real", "flagged"), [(128_000, True), (1_000_000, True), (204_800, False)])
def test_a_pin_is_compared_with_the_models_window(home, problems, real, flagged):
    home.file("context_length_cache.yaml", f"context_lengths:\n  big@http://box/v1: {real}\n")
    assert ("pinned-window:model.context_length" in problems()) == flagged


@pytest.mark.parametrize(("window", "severity"), [(32_000, "error"), (128_000, "warning"), (200_000, None)])
def test_the_summarizer_must_hold_the_middle(home, problems, window, severity):
    home.config(MODEL + AUX.format(window))
    assert problems().get("summarizer-too-small", {}).get("severity") == severity


def test_a_shared_summarizer_must_fit_the_largest_profile(home, problems):
    home.config(MODEL + AUX.format(200_000))
    home.file("profiles/own/config.yaml", MODEL.replace("200000", "2000000"))
    assert problems() == {}
    home.file("profiles/wide/config.yaml", MODEL.replace("200000", "1000000") + AUX.format(200_000))
    finding = problems()["summarizer-shared"]
    assert "wide" in finding["message"] and "500,000" in finding["fix"]


def test_secrets_stay_out_of_the_report(home, run):
    home.config(MODEL + "compression:\n  summary_base_url: https://me:hunter2hunter2@box/v1\n")
    for command in (["doctor", "--json"], ["doctor", "fix"]):
        printed = run("--home", home.path, *command).out
        assert "summary_base_url" in printed and "hunter2" not in printed


def default_config():
    from hermes_cli.config import DEFAULT_CONFIG

    return DEFAULT_CONFIG


@pytest.mark.hermes
@pytest.mark.slow
def test_hermes_own_defaults_are_healthy_and_it_knows_the_models_window(hermes, run):
    hermes.configure(hermes.run(default_config) | {"model": {"default": "gpt-4o", "provider": "openrouter"}})
    report = run("--home", hermes.home, "--hermes", hermes.python, "doctor", "--json").json
    assert {item["severity"] for item in report["findings"]} == {"info"} and report["complete"]
    assert (report["compression"]["window_tokens"], report["compression"]["window_source"]) == (128_000, "hermes")


TWICE = """display:
  skin: mono
  skin: mono
custom_providers:
  - name: a
    name: b
    base_url: http://box/v1
  - {name: c, base_url: 'http://a', base_url: 'http://b'}
"""
BACKUP = "backups/config/config.yaml.good.20261001-120000"


def test_a_duplicate_key_puts_the_backup_in_force_on_a_newer_store(tmp_path, run):
    home = HomeBuilder(tmp_path, 31)
    home.config(MODEL + TWICE)

    def doctor():
        report = run("--home", home.path, "doctor", "--json").json
        errors = [item["message"] for item in report["findings"] if item["severity"] == "error"]
        return errors, report["compression"]["window_tokens"]

    errors, window = doctor()
    assert (len(errors), window) == (3, None) and "runs on its defaults" in errors[0]
    home.file(BACKUP, MODEL.replace("200000", "128000"))
    errors, window = doctor()
    assert window == 128_000 and "last good backup" in errors[0]
    with pytest.raises(RefusedError, match="written twice"):
        stage_edits(home.workbench(), [SetValue(("a",), 1)], "an edit that would not be in force")
    assert run("--home", home.path, "doctor", "fix", "--apply").code == 0
    assert doctor() == ([], 200_000)
    assert home.workbench().config().data == yaml.safe_load(MODEL + TWICE)
    assert run("--home", home.path, "doctor", "undo").code == 0
    assert home.workbench().config().text == MODEL + TWICE


def loaded_settings(texts):
    import os
    import tempfile
    from pathlib import Path

    from hermes_cli.config import load_config

    found = []
    for text in texts:
        os.environ["HERMES_HOME"] = tempfile.mkdtemp(dir=os.environ["HOME"])
        Path(os.environ["HERMES_HOME"], "config.yaml").write_text(text)
        found.append(load_config().get("trial"))
    return found


@pytest.mark.hermes
def test_the_config_is_read_as_the_installed_hermes_reads_it(hermes, tmp_path, run):
    newer = is_newer_hermes()
    # The store is of the other release, so only Hermes' own answer can be right.
    home = HomeBuilder(tmp_path / "home", 22 if newer else 31)
    lists = """agent: {disabled_toolsets: '["web"]'}\nplugins: {enabled: '["a"]'}\n"""
    lists += """command_allowlist: '["ls"]'\ntrial: 1\n"""
    home.config(MODEL + TWICE + lists)
    workbench = open_workbench(home.path, hermes_path=hermes.python)

    def problems():
        findings = run("--home", home.path, "doctor", "--no-probe", "--json").json["findings"]
        return {item["id"]: item["severity"] for item in findings}

    check = ask_config(workbench)
    assert (check.reads, check.failed) == (not newer, {})
    assert problems()["duplicate-key:display.skin"] == ("error" if newer else "info")
    assert run("--home", home.path, "doctor", "fix", "duplicate-key", "--apply").code == 0
    assert ask_config(workbench).reads
    flagged = {name.partition(":")[2] for name in problems() if name.startswith("list-as-string")}
    assert flagged == {"plugins.enabled"} | (set() if newer else {"agent.disabled_toolsets", "command_allowlist"})
    texts = [
        workbench.config().text,
        "a: &x 1\nb: &x 2\ntrial: *x\n",
        "trial: [y, N, 'n', 2e5, 1.5e3, 010, 1:30, on, 0x1F, 1_000]\n",
        "a: &a {b: 1}\ntrial: {<<: *a, b: 2}\n",
        "a: &a {b: 1}\ntrial: {<<: *a, c: 2, c: 3}\n",
        "a: &a {b: 1}\ntrial: {<<: *a, <<: *a}\n",
        "trial: [{url: http://h}]\n",
        "trial: [{a: 1, a: 2}]\n",
    ]
    for text, expected in zip(texts, hermes.run(loaded_settings, texts), strict=True):
        home.config(text)
        assert workbench.config().get("trial") == expected, text


def test_it_never_says_no_problems_without_having_asked(home, run):
    for options in ((), ("--no-probe",)):
        printed = run("--home", home.path, "doctor", *options).out
        assert "No problems" not in printed and "Not checked: whether Hermes can read config.yaml" in printed
    report = run("--home", home.path, "--hermes", sys.executable, "doctor", "--json").json
    [failure] = [item for item in report["findings"] if item["severity"] != "info"]
    assert (failure["id"], report["complete"], report["compression"]["trigger_source"]) == (
        "probe-failed",
        False,
        "ours",
    )
    assert "Error" not in str(failure) and "could not answer" not in str(failure)


def test_a_part_that_fails_is_a_warning_and_the_other_parts_still_count(home, run, monkeypatch):
    def answer(_probe, script, *_arguments, **_options):
        if script != "config_check":
            raise ProbeError("Hermes could not answer: it is moved.")
        verdict = {"reads": False, "problem": "a slip that only it sees", "place": [2, 1]}
        failed = {"how it parses YAML": "TypeError: it takes no file"}
        return {"verdict": verdict, "dialect": None, "uses_backup": False, "string_lists": {}, "failed": failed}

    monkeypatch.setattr(Probe, "run", answer)
    report = run("--home", home.path, "--hermes", sys.executable, "doctor", "--json").json
    found = {item["id"]: item for item in report["findings"]}
    assert "line 2, column 1: a slip that only it sees" in found["config-broken"]["message"]
    evidence = {
        "How it parses YAML: its code differs from the builds that hermes-tui knows.",
        "The trigger: it is moved.",
    }
    assert evidence <= set(found["probe-failed"]["evidence"])
    assert report["compression"]["window_tokens"] is None
