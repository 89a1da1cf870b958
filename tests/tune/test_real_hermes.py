"""What Tune offers and writes, against what each real Hermes then does."""

import json

import pytest

from hermes_tui.engine.compaction.trigger import Route
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tune.support import ask_support
from tests.advisor.interpreters import fenced_python
from tests.support.hermes import is_newer_hermes
from tests.support.plugin import compress
from tests.support.scripted_model import ScriptedModel

from .homes import CLAUDE, tunable

OWN = {"model": "scripted", "provider": "custom", "base_url": "http://127.0.0.1:9/v1"}
PRICES = "[prices.small]\ninput = 0.3\noutput = 1.5\n"
MENDER = """
import importlib.machinery, sys
class Mender:
    def find_spec(self, name, path=None, target=None):
        if name == "agent.turn_facade_lease" and (spec := importlib.machinery.PathFinder.find_spec(name, path)):
            source = spec.loader.get_source(name).replace('self.agent._touch_activity("starting new turn")', "")
            spec.loader.exec_module = lambda module: exec(source, vars(module))
            return spec
sys.meta_path.insert(0, Mender())
"""


def test_each_setting_is_tried(hermes):
    claude, own = Route(*CLAUDE.values()), Route(*OWN.values())
    support = ask_support(open_workbench(hermes.home, hermes_path=hermes.python), [claude, own])
    assert not support.failed and support.share and support.long_cache == [claude]
    assert support.cap is is_newer_hermes() and ("auto" in support.cache_values) is is_newer_hermes()
    # The newer build has the setting, and restarts its clock before it reads it.
    assert support.idle is False


@pytest.mark.slow
def test_idle_compaction_is_found_in_a_hermes_where_it_works(hermes, tmp_path):
    if not is_newer_hermes():
        pytest.skip("0.19.0 has no such setting")
    python = fenced_python(tmp_path / "python")
    packages = next(python.parents[1].glob("lib/*/site-packages"))
    (packages / "mender.py").write_text(MENDER)
    (packages / "mender.pth").write_text("import mender\n")
    assert ask_support(open_workbench(hermes.home, hermes_path=python), []).idle is True


def _limits():
    import harness_agent
    from agent.background_review import _resolve_review_runtime

    agent = harness_agent.current.agent
    return agent.context_compressor.threshold_tokens, _resolve_review_runtime(agent)["model"]


@pytest.mark.slow
def test_hermes_does_what_was_written(hermes, run, tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text(PRICES)
    monkeypatch.setenv("HERMES_TUI_SETTINGS", str(tmp_path / "settings.toml"))
    with ScriptedModel(context_length=1_000_000) as model:
        with hermes.agent(model) as agent:
            agent.say("Hello.")
        stock = model.turns[-1]
        past = tunable(tmp_path / "past", config=(hermes.home / "config.yaml").read_text(), turns=60, **OWN)
        options = ("--days", 3650, "--trigger", 96_000, "--helper-model", "small", "--apply", "--json")
        report = run("--home", past.path, "--hermes", hermes.python, "tune", *options).json
        (hermes.home / "config.yaml").write_text((past.path / "config.yaml").read_text())
        with hermes.agent(model) as agent:
            for turn in range(6):
                agent.say(f"Question {turn}. " + "Tell me more. " * 3000)
            trigger, reviewer = agent.run(_limits)
            agent.run(compress)
    assert (trigger, reviewer, model.requests[-1].body["model"]) == (96_000, "small", "small")
    proposals = {each["id"]: each for each in report["proposals"]}
    assert ("defer_tools" in proposals) is is_newer_hermes()
    before, after = ({tool["function"]["name"] for tool in each.body["tools"]} for each in (stock, model.turns[-1]))
    deferred = set(proposals["defer_tools"]["names"]) if is_newer_hermes() else set()
    assert before - after == deferred & before and not after - before and "clarify" not in deferred
    assert all(name in json.dumps(model.turns[-1].body["tools"]) for name in deferred & before)
