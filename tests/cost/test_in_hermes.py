import pytest

from hermes_tui.engine.cost import causes, wording
from hermes_tui.engine.cost.report import Axis
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.cost.details import CostQuestion, DetailsReader
from hermes_tui.workbench.cost.spend import read_cost
from tests.cost.support import usd_by
from tests.support.hermes import is_newer_hermes
from tests.support.scripted_model import call

PRICES = {"prompt": "0.000003", "completion": "0.000015", "cache_read": "0.0000003"}


def wait_for_reviews():
    import threading

    for thread in threading.enumerate():
        if "review" in thread.name:
            thread.join(60)


def insights():
    from agent.insights import InsightsEngine
    from hermes_state import SessionDB

    return InsightsEngine(SessionDB()).generate(days=30)["overview"]["estimated_cost"]


def test_the_total_is_that_of_hermes_insights_and_each_request_has_its_price(hermes, model):
    model.pricing = PRICES
    (hermes.project / "big.txt").write_text("\n".join(f"line {n} of the ledger, with a total" for n in range(900)))
    config = {"memory": {"nudge_interval": 5}, "compression": {"protect_last_n": 2, "protect_first_n": 1}}
    with hermes.agent(model, config=config) as agent:
        agent.say("Read it.", call("read_file", path="big.txt"), "It is a ledger.")
        for number in range(4):
            agent.say(f"Question {number}? " + "Some more words. " * 300, "An answer. " * 200)
        agent.run(wait_for_reviews)
        for number in range(6):
            agent.say(f"Part {number}. " + "Many more words. " * 1800, "Done.")
        agent.run(wait_for_reviews)
    workbench = open_workbench(hermes.home)
    report = read_cost(workbench)
    assert report.total.usd == pytest.approx(hermes.run(insights)) == report.insights_usd and report.total.usd > 0.05
    by_cause = usd_by(report, Axis.CAUSE)
    assert {causes.FIXED, causes.TALK, causes.REPLIES, causes.SUMMARIES, "results:read_file"} <= set(by_cause)
    assert causes.UNSPLIT not in by_cause and usd_by(report, Axis.TASK)["compression"] > 0
    assert (causes.REVIEWS in by_cause) == is_newer_hermes()
    assert any("did not record" in note for note in wording.notes(report)) != is_newer_hermes()
    *_, found = DetailsReader(workbench, 30).read(CostQuestion(Axis.TASK, "main"))
    first = next(each for each in found.requests if each.request == 1)
    assert not first.estimated and first.usd == pytest.approx(model.turns[0].prompt_tokens * 3e-6, rel=0.03)
    assert (found.results[0].tool, found.results[0].subject) == ("read_file", "big.txt")
