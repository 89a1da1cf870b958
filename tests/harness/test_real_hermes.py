import pytest

from tests.support.hermes import HermesError, is_newer_hermes
from tests.support.scripted_model import call


def test_a_function_runs_on_hermes_and_its_failure_comes_back(hermes):
    def home_and(extra):
        from hermes_constants import get_hermes_home

        print("noise")
        return [get_hermes_home(), 1 / extra]

    with hermes.process() as process:
        with pytest.raises(HermesError, match="ZeroDivisionError"):
            process.run(home_and, 0)
        assert process.run(home_and, 2) == [str(hermes.home), 0.5]


def test_only_loopback_is_allowed(hermes):
    def allowed(host):
        """Raises the audit events alone, so nothing is sent even if the guard is broken."""
        import sys

        outcomes = []
        for event in (("socket.connect", None, (host, 80)), ("socket.getaddrinfo", host, 80, 0, 0, 0)):
            try:
                sys.audit(*event)
                outcomes.append(True)
            except OSError:
                outcomes.append(False)
        return outcomes

    with hermes.process() as process:
        for host in ("127.0.0.1", "::1", "localhost"):
            assert process.run(allowed, host) == [True, True]
        for host in ("192.0.2.1", "host.invalid"):
            assert process.run(allowed, host) == [False, False]


def test_an_agent_follows_the_script(hermes, model):
    (hermes.project / "note.txt").write_text("marmalade")
    with hermes.agent(model) as agent:
        turn = agent.say("Read the note.", call("read_file", path="note.txt"), "It is about jam.")
    assert turn["reply"] == "It is about jam."
    first, second = model.turns
    assert "marmalade" in second.body["messages"][-1]["content"]
    assert second.cached_tokens == first.prompt_tokens


@pytest.mark.slow
def test_recordings_can_rotate_and_fail_their_summary(recording):
    rotated = recording("rotated").truth
    assert len({rotated["session_id"], *(event["session_id"] for event in rotated["events"])}) >= 3
    failed = recording("summary-failed")
    assert failed.truth["events"]
    assert "Summary generation was unavailable" in str(failed.requests[-1]["body"]["messages"])


def test_a_recording_compacts_twice_and_both_loses_and_keeps_rules(recording):
    recorded = recording("in-place")
    events = recorded.truth["events"]
    assert len(events) >= 2
    # A newer Hermes quotes the user in its summary, so a rule lasts for one more compaction.
    assert events[1 if is_newer_hermes() else 0]["facts_lost"]
    assert events[0]["facts_surviving"]
    assert len(recorded.requests) == len(recorded.truth["requests"])
