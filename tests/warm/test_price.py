"""Whether warm compaction pays: the verdict for a home, and standing aside once the cache has expired."""

import pytest

from hermes_tui.engine.doctor.warm import WarmRequest, warm_finding
from tests.support.plugin import slash
from tests.support.scripted_model import call

from .support import warm_bench

HIT, MISS = WarmRequest(150_000, 148_000), WarmRequest(150_000, 11_000)


@pytest.mark.parametrize(
    ("sent", "trigger", "own_is_small", "summarizer", "severity", "words"),
    [
        ([], 150_000, True, "", "info", "pays while"),
        ([], None, True, "", "info", "pays while"),
        ([], 500_000, True, "", "warning", "costs more"),
        ([], 500_000, False, "", "info", "pays while"),
        ([HIT], 500_000, True, "", "info", "pays while"),
        ([MISS, MISS, HIT], 150_000, True, "", "info", "pays while"),
        ([HIT, MISS, MISS, MISS], 150_000, False, "", "warning", "not serving it"),
        ([HIT], 150_000, True, "small", "info", "in place of small"),
    ],
)
def test_the_verdict(sent, trigger, own_is_small, summarizer, severity, words):
    finding = warm_finding(sent, trigger, own_is_small, summarizer)
    assert finding.severity == severity and words in finding.message


def test_turning_it_on_beside_another_summarizer_says_so(run, tmp_path):
    config = "model:\n  default: big\nauxiliary:\n  compression:\n    provider: openrouter\n    model: small\n"
    (tmp_path / "config.yaml").write_text(config)
    assert "in place of small" in " ".join(run("--home", tmp_path, "plugin", "enable", "warm").err.split())
    findings = run("--home", tmp_path, "plugin", "status", "--json").json["findings"]
    assert "warm-price" in [each["kind"] for each in findings]


def let_time_pass(seconds):
    import time

    now = time.time
    time.time = lambda: now() + seconds


@pytest.mark.slow
def test_it_stands_aside_once_claudes_cache_has_expired(hermes, run):
    with warm_bench(hermes) as bench:
        for pause, outcome in ((200, ("warm", "accepted")), (400, ("fallback", "cache_expired"))):
            agent = bench.agent("anthropic_messages", model="claude-sonnet-4-5")
            bench.talk(agent, 14, words=1200)
            agent.run(let_time_pass, pause)
            bench.compress()
            assert bench.outcome == outcome
    findings = run("--home", hermes.home, "doctor", "--no-probe", "--json").json["findings"]
    (verdict,) = (each for each in findings if each["kind"] == "warm-price")
    assert verdict["evidence"][0].startswith("By its last 1 request")


@pytest.mark.slow
def test_a_warm_request_starts_with_the_masked_one(hermes):
    (hermes.project / "notes.md").write_text("\n".join(f"entry {n} of the tally" for n in range(400)))
    with warm_bench(hermes, prune=True, guard=True) as bench:
        agent = bench.agent(enabled_toolsets=["file", "workbench"])
        agent.say("Read.", call("read_file", path="notes.md"), "Read.")
        bench.talk(agent)
        agent.run(slash, "/workbench sweep")
        bench.talk(agent, 1)
        bench.compress()
        last, warm = (request.body["messages"] for request in bench.warm_exchange())
        assert bench.outcome == ("warm", "accepted")
        assert warm[: len(last)] == last and "Aged: masked" in str(last)
