"""A pass breaks the cache on purpose, so Live and Doctor name it and do not warn of it."""

import pytest

from tests.doctor.test_troubles import HIT, PREFIX
from tests.support.builders import HomeBuilder


@pytest.mark.parametrize("with_passes", [True, False])
def test_the_breaks_of_passes_are_no_lost_cache(tmp_path, run, with_passes):
    home = HomeBuilder(tmp_path)
    chat = home.chat(model="big")
    for number, use in enumerate([HIT, HIT, *[PREFIX] * 6]):
        chat.wait(10).user("Next.").wait(1)
        if with_passes and number > 1:
            chat.log("hermes_tui", "pruning pass: reason=sweep results=3 freed_tokens=~900")
        chat.wait(1).log("conversation_loop", f"API call #1: model=big provider=custom in=40000 out=9 {use}")
        chat.raw("assistant", "OK.").log("conversation_loop", f"Turn ended: reason=text_response session={chat.id}")
    findings = run("--home", home.path, "doctor", "--no-probe", "--json").json["findings"]
    assert ("cache-stopped" in [each["kind"] for each in findings]) != with_passes
    cause = "after a pruning pass" if with_passes else "cause unknown"
    assert f"cache break {cause}" in " ".join(
        run("--home", home.path, "history", "context", "--request", 3).out.split()
    )


def test_stored_prunes_in_a_row_are_no_loop(tmp_path, run):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(4)
    for number in range(4):
        chat.tool("terminal", f"line {number}\n" * 400, command=f"cat {number}.log").assistant("Read.").prune(0)
    assert [each["kind"] for each in run("--home", home.path, "history", "--json").json["compactions"]] == ["prune"] * 4
    findings = run("--home", home.path, "doctor", "--no-probe", "--json").json["findings"]
    assert "compaction-loop" not in [each["kind"] for each in findings]
