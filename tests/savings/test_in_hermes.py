"""The reported saving against the requests that real Hermes sends, and the dashboard's control."""

import json
from urllib.request import ProxyHandler, build_opener

import pytest

from hermes_tui.engine.tokens import Basis
from hermes_tui.ledger.dashboard import DashboardRecord
from hermes_tui.ledger.savings import read_savings
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tokenizer import count_tokens
from tests.plugin.support import through_the_gateway
from tests.savings.support import log
from tests.support.hermes import Hermes
from tests.support.plugin import deferred, install_plugin, plugin_warnings, slash
from tests.support.scripted_model import call

FILES = {
    "worker.log": log(),
    "rows.json": json.dumps([{"id": n, "state": "open", "owner": "billing", "cents": n * 7} for n in range(120)]),
    "server.log": log("served"),
    "tests.out": "".join(f"tests/test_cart.py::test_case_{n} PASSED\n" for n in range(150)) + "150 passed in 1.2s",
    "short.txt": "Nothing to cut.",
}


def last_results(hermes, model):
    """Every result, as the conversation's last request holds it."""
    for name, text in FILES.items():
        (hermes.project / name).write_text(text)
    with hermes.agent(model) as agent:
        for name in [*FILES, "worker.log"]:
            agent.say("Look at this.", call("terminal", command=f"cat {name}"), "Seen.")
        agent.say("Thanks.", "Welcome.")
    return [message["content"] for message in model.turns[-1].body["messages"] if message["role"] == "tool"]


@pytest.mark.slow
def test_the_figure_is_what_the_requests_lost(hermes, model, run, tmp_path, vocabulary):
    stock = Hermes(tmp_path / "stock")
    whole = last_results(stock, model)
    ledger = install_plugin(hermes, prune=True)
    pruned = last_results(hermes, model)
    recorded, replayed = (run("--home", each.home, "savings", "--json").json for each in (hermes, stock))

    assert (recorded["source"], replayed["source"], replayed["cuts"]) == ("plugin", "replay", 3)
    assert recorded["saved_chars"] == sum(map(len, whole)) - sum(map(len, pruned))
    on_arrival = [saving for saving in read_savings(ledger) if saving.stage == "arrival"]
    assert len(on_arrival) < recorded["cuts"], "a pass has masked some too"
    assert sum(saving.tokens for saving in on_arrival) == replayed["saved_tokens"]
    workbench = open_workbench(hermes.home, tokenizer_file=vocabulary)
    before, after = (count_tokens(workbench, results).total for results in (whole, pruned))
    assert before.basis is Basis.COUNTED
    assert recorded["saved_tokens"] == pytest.approx(before.value - after.value, rel=0.15)

    shown = run("--home", hermes.home, "savings", "show", recorded["largest"][0]["id"], "--json").json
    assert (shown["before"], shown["after"]) in zip(whole, pruned, strict=True)
    assert run("--home", hermes.home, "savings", "--replay", "--json").json["cuts"] == 0
    assert not plugin_warnings(hermes)


def test_the_dashboard_s_address_goes_only_to_the_terminal(hermes, model):
    install_plugin(hermes, prune=True)
    record = DashboardRecord(hermes.home)
    try:
        with hermes.agent(model) as agent:
            session_id = agent.say("Hello.", "Hello.")["session_id"]
            assert "nothing was shown or changed" in agent.run(slash, "/workbench dashboard start", known=False)
            assert "not running" in agent.run(slash, "/workbench dashboard")

            url = agent.run(slash, "/workbench dashboard start").split()[-1]
            with build_opener(ProxyHandler({})).open(url) as page:
                assert b"<title>hermes-tui" in page.read()
            assert agent.run(slash, "/hmc dashboard start").endswith(url)

            token = url.split("/")[-2]
            stranger = agent.run(slash, "/workbench dashboard status", known=False)
            agent.say("Is it up?", deferred("workbench", action="dashboard", text="status"), "Yes.")
            remote = str(agent.run(through_the_gateway, session_id, "/workbench dashboard start"))
            for reply in (stranger, remote, json.dumps(model.turns[-1].body["messages"])):
                assert "dashboard is running" in reply and token not in reply

            assert "has stopped" in agent.run(slash, "/workbench dashboard stop")
            assert record.url() is None and not plugin_warnings(hermes)
    finally:
        record.stop()
