"""Next month's Hermes. A plugin that loads before ours makes the changes, so they hold on the probe's mirror too."""

import json

import pytest

from hermes_tui.engine.plugin_settings import ISOLATED
from hermes_tui.ledger.audits import read_audits
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.plugin.install import feature_support
from tests.support.hermes import is_newer_hermes
from tests.support.plugin import deferred, install_plugin, plugin_warnings, slash

from .support import open_chat, work_then_compress

RULE = "Never deploy to the osprey-41 cluster."
# The compressor gains an argument, whose value Hermes works out from a setting of another name.
NEW_ARGUMENT = """
import inspect
from agent import agent_init
from agent.context_compressor import ContextCompressor

construct, signature = ContextCompressor.__init__, inspect.signature(ContextCompressor.__init__)

def with_flavour(self, *args, flavour="plain", **options):
    construct(self, *args, **options)
    self.flavour = flavour

added = inspect.Parameter("flavour", inspect.Parameter.KEYWORD_ONLY, default="plain")
with_flavour.__signature__ = signature.replace(parameters=[*signature.parameters.values(), added])
ContextCompressor.__init__ = with_flavour
if hasattr(agent_init, "_build_context_engine"):
    source = inspect.getsource(agent_init._build_context_engine)
    passing = "= ContextCompressor(flavour=_agent_cfg['compression']['taste'].upper(),"
    exec(source.replace("= ContextCompressor(", passing), vars(agent_init))
"""


def change_hermes(hermes, source):
    folder = hermes.home / "plugins" / "a-change"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "plugin.yaml").write_text("name: a-change\nkind: standalone\n")
    (folder / "__init__.py").write_text(f"{source}\ndef register(ctx):\n    pass\n")
    hermes.configure({"plugins": {"enabled": ["a-change", "hermes-tui"]}})


def engine_has(*names):
    import harness_agent

    return [getattr(harness_agent.current.agent.context_compressor, name, None) for name in names]


def test_an_argument_that_we_have_never_seen_arrives_or_is_named(hermes, model):
    install_plugin(hermes, guard=True)
    change_hermes(hermes, NEW_ARGUMENT)
    with hermes.agent(model, config={"compression": {"taste": "mint"}}) as agent:
        held, status = agent.run(engine_has, "name", "flavour"), agent.run(slash, "/workbench status")
    # Only newer builds set their compressor up in a step that can be run again.
    expected = ("MINT", False) if is_newer_hermes() else ("plain", True)
    assert (*held, "may differ from stock: flavour." in status) == ("hermes-tui", *expected)


@pytest.mark.slow
def test_a_hermes_with_names_gone_loses_only_what_needs_them_and_says_so(hermes, model, run):
    # A method that Hermes itself calls cannot be deleted, so it moves to the instances.
    gone = """
clear = ContextCompressor._clear_compression_failure_cooldown
del ContextCompressor._clear_compression_failure_cooldown

def fall_back(self, name):
    if name != "_clear_compression_failure_cooldown":
        raise AttributeError(name)
    return clear.__get__(self)

ContextCompressor.__getattr__ = fall_back
if builder := vars(agent_init).get("_build_context_engine"):
    agent_init._build_context_engine = __import__("functools").partial(builder)
"""
    change_hermes(hermes, NEW_ARGUMENT + gone)
    hermes.use_model(model)
    compression = {"taste": "mint", "tail_mode": "legacy", "protect_first_n": 0, "protect_last_n": 4}
    hermes.configure({"compression": compression})
    ours = ("--home", hermes.home, "--hermes", hermes.python)

    support = {each.feature: each for each in feature_support(open_workbench(hermes.home, hermes_path=hermes.python))}
    assert [name for name, each in support.items() if not each.ok] == [
        *("warm", "background summaries", "stock compression settings")
    ]
    assert "no agent.context_compressor.ContextCompressor._clear_compression" in support["warm"].reason

    installed = run(*ours, "plugin", "install", "--all", "--json")
    assert installed.json["features"] == ["guard", "tool", "prune", "checkpoints"]
    assert set(installed.json["switched_off"]) == {"warm"}
    assert ("warm is off" in installed.err, "flavour" in installed.json["unsure_settings"]) == (True, True)
    assert "warm" not in (hermes.home / "config.yaml").read_text()

    hermes.configure({"plugins": {"entries": {"hermes-tui": {"settings": {"warm": True}}}}})
    status = run(*ours, "plugin", "status", "--json").json
    assert (status["state"], status["features"]) == ("active", installed.json["features"])
    assert {finding["id"].partition(":")[0] for finding in status["findings"]} == {
        *("plugin-feature-off", "plugin-settings-unsure")
    }
    # What the user has turned on stays on, for the Hermes that can run it.
    kept = run(*ours, "plugin", "enable", "guard", "--json").json
    assert (kept["verified"], kept["turned_off"], kept["diff"], "warm" in kept["features"]) == (True, [], "", True)
    with hermes.agent(model) as agent:
        assert agent.run(engine_has, "tail_mode") == ["legacy" if is_newer_hermes() else None]
        assert RULE in json.dumps(work_then_compress(agent, RULE))
        assert "Off: warm, because this Hermes has no" in agent.run(slash, "/workbench status")


def load_again():
    from hermes_cli import plugins

    plugins.discover_plugins(force=True)
    from hermes_plugins.hermes_tui.plugin.entry import loaded

    return loaded.switched_off, getattr(plugins.get_plugin_context_engine(), "name", None)


def gain(setting, hook):
    from hermes_cli import config, plugins

    config.DEFAULT_CONFIG["compression"][setting] = "off"
    plugins.VALID_HOOKS.add(hook)


def silence_the_log():
    import logging

    logging.getLogger("agent.conversation_compression").setLevel(logging.WARNING)


def fire_post_compaction():
    import harness_agent
    from hermes_cli.plugins import invoke_hook

    session_id = harness_agent.current.agent.session_id
    invoke_hook("post_compaction", session_id=session_id, old_session_id=session_id, kind="summary", before_tokens=777)


def test_hermes_own_warm_handoff_and_compaction_hook(hermes, model):
    ledger = install_plugin(hermes, warm=True, tool=True)
    hermes.use_model(model)
    hermes.configure({"compression": {"warm_handoff": "auto", "protect_first_n": 0, "protect_last_n": 4}})
    with hermes.process() as process:
        assert process.run(load_again) == [{}, "hermes-tui"], "a Hermes without it ignores the setting"
        process.run(gain, "warm_handoff", "post_compaction")
        off, engine = process.run(load_again)
        assert (list(off), "compression.warm_handoff" in off["warm"], engine) == (["warm"], True, None)

        chat = open_chat(process, model, enabled_toolsets=["workbench"])
        process.run(silence_the_log)
        work_then_compress(chat, RULE)
        process.run(fire_post_compaction)
        (hooked,) = read_audits(ledger)
        assert (hooked.status, hooked.context_tokens, hooked.path) == ("ok", 777, "built-in")
        work_then_compress(chat)
        answer = chat.say("Look it up.", deferred("workbench", action="recall", text="osprey"), "Done.")
        assert RULE in answer["messages"][-2]["content"]
        assert [audit.status for audit in read_audits(ledger)] == ["ok", "ok"], "the second is seen by its count alone"
    assert [warning for warning in plugin_warnings(hermes) if "warm is off" not in warning] == []


def what_the_command_says():
    from hermes_cli.plugins import discover_plugins, get_plugin_command_handler, get_plugin_context_engine

    discover_plugins()
    return get_plugin_command_handler("workbench")("status"), get_plugin_context_engine()


def test_isolation_is_stated_plainly(hermes, run):
    if not is_newer_hermes():
        pytest.skip("this Hermes always runs plugins in its own process")
    install_plugin(hermes, guard=True)
    hermes.configure({"plugins": {"isolation": "host"}})
    assert hermes.run(what_the_command_says) == [f"hermes-tui is off: {ISOLATED}.", None]
    status = run("--home", hermes.home, "--hermes", hermes.python, "plugin", "status", "--json")
    assert (status.code, status.json["features"], ISOLATED in status.json["findings"][0]["message"]) == (1, [], True)
