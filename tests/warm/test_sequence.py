"""The guard is on here, and off in test_real_hermes."""

import json

import pytest

from tests.history.support import compactions_shown
from tests.support.hermes import Hermes, is_newer_hermes

from .support import handoff, remembered, summary_of, warm_bench

pytestmark = pytest.mark.hermes
RULE = "Never push to the main branch."


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with warm_bench(Hermes(tmp_path_factory.mktemp("sequence")), guard=True, warm_timeout_seconds=4) as started:
        yield started


def compact(bench, agent, name, warm):
    """Gives the committed summary, and what the summarizer was sent."""
    bench.talk(agent, 6, name)
    bench.model.handoff, bench.model.aside = handoff(f"Summary {name}.") if warm else "No.", f"Summary {name}."
    summary = summary_of(bench.compress())
    assert bench.outcome[0] == ("warm" if warm else "fallback")
    assert f"Summary {name}." in summary.body
    assert agent.run(remembered) == summary.body
    return summary, json.dumps(bench.model.requests[-1].body)


@pytest.mark.slow
def test_built_in_warm_built_in_and_a_restart(bench):
    agent = bench.agent()
    bench.talk(agent, 2)
    session_id = agent.say(RULE, "Understood.")["session_id"]

    first, _ = compact(bench, agent, "one", warm=False)
    second, sent = compact(bench, agent, "two", warm=True)
    assert "Summary one." in sent
    third, sent = compact(bench, agent, "three", warm=False)
    assert ("Summary two." in sent, "Summary one." in sent) == (True, False)
    fourth, _ = compact(bench, agent, "four", warm=True)
    bench.talk(agent, 6, "more")

    with bench.restarted() as later:
        agent = later.agent(session_id=session_id)
        fifth = summary_of(later.compress())
        sent = json.dumps(later.model.requests[-1].body)
        assert later.outcome == ("fallback", "no_capture")
        assert (sent.count("Summary four."), "Summary three." in sent) == (1, False)
        assert agent.run(remembered) == fifth.body
        sixth, _ = compact(later, agent, "six", warm=True)
        agent.say("Go on.", "Gladly.")

    summaries = [first, second, third, fourth, fifth, sixth]
    assert [each.summary.body for each in compactions_shown(bench.hermes.home, session_id)] == [
        s.body for s in summaries
    ]
    # Newer builds quote the user's messages in the summary that removes them, and in no later one.
    carried = [RULE in [quote.text for quote in summary.carried] for summary in summaries]
    assert carried == [not is_newer_hermes(), *[True] * 5]
    assert (RULE in first.body) == is_newer_hermes()
    assert json.dumps(bench.model.turns[-1].body).count(RULE) == 1


@pytest.mark.slow
def test_a_silent_server_times_out(bench):
    bench.talk(bench.agent(), 6)
    bench.model.handoff = bench.model.stall

    bench.compress()

    bench.model.released.set()
    assert bench.outcome == ("fallback", "timeout")


def add_middleware():
    from hermes_cli.plugins import get_plugin_manager

    get_plugin_manager()._middleware["llm_execution"].append(lambda request, next_call, **_: next_call(request))


def remove_middleware():
    from hermes_cli.plugins import get_plugin_manager

    get_plugin_manager()._middleware["llm_execution"].pop()


def test_a_later_middleware_is_never_bypassed(bench):
    agent = bench.agent()
    agent.run(add_middleware)
    bench.talk(agent, 6)

    bench.compress()

    agent.run(remove_middleware)
    assert bench.outcome == ("fallback", "middleware_after_capture")
