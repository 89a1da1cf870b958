import json
import random
import time
from dataclasses import replace

import pytest

from hermes_tui.engine.cost import causes, wording
from hermes_tui.engine.cost.breakdown import breakdown_of
from hermes_tui.engine.cost.prices import Rates
from hermes_tui.engine.cost.report import Axis, day_of
from hermes_tui.workbench.cost import accounts
from hermes_tui.workbench.cost.details import CostQuestion, DetailsReader
from hermes_tui.workbench.cost.prices import read_spend
from hermes_tui.workbench.cost.spend import read_cost, read_cost_in_stages
from hermes_tui.workbench.settings import Settings
from tests.cost.support import DAY, add_job, asked, run, stored_usd, usd_by
from tests.support.builders import HomeBuilder, every_schema

WHOLE = set(Axis) - {Axis.JOB}
SECRET = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path, 31)


def details(workbench, **question):
    *_, found = DetailsReader(workbench, 30).read(CostQuestion(**question))
    return found


def eventful(home, seed, chats=3):
    pick = random.Random(seed)
    with home.transaction():
        for _ in range(chats):
            chat = home.chat(priced=True, platform=pick.choice(["cli", "telegram"])).filler(4)
            events = (
                *(lambda c: c.filler(2, pick.randrange(100, 9000)), lambda c: c.wait(pick.choice([400, DAY]))),
                *(lambda c: c.filler(3).compact(rotate=pick.random() < 0.5), lambda c: c.turn("Oops.").undo()),
                *(lambda c: c.user("Run.").terminal("ls", "x " * pick.randrange(3000)), lambda c: c.review()),
            )
            for _ in range(8):
                pick.choice(events)(chat)
            chat.turn("Thanks.")


@pytest.mark.parametrize(("seed", "has_log"), [(1, True), (2, True), (3, False), (4, False)])
def test_every_table_adds_up_to_what_hermes_stored_at_every_stage(home, seed, has_log):
    eventful(home, seed)
    if not has_log:
        (home.path / "logs/agent.log").unlink()
    stages = list(read_cost_in_stages(home.workbench(), 30))
    for report in stages:
        for axis in WHOLE:
            assert sum(row.usd or 0 for row in report.groups[axis]) == pytest.approx(stored_usd(home)), axis
    assert stages[0].unread == 3 and causes.UNSPLIT not in usd_by(stages[-1], Axis.CAUSE)
    for axis in WHOLE - {Axis.CAUSE}:
        for row in stages[-1].groups[axis]:
            assert breakdown_of(stages[-1], axis, row.key).total.usd == pytest.approx(row.usd)


@every_schema
def test_each_store_format_is_split(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat(priced=True).filler(6, 8000).compact().turn("More.")
    report = read_cost(home.workbench())
    spent = sum(each.usd for each in read_spend(home.workbench(), chat.session_ids).values())
    assert report.total.usd == pytest.approx(spent) and report.conversations == 1
    assert report.groups[Axis.CAUSE][0].key == "results:read_file"


def test_jobs_reviews_and_chats_are_ranked_together(home):
    add_job(home, "stock-feed", 8, 100_000)
    home.chat("Opening hours", priced=True).turn("When do we open?", tokens=2000).review()
    labels = [row.label for row in read_cost(home.workbench()).groups[Axis.SPENDER]]
    assert labels == ["stock-feed, 8 runs", "background review", "Opening hours"]


def test_a_request_is_booked_to_its_own_day_and_the_period_cuts_a_conversation(home):
    chat = home.chat(priced=True).turn("One.", tokens=50_000)
    early = stored_usd(home)
    chat.wait(40 * DAY).turn("Two.", tokens=90_000)
    recent, whole = read_cost(home.workbench()), read_cost(home.workbench(), 90)
    assert usd_by(recent, Axis.DAY) == {day_of(chat.time): pytest.approx(stored_usd(home) - early, rel=0.01)}
    assert whole.total.usd == pytest.approx(stored_usd(home)) == whole.insights_usd
    assert "`hermes insights` leaves out" in wording.notes(recent)[0] and not wording.notes(whole)


@pytest.mark.parametrize(("pause", "cause"), [(10, causes.BREAKS), (3600, causes.COLD)])
def test_a_missed_cache_is_cold_after_a_pause_and_otherwise_a_break(home, pause, cause):
    chat = home.chat(priced=True).filler(3, 40_000)
    assert not {causes.BREAKS, causes.COLD} & set(usd_by(read_cost(home.workbench()), Axis.CAUSE))
    before, chat._cached = stored_usd(home), 0
    chat.wait(pause).turn("And now?")
    assert 0.8 < usd_by(read_cost(home.workbench()), Axis.CAUSE)[cause] / (stored_usd(home) - before) < 0.95


def test_text_that_is_added_to_messages_is_a_cause_of_its_own(home):
    chat = home.chat(priced=True).user("Hello.", api_content="Hello.\n\n" + "The user keeps bees. " * 500)
    chat.assistant("Hi.", tokens=3000)
    assert read_cost(home.workbench()).groups[Axis.CAUSE][0].key == causes.RECALLED


def test_an_early_result_costs_more_than_a_larger_late_one(home):
    chat = home.chat(priced=True).user("Go.").terminal(f"early --token {SECRET}", "word " * 4000).filler(20)
    chat.user("More.").terminal("late", "word " * 6000).assistant("Done.")
    found = details(home.workbench(), cause="results:terminal")
    assert [(each.subject.split()[0], each.requests) for each in found.results] == [("early", 42), ("late", 1)]
    assert SECRET not in found.results[0].subject
    of_terminal = usd_by(read_cost(home.workbench()), Axis.CAUSE)["results:terminal"]
    assert sum(each.usd for each in found.results) == pytest.approx(of_terminal)
    assert sum(each.usd for each in found.requests) == pytest.approx(of_terminal)


@pytest.mark.parametrize("cause", ["", causes.RESULTS, causes.FIXED, "results:terminal"])
def test_passing_over_cheap_conversations_loses_no_dear_row(home, cause):
    eventful(home, 5, chats=5)
    every = details(home.workbench(), cause=cause, limit=10_000)
    read_cost(home.workbench())
    few = details(home.workbench(), cause=cause, limit=3)
    for listed, whole in ((few.requests, every.requests), (few.results, every.results)):
        assert [row.usd for row in listed] == pytest.approx([row.usd for row in whole[:3]])


def test_only_a_conversation_that_has_spent_more_is_read_again(home, monkeypatch):
    home.chat(priced=True).filler(2)
    busy = home.chat(priced=True).filler(2)
    first = read_cost(home.workbench())
    read, real = [], accounts.read_conversation
    monkeypatch.setattr(accounts, "read_conversation", lambda bench, s: read.append(s.id) or real(bench, s))
    assert read_cost(home.workbench()).groups == first.groups and not read
    busy.turn("More.")
    assert read_cost(home.workbench()).total.usd == pytest.approx(stored_usd(home)) and read == [busy.id]
    (home.path / "hermes-tui/cache/cost.jsonl").write_text("{damaged")
    assert read_cost(home.workbench()).total.usd == pytest.approx(stored_usd(home))


def test_read_only_writes_nothing_and_still_remembers(home):
    home.chat(priced=True).filler(2)
    workbench, saved = home.workbench(read_only=True), {}
    assert [report.unread for report in read_cost_in_stages(workbench, 30, saved=saved)] == [1, 0]
    assert [report.unread for report in read_cost_in_stages(workbench, 30, saved=saved)] == [0]
    assert not (home.path / "hermes-tui").exists()


def test_the_settings_give_a_price_where_hermes_has_none(home):
    home.chat().turn("One.", tokens=1_000_000)
    unpriced = read_cost(home.workbench())
    assert unpriced.total.usd is None and "tokens of scripted" in wording.notes(unpriced)[0]
    priced = read_cost(replace(home.workbench(), settings=Settings(prices={"scripted": Rates(2, 2, 2, 0)})))
    assert priced.total.usd == pytest.approx(2) and not wording.notes(priced)


def test_other_profiles_have_a_total_and_are_not_written_to(home):
    other = HomeBuilder(home.path / "profiles/work", 31)
    other.chat(priced=True).filler(5)
    home.chat(priced=True).filler(1)
    expected = {"default": stored_usd(home), "work": stored_usd(other)}
    assert usd_by(read_cost(home.workbench()), Axis.PROFILE) == pytest.approx(expected)
    assert not (other.path / "hermes-tui").exists()


@pytest.mark.parametrize("value", ["'soon'", "NULL", "-5", "1e300", "9e999"])
@pytest.mark.parametrize("column", ["estimated_cost_usd", "input_tokens", "first_seen", "last_seen", "api_call_count"])
def test_a_strange_number_in_the_usage_table_stops_nothing(home, column, value):
    home.chat(at=time.time() - 600, priced=True).filler(2).review()
    home.sql(f"UPDATE OR IGNORE session_model_usage SET {column} = {value}")
    assert run(home.path, "--top", "2").exit_code == 0
    json.dumps(asked(home.path), allow_nan=False)


def test_the_command(home):
    chat = home.chat("Billing [b]", at=time.time() - 3 * 3600, priced=True).filler(3, 4000)
    add_job(home, "stock-feed", 2, 100_000)
    report = asked(home.path)
    for axis in ("day", "model", "source", "task", "conversation", "cause"):
        assert sum(row["usd"] for row in report[f"by_{axis}"]) == pytest.approx(report["total_usd"])
    assert {"key", "label", "usd", "tokens"} <= set(report["by_job"][0])
    assert asked(home.path, "--session", chat.id)["total_usd"] == pytest.approx(stored_usd(home, "session_id < 'c'"))
    row = asked(home.path, "--by", "job", "--row", "stock-feed")
    assert sum(each["usd"] for each in row["row_by_cause"]) == pytest.approx(report["by_job"][0]["usd"])
    assert len(row["requests"]) == 2
    assert "read_file part_" in run(home.path, "--by", "cause", "--row", "tool results").stdout
    assert "Billing [b]" in run(home.path).stdout
    missing = run(home.path, "--by", "model", "--row", "nothing")
    assert missing.exit_code == 2 and "Try: scripted" in missing.stderr


def test_the_command_never_shows_no_price_as_no_cost(home):
    assert "no use of a model" in run(home.path).stdout
    home.chat(at=time.time() - 600).turn("One.", tokens=5000)
    assert "$" not in run(home.path, "--top", "1").stdout and asked(home.path)["total_usd"] is None
