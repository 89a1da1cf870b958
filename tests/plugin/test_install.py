"""The installer. Only the tests that take `hermes` start Hermes; in the others it is not installed."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from hermes_tui.engine.config_edits import AddToList, SetValue
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.plugin_copy import PluginCopy, wanted_files
from hermes_tui.ledger.audits import read_audits
from hermes_tui.ledger.captures import Capture, read_capture, save_capture
from hermes_tui.ledger.dashboard import DashboardRecord
from hermes_tui.ledger.database import Ledger
from hermes_tui.workbench.config_edits import apply_staged, stage_edits
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.plugin.install import feature_support
from hermes_tui.workbench.plugin.status import ENABLED, ENGINE
from tests.support.hermes import CHECKOUT
from tests.support.plugin import deferred, plugin_warnings, prose

from .support import text_sent

CONFIG = "# My settings\nmodel:\n  default: big  # the good one\nplugins:\n  enabled:\n    - notes\n"
RIVAL = """
from agent.context_compressor import ContextCompressor

class Rival(ContextCompressor):
    name = "rival"

def register(ctx):
    ctx.register_context_engine(Rival("m", config_context_length=128_000))
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.yaml").write_text(CONFIG)
    return Home(tmp_path / "home")


@pytest.fixture
def plugin(run, home):
    return lambda *args: run("--home", home.path, "plugin", *args)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(home, old, new):
    home.config_file.write_text(home.config_file.read_text().replace(old, new))


def kinds(outcome):
    return [finding["id"] for finding in outcome.json["findings"] if finding["id"].startswith("plugin")]


def test_install_turns_on_exactly_the_features_named(plugin, home):
    first = plugin("install", "--prune", "--guard", "--json")
    assert (first.code, first.json["features"], first.json["verified"]) == (0, ["guard", "tool", "prune"], False)
    assert "Not verified" in first.err
    assert "# the good one" in home.config_file.read_text()
    assert plugin("install", "--guard", "--json").json["turned_off"] == ["tool", "prune"]
    status = plugin("status", "--json").json
    assert (status["state"], status["features"], status["loaded"]) == ("active", ["guard"], None)


def test_enable_and_disable_leave_the_rest_as_it_is(plugin, home):
    mine = "  entries:\n    hermes-tui:\n      settings:\n        warm: false  # later\n        checkpoint_every: 9\n"
    home.config_file.write_text(CONFIG + mine)
    untouched = files_of(home.path)
    assert plugin("enable", "guard", "--dry-run", "--json").json["installed"] is False
    assert plugin("disable", "guard", "--json").json["installed"] is False
    assert files_of(home.path) == untouched

    for command, features, turned_off, engine in [
        ("enable guard", ["guard"], [], True),
        ("enable prune checkpoints", ["guard", "tool", "prune", "checkpoints"], [], True),
        ("disable guard warm", ["tool", "prune", "checkpoints"], ["guard"], False),
        ("disable prune", ["tool", "checkpoints"], ["prune"], False),
        ("enable", ["tool", "checkpoints"], [], False),
    ]:
        changed, status = plugin(*command.split(), "--json").json, plugin("status", "--json").json
        assert (changed["features"], changed["turned_off"], changed["takes_engine"]) == (features, turned_off, engine)
        assert (status["state"], status["features"]) == ("active", features)
        assert (status["configured_engine"] == "hermes-tui") is engine and mine in home.config_file.read_text()
    assert changed.keys() == plugin("install", "--dry-run", "--json").json.keys()
    plugin("uninstall")
    assert home.config_file.read_text() == CONFIG + mine


def test_the_tool_cannot_go_while_prune_needs_it(plugin, home):
    plugin("enable", "prune")
    edit(home, "        tool: true\n", "")
    refused = plugin("disable", "tool")
    assert refused.code and "plugin disable prune tool" in refused.err
    assert plugin("disable", "prune", "tool", "--dry-run", "--json").json["features"] == []
    plugin("disable", "prune")
    assert plugin("status", "--json").json["features"] == ["tool"]
    assert plugin("enable", "gaurd").code == plugin("disable").code == 2


def test_switching_features_respects_another_engine_and_a_disabled_plugin(plugin, home):
    home.config_file.write_text(CONFIG + "context:\n  engine: lcm\n")
    assert "--replace-engine" in plugin("enable", "guard").err
    assert plugin("enable", "guard", "--replace-engine", "--json").json["replaced_engine"] == "lcm"
    plugin("enable", "tool")
    plugin("disable", "guard")
    assert "engine: lcm" in home.config_file.read_text()

    plugin("enable", "guard", "warm", "--replace-engine")
    edit(home, "engine: hermes-tui", "engine: lcm")
    assert plugin("enable", "checkpoints").code == plugin("disable", "warm").code == 0
    edit(home, "    - hermes-tui\n", "")
    plugin("disable", "tool")
    status = plugin("status", "--json").json
    assert (status["state"], status["configured_engine"]) == ("disabled", "lcm")
    assert status["configured_features"] == ["guard", "checkpoints"]


def test_following_our_advice_turns_nothing_off(run, plugin, home):
    plugin("enable", "guard")
    (PluginCopy(home).folder / "plugin/entry.py").write_text("# older\n")
    for asked in ("plugin status", "savings", "checkpoint list"):
        told = run("--home", home.path, *asked.split())
        advice = re.search(r"hermes-tui plugin ([a-z -]+)", told.out + told.err)[1]
        assert plugin(*advice.split(), "--json").json["turned_off"] == []
        assert plugin("status", "--json").json["state"] == "active"
    assert plugin("status", "--json").json["features"] == ["guard", "tool", "prune", "checkpoints"]


@pytest.mark.parametrize("config", [CONFIG, CONFIG.replace("\n", "\r\n"), "\ufeff" + CONFIG, "context: {}\n", ""])
def test_uninstall_restores_the_very_bytes_and_keeps_the_data(plugin, home, config):
    home.config_file.write_bytes(config.encode())
    for flags in (["--all"], [], ["--warm"]):
        assert plugin("install", *flags).code == 0
    save_capture(Ledger(home.path), Capture("s", 1, "hermes-tui", 1, 1), [])
    assert plugin("uninstall", "--json").json["removed"] is True
    assert home.config_file.read_bytes() == config.encode()
    assert list((home.path / "plugins").iterdir()) == []
    assert Ledger(home.path).path.exists()
    assert plugin("uninstall", "--json").json["removed"] is False


@pytest.mark.parametrize("flags", [[], ["--tool", "--checkpoints"]])
@pytest.mark.parametrize("engine", ["", "context:\n  engine: lcm\n"])
def test_features_that_need_no_engine_leave_it_alone(plugin, home, flags, engine):
    home.config_file.write_text(CONFIG + engine)
    installed = plugin("install", *flags, "--json").json
    assert (installed["takes_engine"], installed["replaced_engine"]) == (False, None)
    assert yaml.safe_load(home.config_file.read_text()).get("context") == yaml.safe_load(CONFIG + engine).get("context")
    save_capture(Ledger(home.path), Capture("s", 9e9, "", None, None), [])
    status = plugin("status", "--json")
    assert (status.code, status.json["state"], kinds(status)) == (0, "active", [])


@pytest.mark.parametrize("upgraded", [True, False])
@pytest.mark.parametrize("engine", ["", "context:\n  engine: lcm\n"])
def test_an_install_that_took_the_engine_for_nothing_gives_it_back(plugin, home, engine, upgraded):
    """The first release set context.engine whatever was on."""
    home.config_file.write_text(CONFIG + engine)
    workbench = open_workbench(home.path)
    edits = [AddToList(ENABLED, "hermes-tui"), SetValue(ENGINE, "hermes-tui")]
    apply_staged(workbench, stage_edits(workbench, edits, "plugin install"))
    PluginCopy(home).write()
    assert kinds(plugin("status", "--json")) == ["plugin-engine-unneeded"]
    if upgraded:
        assert plugin("install").code == 0
        assert home.config_file.read_text() == CONFIG + "    - hermes-tui\n" + engine
        assert kinds(plugin("status", "--json")) == []
    plugin("uninstall")
    assert home.config_file.read_text() == CONFIG + engine


def test_the_engine_given_back_is_the_one_that_was_displaced_last(plugin, home):
    plugin("install")
    home.config_file.write_text(home.config_file.read_text() + "context:\n  engine: lcm\n")
    for flags in (["--guard", "--replace-engine"], ["--warm"], ["--tool"]):
        assert plugin("install", *flags).code == 0
    assert yaml.safe_load(home.config_file.read_text())["context"] == {"engine": "lcm"}


def test_support_is_unknown_without_hermes(home):
    support = feature_support(open_workbench(home.path))
    assert {each.ok for each in support} == {None}
    assert all(each.reason for each in support)


def test_uninstall_asks_the_dashboard_to_stop(plugin, home, monkeypatch):
    monkeypatch.setattr("hermes_tui.ledger.dashboard._STOP_S", 0)
    plugin("install")
    with (record := DashboardRecord(home.path)).claim("http://127.0.0.1:1/"):
        assert plugin("uninstall").code == 0
        assert not record.wanted


def test_uninstall_keeps_later_edits_even_to_our_own_lines(plugin, home):
    home.config_file.write_text(CONFIG + "context:\n  engine: lcm\n")
    plugin("install", "--guard", "--replace-engine")
    home.config_file.write_text(home.config_file.read_text().replace("guard: true", "guard: false") + "theme: dark\n")
    plugin("uninstall")
    config = yaml.safe_load(home.config_file.read_text())
    assert (config["context"], config["plugins"]["enabled"], config["theme"]) == ({"engine": "lcm"}, ["notes"], "dark")


@pytest.mark.parametrize(
    ("config", "args", "said"),
    [
        ("context:\n  engine: lcm\n", ["--guard"], "--replace-engine"),
        ("plugins:\n  isolation: host\n", [], "plugins.isolation is host"),
        ("model:\n  a: 1\n b: 2\n", [], "config.yaml"),
        (CONFIG, ["--read-only"], "--read-only"),
    ],
)
def test_a_refused_install_writes_nothing(plugin, home, config, args, said):
    home.config_file.write_text(config)
    before, outcome = files_of(home.path), plugin("install", *args)
    assert (outcome.code, said in outcome.err, files_of(home.path)) == (1, True, before)


def test_a_dry_run_shows_the_diff_and_writes_nothing(plugin, home):
    before = files_of(home.path)
    assert "+  engine: hermes-tui" in plugin("install", "--guard", "--dry-run").out
    assert files_of(home.path) == before


def test_a_folder_that_is_not_ours_is_never_replaced_or_removed(plugin, home):
    (home.path / "plugins/hermes-tui").mkdir(parents=True)
    (home.path / "plugins/hermes-tui/mine.py").write_text("work")
    assert [plugin(verb).code for verb in ("install", "uninstall")] == [1, 1]
    assert (home.path / "plugins/hermes-tui/mine.py").exists()


def test_status_and_the_doctor_notice_a_stale_copy(plugin, home, run):
    plugin("install", "--guard")
    (home.path / "plugins/hermes-tui/engine/tokens.py").write_text("")
    status = plugin("status", "--json")
    assert (status.code, status.json["state"], kinds(status)) == (0, "stale", ["plugin-stale"])
    assert "`hermes-tui plugin enable`" in status.json["findings"][0]["fix"]
    assert kinds(run("--home", home.path, "doctor", "--json")) == ["plugin-stale"]
    plugin("install", "--guard")
    assert plugin("status", "--json").json["state"] == "active"


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda home: shutil.rmtree(home.path / "plugins"), "there is no plugins/hermes-tui"),
        (lambda home: home.config_file.write_text("context: {engine: hermes-tui}"), "plugins.enabled"),
        (lambda home: edit(home, "engine: hermes-tui", "engine: compressor"), "context.engine is compressor"),
        (lambda home: edit(home, "plugins:", "plugins:\n  isolation: host"), "plugins.isolation is host"),
        (lambda home: save_capture(Ledger(home.path), Capture("s", 9e9, "", None, None), []), "ran without its engine"),
    ],
)
def test_status_notices_a_silent_fallback(plugin, home, damage, said):
    plugin("install", "--guard")
    damage(home)
    status = plugin("status", "--json")
    assert (status.code, status.json["state"]) == (1, "fallback")
    assert said in status.json["findings"][0]["message"]


def test_status_names_a_bad_setting_and_a_damaged_ledger(plugin, home):
    plugin("install", "--guard")
    home.config_file.write_text(home.config_file.read_text().replace("guard: true", "guard: sometimes"))
    Ledger(home.path).path.write_bytes(b"rubbish" * 1000)
    assert kinds(plugin("status", "--json")) == ["plugin-engine-unneeded", "plugin-setting", "plugin-ledger"]


@pytest.mark.slow
def test_an_engine_that_loads_first_is_displaced_only_when_told_and_comes_back(hermes, run):
    folder = hermes.home / "plugins" / "a-rival"
    folder.mkdir(parents=True)
    (folder / "plugin.yaml").write_text("name: a-rival\nkind: standalone\n")
    (folder / "__init__.py").write_text(RIVAL)
    hermes.configure({"plugins": {"enabled": ["a-rival"]}})
    before, plugin = (
        (hermes.home / "config.yaml").read_text(),
        ("--home", hermes.home, "--hermes", hermes.python, "plugin"),
    )
    refused = run(*plugin, "install", "--guard")
    assert (refused.code, "a-rival" in refused.err) == (1, True)
    assert not (hermes.home / "plugins/hermes-tui").exists()
    installed = run(*plugin, "install", "--guard", "--replace-engine", "--json").json
    assert (installed["verified"], installed["replaced_engine"]) == (True, "a-rival")
    beside = run(*plugin, "install", "--checkpoints", "--json").json
    assert (beside["verified"], beside["replaced_engine"], beside["switched_off"]) == (True, None, {})
    assert "a-rival" not in yaml.safe_load((hermes.home / "config.yaml").read_text())["plugins"].get("disabled", [])
    (hermes.home / "plugins/hermes-tui/plugin/runtime.py").write_text("import a_missing_module")
    status = run(*plugin, "status", "--json")
    assert (status.code, status.json["loaded"], status.json["engine"]) == (1, False, "compressor")
    assert "a_missing_module" in status.json["findings"][0]["message"]
    run(*plugin, "uninstall")
    assert (hermes.home / "config.yaml").read_text() == before


@pytest.mark.slow
def test_a_copy_installed_from_the_wheel_guards_a_hermes_chat(hermes, model, tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    hermes.use_model(model)
    # The default tail_mode of newer builds would quote the rule in the first summary.
    hermes.configure({"compression": {"protect_first_n": 0, "protect_last_n": 4, "tail_mode": "legacy"}})
    command = [sys.executable, "-m", "hermes_tui", "--home", hermes.home, "plugin", "install", "--guard", "--tool"]
    subprocess.run(command, cwd=tmp_path / "site", env=os.environ, check=True, capture_output=True)
    copy = hermes.home / "plugins/hermes-tui"
    assert {path.relative_to(copy).as_posix() for path in files_of(copy)} >= set(wanted_files())
    assert "No module named" in hermes.script("-c", "import hermes_tui").stderr

    rule = "Never run migrations against the orders-7 database."
    work = [
        {"role": "assistant", "content": prose(24_600), "tool_calls": deferred("workbench", action="status")}
        for _ in range(9)
    ]
    model.script("Understood.", *work, deferred("workbench", action="recall", text="orders-7"), "All reviewed.")
    assert hermes.cli("chat", "-Q", "-t", "workbench", "-q", rule).returncode == 0
    session_id = read_capture(Ledger(hermes.home)).session_id
    finished = hermes.cli("chat", "-Q", "-t", "workbench", "--resume", session_id, "-q", "Review every module.")
    assert "All reviewed." in finished.stdout, finished.stderr
    assert plugin_warnings(hermes) == []
    assert read_audits(Ledger(hermes.home))[-1].figures["rules_carried"] >= 1
    assert f"> {rule}" in text_sent(model.turns[-1])
    assert f"user: {rule}" in model.turns[-1].body["messages"][-1]["content"]


def install_from_git(url):
    """Newer builds publish a plugin through a package manager that first downloads a Python, so that step is a move."""
    import importlib.util
    import shutil

    from hermes_cli import plugins_cmd

    if importlib.util.find_spec("hermes_cli.plugins_transaction"):
        from hermes_cli import plugins_transaction

        plugins_transaction.publish_plugin = lambda staged, target, *_, **__: shutil.move(staged, target)
    plugins_cmd.cmd_install(url, enable=False)


@pytest.mark.slow
def test_hermes_own_installer_takes_the_plugin_from_a_git_url(hermes, model, run, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(CHECKOUT / "hermes_tui", repository / "hermes_tui", ignore=shutil.ignore_patterns("__pycache__"))
    for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.test commit -qm plugin"):
        subprocess.run(["git", "-C", repository, *words.split()], check=True)
    hermes.use_model(model)
    hermes.run(install_from_git, f"{repository.as_uri()}#hermes_tui")
    hermes.configure({"plugins": {"enabled": ["hermes-tui"]}})
    plugin = ("--home", hermes.home, "--hermes", hermes.python, "plugin")
    status = run(*plugin, "status", "--json").json
    assert (status["state"], status["loaded"]) == ("active", True)
    assert run(*plugin, "uninstall", "--json").json["removed"]
